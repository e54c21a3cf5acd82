/* Gets the probe into the program, with memory to share. */
#ifndef RANKPROF_RECORD_PRELOAD_H
#define RANKPROF_RECORD_PRELOAD_H

#include <stdbool.h>

#include "base/error.h"

#define PRELOAD_WRONG_ORDER                                                                        \
    "several ranks ran under one prof-run; put it after the launcher, as in 'mpirun prof-run "     \
    "./app'"

struct preload_memory {
    bool is_wanted;
    char *variable; /* the value that names it to the probe; NULL if there is none */
    int fd;
};

/* All zeroes is no probe. It lasts as long as the process. */
struct preload {
    char *library;                            /* for LD_PRELOAD */
    struct preload_memory mpi, openmp, trace; /* the last only with one of the others */
    struct preload_memory io, heap;
    struct trace_control *control; /* the start of the trace's, or NULL */
    struct error *failure; /* why a wanted memory is lacking; errnum ENOENT if the probe is */
};

/* Once `is_wanted` is set. In the supervisor, since the program reaches the memory through that
 * process's descriptors. */
void preload_prepare(struct preload *preload, const char *program);

/* In the program's process, before its exec. */
void preload_apply(const struct preload *preload);

#endif
