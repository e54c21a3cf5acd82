/* Gets the probe into the program, with memory to share. */
#ifndef RANKPROF_RECORD_PRELOAD_H
#define RANKPROF_RECORD_PRELOAD_H

#include <stdbool.h>

#include "base/error.h"

#define PRELOAD_WRONG_ORDER                                                                        \
    "several ranks ran under one prof-run; put it after the launcher, as in 'mpirun prof-run "     \
    "./app'"

/* All zeroes is no probe. It lasts as long as the process. */
struct preload {
    char *library;  /* for LD_PRELOAD */
    char *variable; /* the value of PROBE_VARIABLE; NULL if there is no probe */
    int memory_fd;
    struct error *failure; /* why not, unless it was not wanted; errnum ENOENT if it is missing */
};

/* In the supervisor, since the program reaches the memory through that process's descriptors. */
void preload_prepare(struct preload *preload, const char *program);

/* In the program's process, before its exec. */
void preload_apply(const struct preload *preload);

#endif
