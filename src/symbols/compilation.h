/* The run of a compiler that an address came from. */
#ifndef RANKPROF_SYMBOLS_COMPILATION_H
#define RANKPROF_SYMBOLS_COMPILATION_H

#include "symbols/symbols.h"

/* Each is interned, or NULL if it is not known, as in a packed profile. */
struct symbol_unit {
    const char *source, *folder;
    const char *compiler; /* with its flags, if it recorded them */
};

/* For a module in which something has been looked up. */
MUST_USE struct error *symbolizer_unit(struct symbol_module *module, uint64_t address,
                                       struct symbol_unit *found);

#endif
