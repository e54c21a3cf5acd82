/* What the programs with planted faults share. planted.inc is its Fortran twin. */
#ifndef PLANTED_H
#define PLANTED_H

#include <stdbool.h>

#include "work.h"

/* Parts of a step. The balanced function outweighs the culprit, even where the fault is. */
#define BALANCED 0.55
#define EVEN 0.2
#define UNEVEN 0.05
#define FAULT 0.2

/* Not a function, so that all of the work is on the line that asks for it. */
#define NOW()                                                                                      \
    ({                                                                                             \
        struct timespec now;                                                                       \
        clock_gettime(CLOCK_MONOTONIC, &now);                                                      \
        now.tv_sec + 1e-9 * now.tv_nsec;                                                           \
    })

/* By the wall clock, so that neither a core's speed nor a short interruption makes anyone late. */
#define WORK(seconds)                                                                              \
    for (double until = NOW() + (seconds); NOW() < until;)                                         \
    TURNS(1000)

/* That time on average. It varies by up to a timer's period, and in all members alike. */
static inline double about(double seconds)
{
    return seconds + next_draw() * (seconds < 1e-3 ? seconds / 4 : 2.5e-4);
}

static inline bool is(const char *word, const char *other)
{
    return strcmp(word, other) == 0;
}

/* Whether the fault is with this rank or thread, when `slow` is "last", "each" or "none". */
static inline bool is_slow(const char *slow, int member, int members, int round)
{
    return is(slow, "last") ? member == members - 1 : is(slow, "each") && member == round % members;
}

/* How long this thread has waited for a CPU. */
static inline double queued_s(void)
{
    double ran, queued;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || fscanf(file, "%lf %lf", &ran, &queued) != 2)
        abort();
    fclose(file);
    return 1e-9 * queued;
}

#endif
