/*
 * Sets the length of strata, so that a small program is seen finely and a busy one cheaply. Each
 * sample adds to a debt, which time pays off, and the length doubles as the debt grows. The debt
 * goes by the time that the sample took, which is ten times longer with cold caches.
 */
#ifndef RANKPROF_PROBE_HEAP_PACE_H
#define RANKPROF_PROBE_HEAP_PACE_H

#include <stdbool.h>

#include "base/numbers.h"
#include "probe/heap/shared.h"

#define PACE_EXACT_SAMPLES 512 /* at the start, every block is one */
#define PACE_FINEST_BITS 10
#define PACE_USUAL_BITS 12
#define PACE_COARSE_BITS 16
#define PACE_COARSE_HASTE 4 /* only a busy program gets that far, so it is spared many samples */
/* The rest are in beats, of about 100 ns. */
#define PACE_DEBT_PER_COST 2048
#define PACE_DEBT_PER_DOUBLING (UINT64_C(1) << 24)
#define PACE_FREE_DEBT (PACE_DEBT_PER_DOUBLING / 2)
/* For a sample with a call path. So a doubling takes 1,024 to 8,192 of them, whatever delays, and
 * 600 to 5,000 a second can go on for ever. */
#define PACE_LEAST_DEBT 2048
#define PACE_MOST_DEBT 16384

/* All zeroes is the start. */
struct pace {
    uint64_t samples;
    uint64_t paid_at;
    _Atomic unsigned bits; /* of the length; read with no lock */
};

#define PACE_COARSE_DEBT                                                                           \
    (PACE_FREE_DEBT + (PACE_COARSE_BITS - PACE_USUAL_BITS) * PACE_DEBT_PER_DOUBLING)
#define PACE_COARSE_DOUBLING (PACE_DEBT_PER_DOUBLING / PACE_COARSE_HASTE)

static inline unsigned pace_bits_of(uint64_t debt)
{
    if (debt < PACE_FREE_DEBT)
        return PACE_FINEST_BITS;
    if (debt < PACE_COARSE_DEBT)
        return PACE_USUAL_BITS + (unsigned)((debt - PACE_FREE_DEBT) / PACE_DEBT_PER_DOUBLING);
    return PACE_COARSE_BITS + (unsigned)((debt - PACE_COARSE_DEBT) / PACE_COARSE_DOUBLING);
}

/* `thrift` is about how many such samples cost as much as one with a call path. */
static inline void pace_add(struct pace *pace, uint64_t now, uint64_t cost_ticks, unsigned thrift,
                            unsigned least_bits)
{
    const uint64_t most =
        PACE_COARSE_DEBT + (HEAP_EXACT_BITS - PACE_COARSE_BITS + 1) * PACE_COARSE_DOUBLING;
    const uint64_t beats = now >> probe_beat_bits();
    const uint64_t added =
        MIN(MAX(cost_ticks * PACE_DEBT_PER_COST >> probe_beat_bits(), PACE_LEAST_DEBT / thrift),
            PACE_MOST_DEBT / thrift);
    const uint64_t debt = MIN(subtract_or_zero(pace->paid_at, beats) + added, most);
    pace->paid_at = beats + debt;
    const unsigned bits =
        ++pace->samples < (uint64_t)PACE_EXACT_SAMPLES * thrift ? 0 : pace_bits_of(debt);
    atomic_store_explicit(&pace->bits, MIN(MAX(bits, least_bits), HEAP_EXACT_BITS),
                          memory_order_relaxed);
}

/*
 * A new call path costs as much as fifty known ones, since the recorder must be asked about it. So
 * strata are longer while many are new, as when a large program starts.
 */
#define NOVELTY_FREE_PATHS 64
#define NOVELTY_PATHS_PER_DOUBLING 16
#define NOVELTY_STREAK_PER_HALVING 16
#define NOVELTY_MOST_BITS 16

/* All zeroes is the start. */
struct novelty {
    uint32_t paths, level, streak;
};

static inline void novelty_add(struct novelty *novelty, bool is_new)
{
    const uint32_t most = (NOVELTY_MOST_BITS - PACE_FINEST_BITS) * NOVELTY_PATHS_PER_DOUBLING;
    novelty->streak = is_new ? 0 : novelty->streak + 1;
    if (is_new && ++novelty->paths > NOVELTY_FREE_PATHS)
        novelty->level = MIN(novelty->level + 1, most);
    else if (!is_new && novelty->streak % NOVELTY_STREAK_PER_HALVING == 0)
        novelty->level -= MIN(novelty->level, NOVELTY_PATHS_PER_DOUBLING);
}

/* For pace_add. */
static inline unsigned novelty_least_bits(const struct novelty *novelty)
{
    return novelty->level ? PACE_FINEST_BITS + novelty->level / NOVELTY_PATHS_PER_DOUBLING : 0;
}

static inline uint64_t pace_stratum(const struct pace *pace)
{
    return UINT64_C(1) << atomic_load_explicit(&pace->bits, memory_order_relaxed);
}

#endif
