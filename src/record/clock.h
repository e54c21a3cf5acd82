/* The clock of a recording. */
#ifndef RANKPROF_RECORD_CLOCK_H
#define RANKPROF_RECORD_CLOCK_H

#include <time.h>

#include "base/numbers.h"

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline void clock_sleep(uint64_t ns)
{
    nanosleep(&(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, NULL);
}

/* The program's start on each clock that we are given times in. */
struct epoch {
    uint64_t monotonic_ns;
    uint64_t boot_ns;
    uint64_t perf_ns; /* monotonic too, but perf ignores time namespaces */
};

static inline uint64_t epoch_elapsed(const struct epoch *epoch)
{
    return clock_read(CLOCK_MONOTONIC) - epoch->monotonic_ns;
}

#endif
