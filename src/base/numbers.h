/* Units and small arithmetic. */
#ifndef RANKPROF_BASE_NUMBERS_H
#define RANKPROF_BASE_NUMBERS_H

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, roundup */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

/* Durations are nanoseconds unless their name says otherwise. */
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t subtract_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* SplitMix64's finaliser: every input bit moves every output bit. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

/* A repeatable random number below `bound`, which is not 0. Any `state` is a valid seed. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return scramble(*state) % bound;
}

#endif
