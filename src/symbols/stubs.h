/* The linker's stubs, through which a module calls other modules and indirect functions. */
#ifndef RANKPROF_SYMBOLS_STUBS_H
#define RANKPROF_SYMBOLS_STUBS_H

#include "symbols/table.h"

DEFINE_VECTOR(stub_targets, const char *);

/* All zeroes is empty. It points into the Elf. */
struct stubs {
    struct ranges extents; /* the value is an index into `targets` */
    struct stub_targets targets;
};

/* Whether a section's name is that of a table of stubs. */
bool stubs_are_in(const char *section_name);

/* Decodes the stubs of x86-64 and aarch64 files, whatever machine this is. */
MUST_USE struct error *stubs_init(struct stubs *stubs, Elf *elf, const struct symbol_table *table);
void stubs_deinit(struct stubs *stubs);

/* The symbol that the stub at `address` leads to, or NULL. */
const char *stubs_find(const struct stubs *stubs, uint64_t address);

#endif
