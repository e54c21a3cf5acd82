/* Where a switch statement can go: the jump tables of gcc and clang, read from the module. */
#ifndef RANKPROF_MACHINE_SWITCHES_H
#define RANKPROF_MACHINE_SWITCHES_H

#include "machine/listing.h"
#include "symbols/symbols.h"

/* Adds to the listing's `jumps` for one indirect jump. One of an unknown form adds none. */
MUST_USE struct error *switch_follow(struct listing *listing, const struct symbol_module *module,
                                     uint32_t jump);

#endif
