/*
 * Draws blocks in proportion to their size. The bytes that a thread allocates are cut into strata,
 * and one byte of each is chosen at random:
 *
 *     blocks   |a |b     |c|d   |e       |f |
 *     strata   |     x       |  x        |        b and d each stand for a whole stratum
 *
 * So every weight is unbiased, however the length of strata changes, and a run of blocks from one
 * line is out by less than a stratum at each end. A block as long as a stratum counts as itself.
 */
#ifndef RANKPROF_PROBE_HEAP_SAMPLER_H
#define RANKPROF_PROBE_HEAP_SAMPLER_H

#include "base/numbers.h"

/* All zeroes is the start. */
struct sampler {
    uint64_t left;   /* bytes before the chosen one, or after it before the stratum's end */
    uint64_t beyond; /* the rest of the stratum if the chosen byte is still to come, or 0 */
    uint64_t stratum;
    uint64_t random;
};

static inline void sampler_restart(struct sampler *sampler, uint64_t stratum)
{
    sampler->random += UINT64_C(0x9e3779b97f4a7c15);
    sampler->stratum = stratum;
    sampler->left = scramble(sampler->random) & (stratum - 1);
    sampler->beyond = stratum - sampler->left;
}

/* A shortcut for sampler_draw: true if that would give 0, and need not be called. */
static inline int sampler_skips(struct sampler *sampler, uint64_t size)
{
    const uint64_t left = sampler->left;
    if (__builtin_expect(size >= left, 0))
        return 0;
    sampler->left = left - size;
    return 1;
}

/* The bytes that the block stands for, or 0. `stratum`, a power of two, is for new strata. */
static inline uint64_t sampler_draw(struct sampler *sampler, uint64_t size, uint64_t stratum)
{
    if (size >= sampler->stratum && sampler->stratum != stratum)
        sampler_restart(sampler, stratum);
    if (size >= sampler->stratum)
        return size;
    uint64_t weight = 0;
    while (size > sampler->left) {
        size -= sampler->left;
        if (sampler->beyond) {
            weight += sampler->stratum;
            sampler->left = sampler->beyond;
            sampler->beyond = 0;
        } else {
            sampler_restart(sampler, stratum);
        }
    }
    sampler->left -= size;
    return weight;
}

#endif
