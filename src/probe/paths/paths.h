/*
 * Call paths for the I/O and heap probes. The code is in the main probe. It keeps errno, takes no
 * lock, never calls malloc and is no cancellation point. So it can be called from a signal handler,
 * in a forked child, inside the loader and before any constructor.
 */
#ifndef RANKPROF_PROBE_PATHS_PATHS_H
#define RANKPROF_PROBE_PATHS_PATHS_H

#include "probe/functions.h"
#include "probe/paths/shared.h"

EXPORTED uint32_t rankprof_path_here(void);
EXPORTED uint64_t rankprof_path_waited(void);
/* Around a dlclose, after which an address can mean other code. */
EXPORTED void rankprof_path_closing(bool begins);

/* The calling thread's stack, without the innermost frames that are the probes', together with its
 * open regions. Below PATH_MAX_IDS, and the same throughout the rank. PATH_NONE if unknown. */
static inline uint32_t path_here(void)
{
    return rankprof_path_here();
}

/* The ticks that this thread has spent waiting for the recorder, which are not the program's. */
static inline uint64_t path_waited(void)
{
    return rankprof_path_waited();
}

#endif
