/* Gets the probe into the program, with memory to share. */
#ifndef RANKPROF_RECORD_PRELOAD_H
#define RANKPROF_RECORD_PRELOAD_H

#include <stdbool.h>

#include "base/error.h"

#define PRELOAD_WRONG_ORDER                                                                        \
    "several ranks ran under one prof-run; put it after the launcher, as in 'mpirun prof-run "     \
    "./app'"

#define PRELOAD_PREFIX "librankprof-" /* of each probe's file */

struct preload_memory {
    bool is_wanted;
    char *variable; /* the value that names it to the probe; NULL if there is none */
    int fd;
    struct error *error; /* why there is none, if it is wanted */
    const char *failure; /* that error's message */
    char *library;       /* for LD_PRELOAD, if it has one of its own */
};

/* All zeroes is no probe. It lasts as long as the process. */
struct preload {
    char *library; /* the main one, which any memory needs */
    struct preload_memory mpi, openmp, regions;
    struct preload_memory trace; /* only with MPI's or OpenMP's */
    struct preload_memory io, heap;
    struct preload_memory paths;       /* comes with either of those two */
    struct trace_control *control;     /* the start of the trace's, or NULL */
    struct paths_memory *paths_memory; /* or NULL */
    struct error *failure; /* the main probe's first; errnum ENOENT if that is lacking */
};

/* Once `is_wanted` is set. In the supervisor, since the program reaches the memory through that
 * process's descriptors. */
void preload_prepare(struct preload *preload, const char *program);

/* In the program's process, before its exec. */
void preload_apply(const struct preload *preload);

/* Keeps the probes from waiting for it, and from signalling whoever gets its number. */
void preload_recorder_ended(const struct preload *preload);

#endif
