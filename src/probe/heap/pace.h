/*
 * Sets the length of strata, so that a small program is seen finely and a busy one cheaply. Each
 * sample adds to a debt, which time pays off, and the length doubles as the debt grows.
 */
#ifndef RANKPROF_PROBE_HEAP_PACE_H
#define RANKPROF_PROBE_HEAP_PACE_H

#include "base/numbers.h"
#include "probe/heap/shared.h"

#define PACE_EXACT_SAMPLES 512 /* at the start, every block is one */
#define PACE_FINEST_BITS 10
#define PACE_FINEST_SAMPLES 2048
#define PACE_USUAL_BITS 12
#define PACE_SAMPLES_PER_DOUBLING 4096
#define PACE_BEATS_PER_SAMPLE 2048 /* so about 4,000 a second can go on for ever */

/* All zeroes is the start. */
struct pace {
    uint64_t samples;
    uint64_t paid_at;      /* in beats */
    _Atomic unsigned bits; /* of the length; read with no lock */
};

/* `thrift` is how many such samples cost as much as one with a call path. */
static inline void pace_add(struct pace *pace, uint64_t beats, unsigned thrift, unsigned least_bits)
{
    const uint64_t free = (uint64_t)PACE_FINEST_SAMPLES * PACE_BEATS_PER_SAMPLE;
    const uint64_t doubling = (uint64_t)PACE_SAMPLES_PER_DOUBLING * PACE_BEATS_PER_SAMPLE;
    const uint64_t most = free + (HEAP_EXACT_BITS - PACE_USUAL_BITS + 1) * doubling;
    const uint64_t debt =
        MIN(subtract_or_zero(pace->paid_at, beats) + PACE_BEATS_PER_SAMPLE / thrift, most);
    pace->paid_at = beats + debt;
    unsigned bits =
        debt < free ? PACE_FINEST_BITS : PACE_USUAL_BITS + (unsigned)((debt - free) / doubling);
    if (++pace->samples < (uint64_t)PACE_EXACT_SAMPLES * thrift)
        bits = 0;
    atomic_store_explicit(&pace->bits, MIN(MAX(bits, least_bits), HEAP_EXACT_BITS),
                          memory_order_relaxed);
}

static inline uint64_t pace_stratum(const struct pace *pace)
{
    return UINT64_C(1) << atomic_load_explicit(&pace->bits, memory_order_relaxed);
}

#endif
