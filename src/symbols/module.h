/* What the files of this folder share about a symbolizer's modules. Not for use outside it. */
#ifndef RANKPROF_SYMBOLS_MODULE_H
#define RANKPROF_SYMBOLS_MODULE_H

#include "symbols/glossary.h"
#include "symbols/stubs.h"
#include "symbols/symbols.h"
#include "symbols/units.h"

struct function {
    struct symbol_function shown;
    bool has_code; /* its `symbol` is from the symbol table */
};

struct confirmed_key {
    const struct function_facts *entry;
    const struct table_symbol *symbol;
};

DEFINE_MAP(facts_pool, struct function_facts, struct function_facts *);
DEFINE_MAP(facts_map, const void *, const struct function_facts *);
DEFINE_MAP(confirmed_map, struct confirmed_key, const struct function_facts *);
DEFINE_MAP(function_map, const void *, struct function *);

struct module {
    struct symbol_module shown; /* first, so that its address is the module's */
    const char *id;
    struct text_pool *texts;
    struct text_vector *tried;                   /* the symbolizer's list of paths */
    const struct glossary_modules_entry *packed; /* or NULL */
    bool opened;
    const char *problem; /* that concerns all of its addresses, or NULL */

    Elf *build, *debug, *shared; /* each may be NULL */
    uint64_t built;
    Dwarf *dwarf, *shared_dwarf;
    struct ranges code;
    struct symbol_table table;
    struct units units;

    bool has_frames, has_stubs; /* whether these were read yet */
    struct ranges frames;
    struct stubs stubs;

    struct facts_pool facts; /* owned */
    struct facts_map known;  /* by the DWARF entry or the symbol that led to them */
    struct confirmed_map confirmed;
    unsigned depth; /* functions being named, each for the sake of one inside it */

    struct function_map functions; /* owned, by interned identity */
    struct function_map joined;    /* the same, by the facts that they have taken in */
};

DEFINE_MAP(module_map, struct module_key, struct module *);

struct symbolizer {
    char *archive;
    const struct glossary *glossary; /* or NULL */
    struct text_pool texts;
    struct module_map modules;
    struct text_vector consulted;
};

/* Finds and indexes the module's files. */
MUST_USE struct error *module_open(struct module *module, const char *archive);
void module_deinit(struct module *module);

/* Sets `*problem`, if it is NULL and the units have met one since the last call. */
MUST_USE struct error *module_check_units(struct module *module, const char **problem);

/* A copy of `facts` that lasts as long as the module. Equal facts get one address. */
MUST_USE struct error *module_function(struct module *module, struct function_facts facts,
                                       const struct function_facts **function);

/* The one function for all OpenMP regions of a parent. */
MUST_USE struct error *module_region(struct module *module, struct function_facts parent,
                                     const struct function_facts **function);

/* from_symbols.c: the function at an address, without DWARF. There always is one. */
MUST_USE struct error *function_from_symbols(struct module *module, uint64_t address,
                                             const struct function_facts **function);

/* from_dwarf.c: the function of a subprogram or an inlined call that holds `address`, or NULL if
 * the entry does not say enough. */
MUST_USE struct error *function_from_dwarf(struct module *module, Dwarf_Die entry, uint64_t address,
                                           const struct function_facts **function);

/* from_files.c: replaces `*answer`. */
MUST_USE struct error *answer_from_files(struct module *module, const char *archive,
                                         uint64_t address, struct answer *answer);

/* from_glossary.c: fills an empty answer. */
MUST_USE struct error *answer_from_glossary(struct module *module, const struct glossary *glossary,
                                            uint64_t address, struct answer *answer);

#endif
