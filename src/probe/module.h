/* A loaded ELF file, and the slots in which it keeps the addresses of the functions that it calls.
 */
#ifndef RANKPROF_PROBE_MODULE_H
#define RANKPROF_PROBE_MODULE_H

#include <link.h>
#include <stdbool.h>

#include "probe/functions.h"

struct relocations {
    const Elf64_Rela *list;
    size_t count;
};

/* Valid while the file stays loaded. */
struct module {
    word base;
    const Elf64_Phdr *segments;
    unsigned segment_count;
    struct relocations data, calls; /* the second are the PLT's, which may be bound lazily */
    const Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash;     /* or NULL */
    const Elf64_Versym *versions; /* by symbol; or NULL */
    const Elf64_Verneed *needs;
    bool has_rpath, has_runpath;
};

struct module module_describe(const struct dl_phdr_info *info);

bool module_holds(const struct module *module, word address);

/* A quick look at its imports, which spares reading the many slots of a large C++ library. */
bool module_may_import_wrapped(const struct module *module);

struct slot {
    word *place;
    const char *name;
    size_t symbol;
    bool is_unbound; /* it leads to the loader, or to the module's own function */
};

/* The next slot for a name in the style of MPI or an OpenMP runtime. Start with `*position` at 0.
 */
bool module_next_slot(const struct module *module, size_t *position, struct slot *slot);

/* The version in which the module asks for the slot's name, or NULL. */
const char *module_version(const struct module *module, struct slot slot);

/* Also where the loader has made the slot read-only. Changes nothing if that cannot be undone. */
void module_write(const struct module *module, word *place, word value);

#endif
