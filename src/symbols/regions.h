/* Finds the function around an OpenMP region where neither its name nor its entry tells. */
#ifndef RANKPROF_SYMBOLS_REGIONS_H
#define RANKPROF_SYMBOLS_REGIONS_H

#include "symbols/units.h"

/* The parent is the function with code on the line of the region's directive: its call of the
 * runtime. `*ambiguous` says that several have, as the instances of a template do. */
MUST_USE struct error *regions_find_parent(struct units *units, Dwarf_Die *region,
                                           Dwarf_Die *parent, bool *found, bool *ambiguous);

#endif
