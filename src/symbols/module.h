/* What the files of this folder share about one module. Not for use outside it. */
#ifndef RANKPROF_SYMBOLS_MODULE_H
#define RANKPROF_SYMBOLS_MODULE_H

#include "symbols/stubs.h"
#include "symbols/symbols.h"
#include "symbols/units.h"

struct function {
    struct symbol_function shown; /* first, so that its address is the function's */
    const char *identity;
    bool has_code; /* its `symbol` is from the symbol table */
};

DEFINE_MAP(function_map, const void *, struct symbol_function *);

struct module {
    struct symbol_module shown; /* first, so that its address is the module's */
    const char *id;
    struct text_pool *texts;
    struct text_vector *tried; /* the symbolizer's list of paths */
    bool opened;

    Elf *build, *debug, *shared; /* each may be NULL */
    uint64_t built;
    Dwarf *dwarf, *shared_dwarf;
    struct ranges code;
    struct symbol_table table;
    struct units units;

    bool has_frames, has_stubs; /* whether these were read yet */
    struct ranges frames;
    struct stubs stubs;

    struct function_map functions; /* owned, by interned identity */
    struct function_map known;     /* by the DWARF entry or the symbol that led to one */
    unsigned depth;                /* functions being named, each for the sake of one inside it */
};

/* Finds and indexes the module's files. */
MUST_USE struct error *module_open(struct module *module, const char *archive);
void module_deinit(struct module *module);

/* Sets the module's problem, if it has none and its units have met one. */
MUST_USE struct error *module_check_units(struct module *module);

/* What is known of a function. The strings are the caller's, and `file` is interned. */
struct function_facts {
    const char *identity; /* equal for all code of one function, and for no other */
    const char *name, *symbol, *file;
    uint32_t line;
};

/* Finds or adds a function, and fills in what was not known of it. */
MUST_USE struct error *module_function(struct module *module, struct function_facts facts,
                                       struct symbol_function **function);

/* The one function for all OpenMP regions of a parent. */
MUST_USE struct error *module_region(struct module *module, struct function_facts parent,
                                     struct symbol_function **function);

/* from_symbols.c: the function at an address, without DWARF. There always is one. */
MUST_USE struct error *function_from_symbols(struct module *module, uint64_t address,
                                             struct symbol_function **function);

/* from_dwarf.c: the function of a subprogram or an inlined call that holds `address`, or NULL if
 * the entry does not say enough. */
MUST_USE struct error *function_from_dwarf(struct module *module, Dwarf_Die entry, uint64_t address,
                                           struct symbol_function **function);

#endif
