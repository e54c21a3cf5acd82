/* What a linker's symbol says about the function in the source. */
#ifndef RANKPROF_SYMBOLS_NAMES_H
#define RANKPROF_SYMBOLS_NAMES_H

#include <stdbool.h>

#include "base/error.h"

/* A longer symbol stays mangled: the demangler's use of the stack grows with it. */
#define LONGEST_MANGLED_SYMBOL 16384

struct source_name {
    char *name;      /* qualified, without parameters */
    char *signature; /* differs between overloads, and not between clones */
    char *symbol;    /* of the function that this one is a clone or a region of; or its own */
    /* It is an OpenMP region, and the strings describe the function around it. They are empty if
     * the symbol does not name that. */
    bool outlined;
};

/* `fortran` says that a plain lower-case name with one more underscore is a Fortran procedure.
 * `name` starts as all zeroes, and needs source_name_deinit even after a failure. */
MUST_USE struct error *source_name_init(struct source_name *name, const char *symbol, bool fortran);
void source_name_deinit(struct source_name *name);

/* "grid<double>::fill<2>" becomes "grid::fill". */
void name_drop_template_arguments(char *name);

/* How far a symbol is from what a caller writes: 0 for malloc and MPI_Send, more for __libc_malloc
 * and PMPI_Send. */
unsigned symbol_decoration(const char *symbol);

#endif
