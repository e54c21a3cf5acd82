/* Times and counts one call. It needs the probe attached, is signal-safe, and keeps errno. */
#ifndef RANKPROF_PROBE_IO_COUNT_H
#define RANKPROF_PROBE_IO_COUNT_H

#include "probe/io/names.h"

#define COUNT_FAILED (-1)

struct count {
    struct io_key key;
    struct io_row *row; /* NULL if the call is not counted */
    uint64_t entered, left;
    uint64_t elsewhere; /* ticks since `entered` that are not this call's */
};

/* Just before the real call. `name` is the path that it was given, if `file` is not known yet. */
void count_begin(struct count *count, enum io_operation operation, enum io_layer layer,
                 unsigned file, const char *name);

/* Just after it. */
void count_stop(struct count *count);

/* Then, with the file as it turned out, or NO_FILE; and the bytes moved, or COUNT_FAILED. */
void count_add(const struct count *count, unsigned file, int64_t bytes);

#endif
