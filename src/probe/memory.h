/* The recorder's memory files, reached through /proc, and private memory. Nothing here calls malloc
 * or a function that a probe wraps, and all of it works before any constructor has run. */
#ifndef RANKPROF_PROBE_MEMORY_H
#define RANKPROF_PROBE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* The two parts of its variable, kept since the program may change its environment. */
struct memory_file {
    char path[256];
    const char *name;
};

/* False while the C library has yet to be given the environment. */
bool memory_can_find(void);

/* False if the variable does not name one. */
bool memory_find(struct memory_file *file, const char *variable);

/* Returns NULL on failure. */
void *memory_map(const struct memory_file *file, size_t offset, size_t size);

/* Zeroes. Returns NULL on failure. Keeps errno, as do the rest. */
void *memory_allocate(size_t size);

/* The same, and a forked child finds zeroes again. */
void *memory_allocate_unshared(size_t size);

void memory_free(void *memory, size_t size);

/* In a container the recorder's number can be somebody else's, though /proc is still the host's. */
bool memory_shares_pids(void);

#endif
