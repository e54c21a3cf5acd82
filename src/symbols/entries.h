/* Attributes of a DWARF entry, or else of its declaration or abstract function; NULL or 0 if none
 * has them. */
#ifndef RANKPROF_SYMBOLS_ENTRIES_H
#define RANKPROF_SYMBOLS_ENTRIES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

const char *entry_text(Dwarf_Die *entry, unsigned attribute);
const char *entry_linkage_name(Dwarf_Die *entry);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute);
bool entry_flag(Dwarf_Die *entry, unsigned attribute);

/* The linkage name, or else the name, or else "". */
const char *entry_symbol(Dwarf_Die *entry);

#endif
