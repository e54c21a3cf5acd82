/* A module's function symbols, by address and by name. It points into the Elf. */
#ifndef RANKPROF_SYMBOLS_TABLE_H
#define RANKPROF_SYMBOLS_TABLE_H

#include <gelf.h>
#include <stdbool.h>

#include "base/map.h"
#include "symbols/ranges.h"

enum symbol_reach {
    REACH_LOCAL,
    REACH_WEAK,
    REACH_GLOBAL
};

struct table_symbol {
    const char *name;
    uint64_t address, size;
    uint32_t file; /* a static function's source file, numbered from 1; 0 for any other */
    enum symbol_reach reach;
    bool label; /* not declared to be a function */
};

DEFINE_VECTOR(table_symbols, struct table_symbol);
DEFINE_MAP(table_names, uint64_t, uint32_t);

/* All zeroes is an empty table. */
struct symbol_table {
    struct table_symbols symbols;
    struct ranges extents;    /* one for all aliases; the value is an index into `symbols` */
    struct table_names names; /* filled on first use */
    bool has_fortran;         /* some source file is Fortran, by its name */
};

/* Reads the fullest table of the two files, of which either may be NULL. */
MUST_USE struct error *symbol_table_init(struct symbol_table *table, Elf *build, Elf *debug,
                                         const struct ranges *code);
void symbol_table_deinit(struct symbol_table *table);

/* The best name of the symbol that holds `address`, or NULL. A symbol without a size reaches to the
 * next one or to the end of its section. */
const struct table_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* The symbol with that name and `file`, or NULL. Of several, one of the widest reach. */
MUST_USE struct error *symbol_table_find_name(struct symbol_table *table, const char *name,
                                              uint32_t file, const struct table_symbol **symbol);

#endif
