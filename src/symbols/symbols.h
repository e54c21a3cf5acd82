/*
 * Module + address -> function, inlined calls, file and line.
 *
 * Everything returned lives as long as the `struct symbolizer`. Strings are interned: equal strings
 * have one address. Not thread-safe. Opens no network connection. Errors are for lack of memory
 * only: a module that cannot be read is described by its `problem`, and still gives names.
 */
#ifndef RANKPROF_SYMBOLS_SYMBOLS_H
#define RANKPROF_SYMBOLS_SYMBOLS_H

#include "base/cursor.h"
#include "base/text.h"

struct glossary;
struct symbolizer;

/* Ends the name of the one function that stands for all OpenMP regions of its parent. */
#define SYMBOL_REGION_SUFFIX " [OpenMP region]"

/* One build of one file. */
struct symbol_module {
    const char *path;
    const char *name; /* the file's name, without folders or the version after its soname */
    bool has_lines;
    /* NULL, or why names or lines are missing and what to do, as a sentence that names the module:
     * the build is gone, or its debug information is damaged or was not found. A plain lack of -g
     * is no problem. Look-ups can set it. */
    const char *problem;
    /* The distinct compilers and flags of the units that look-ups have touched. */
    struct text_vector compilers;
    /* When the file at `path` and the profile's copy were last written; 0 if not known. */
    uint64_t modified_unix_ns, saved_unix_ns;
};

/* When a module that ran at `started_unix_ns` was built, at the latest. */
static inline uint64_t symbol_module_built(const struct symbol_module *module,
                                           uint64_t started_unix_ns)
{
    if (module->modified_unix_ns && module->modified_unix_ns < started_unix_ns)
        return module->modified_unix_ns;
    /* The copy can date from an earlier, identical build, so it counts only after a rebuild. */
    return module->saved_unix_ns ? MIN(module->saved_unix_ns, started_unix_ns) : started_unix_ns;
}

/* One address per function: rows are keyed by it. A function's inlined copies and the compiler's
 * clones of it (.cold, .part, .constprop, .isra) are that function. Overloads, template instances
 * and static functions of one name in different files are not. */
struct symbol_function {
    const struct symbol_module *module;
    /* As in the source: qualified, no parameters, no return type. "solver::relax" for a Fortran
     * module procedure, "relax [OpenMP region]" for outlined code, "memcpy@plt" for a stub, and
     * "libgomp.so.1+0x1f40", by its start, for a function with no symbol. */
    const char *name;
    const char *symbol; /* as the linker knows it, or NULL */
    const char *file;   /* where it is defined, or NULL */
    uint32_t line;
};

struct symbol_place {
    const struct symbol_function *function;
    const char
        *file;     /* absolute where the build's folder is known, without "." and ".."; or NULL */
    uint32_t line; /* 0 if not known */
    bool inlined;  /* into the place before it */
};

DEFINE_VECTOR(symbol_places, struct symbol_place);

/* `archive` is a profile's folder of saved modules. It need not exist. */
MUST_USE struct error *symbolizer_create(const char *archive, struct symbolizer **symbolizer);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Makes a new symbolizer answer from `glossary` alone, which must outlive it and not change. */
void symbolizer_use_glossary(struct symbolizer *symbolizer, const struct glossary *glossary);

/* Every path at which look-ups have sought a file so far, found or not. Some may repeat. */
const struct text_vector *symbolizer_consulted(const struct symbolizer *symbolizer);

/* The module with that id (see binary_id), from the archive or from `path`, never another build.
 * The same arguments give the same module. Nothing is read before the first look-up. */
MUST_USE struct error *symbolizer_module(struct symbolizer *symbolizer, const char *path,
                                         const char *id, struct symbol_module **module);

/* Replaces the content of `places` by at least one: the function that holds `address`, then each
 * one inlined there, innermost last. A place's line is the one being run in that function. The
 * caller caches the answer. */
MUST_USE struct error *symbolizer_look_up(struct symbolizer *symbolizer,
                                          struct symbol_module *module, uint64_t address,
                                          struct symbol_places *places);

/* Adds to `glossary` what a look-up of that address needs, unless it is there already. */
MUST_USE struct error *symbolizer_explain(struct symbolizer *symbolizer,
                                          struct symbol_module *module, uint64_t address,
                                          struct glossary *glossary);

const char *symbol_module_id(const struct symbol_module *module);

/* The rest needs the module's files, so it is not for a symbolizer that uses a glossary. */

/* Contiguous code: a symbol's, or else a range of the unwind information, or a gap between those.
 */
struct symbol_piece {
    uint64_t start, end;
    const uint8_t *bytes; /* NULL if the build is gone, or has no code at the address */
    unsigned machine;     /* ELF's number for the architecture */
};

MUST_USE struct error *symbolizer_piece(struct symbolizer *symbolizer, struct symbol_module *module,
                                        uint64_t address, struct symbol_piece *piece);

/* The name of the function at `address`, without the cost of reading its debug information. */
MUST_USE struct error *symbolizer_name_code(struct symbolizer *symbolizer,
                                            struct symbol_module *module, uint64_t address,
                                            const char **name);

/* From `address` to the end of its section, or nothing. For a module that has given a piece. */
struct cursor symbol_module_bytes(const struct symbol_module *module, uint64_t address);

#endif
