/* Finds the function that a call would have reached without the probe. */
#ifndef RANKPROF_PROBE_LOADER_H
#define RANKPROF_PROBE_LOADER_H

#include <limits.h>
#include <link.h>
#include <stdbool.h>

#include "probe/functions.h"

/* Set in a target that is not part of the MPI being counted. */
#define TARGET_FOREIGN ((word)1 << 63)

/* Those in the global scope, which are the same for every caller. */
extern INTERNAL _Atomic word loader_targets[MAX_WRAPPERS];

word loader_search(unsigned wrapper, word caller);

/* The function's address, or 0 if there is none. Keeps errno. */
static inline word loader_target(unsigned wrapper, word caller)
{
    word target = atomic_load_explicit(&loader_targets[wrapper], memory_order_acquire);
    return target ? target : loader_search(wrapper, caller);
}

/* Keeps the library that holds the address loaded for good. Returns its handle, or NULL. */
void *loader_hold(void *address);

/* The name of that library, without its folder. It lives as long as the library. */
const char *loader_file_name(void *address);

struct module {
    char path[PATH_MAX]; /* empty for the executable */
    word base;
    const Elf64_Phdr *segments;
    unsigned segment_count;
};

/* Describes a loaded module, by its place in the order of loading. False beyond the last. */
bool loader_module(unsigned number, struct module *module);

#endif
