/* For test programs: work that is charged to the function and line that ask for it. */
#ifndef WORK_H
#define WORK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define STAY __asm__ volatile("")

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double wall_s(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline double cpu_s(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

#define TURNS(count) for (volatile long turn = 0; turn < (count); turn = turn + 1)

/* Repeats the statement that follows for so much CPU time. */
#define FOR_CPU(seconds) for (double until = cpu_s() + (seconds); cpu_s() < until;)

#define BURN(seconds) FOR_CPU(seconds) TURNS(200000)

/* Adds the CPU time of a statement to a sum. */
#define TIMED(sum, ...)                                                                            \
    do {                                                                                           \
        (sum) -= cpu_s();                                                                          \
        __VA_ARGS__;                                                                               \
        (sum) += cpu_s();                                                                          \
    } while (0)

/* From -1 to 1, and the same series in every thread. A loop whose rounds are all alike falls into
 * step with the timer, and then its samples are no fair draw. */
static inline double next_draw(void)
{
    static __thread unsigned state;
    state = state * 1664525 + 1013904223;
    return state / 2147483648.0 - 1;
}

static inline void tell(const char *name, double value)
{
    printf("%s %.6f\n", name, value);
    fflush(stdout);
}

#endif
