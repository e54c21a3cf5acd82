/* A memory file of the recorder's, reached through /proc. */
#ifndef RANKPROF_PROBE_MEMORY_H
#define RANKPROF_PROBE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* The two parts of its variable, kept since the program may change its environment. */
struct memory_file {
    char path[256];
    const char *name;
};

/* False if the variable does not name one. */
bool memory_find(struct memory_file *file, const char *variable);

/* Returns NULL on failure. */
void *memory_map(const struct memory_file *file, size_t offset, size_t size);

#endif
