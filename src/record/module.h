/* The files that the program has mapped as code, shared by all its processes. */
#ifndef RANKPROF_RECORD_MODULE_H
#define RANKPROF_RECORD_MODULE_H

#include <sys/types.h>

#include "unwind/code.h"

/* The user's files are opened when they are mapped, before a rebuild can replace them. The
 * system's are opened, and all are parsed, when first seen on a stack. */
struct module {
    struct code code; /* first: see module_of */
    char *path;
    int fd;             /* -1 if the mapped file could not be opened */
    struct stat status; /* only the inode, until it is opened */
    bool open_late;
    bool loaded;
    Elf *elf;
    char id[BINARY_ID_SIZE];
    bool stored; /* in the rank, at `index` */
    uint32_t index;
};

DEFINE_VECTOR(module_vector, struct module *);

/* `name` and `inode` are the kernel's, for a mapping of process `pid`. */
MUST_USE struct error *modules_get(struct module_vector *modules, pid_t pid, const char *name,
                                   uint64_t inode, struct module **module);
void modules_deinit(struct module_vector *modules);

/* What to add to a file offset in a mapping to get the ELF virtual address. Parses the file. */
uint64_t module_bias(struct module *module, uint64_t offset, uint64_t size);

/* Whether the file may be gone or different by the time of the report. */
bool module_needs_saving(const struct module *module);

static inline struct module *module_of(struct site site)
{
    return (struct module *)site.code;
}

#endif
