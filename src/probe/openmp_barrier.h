/* How the threads of a team learn when the first and the last of them came to a barrier. */
#ifndef RANKPROF_PROBE_OPENMP_BARRIER_H
#define RANKPROF_PROBE_OPENMP_BARRIER_H

#include "probe/openmp_member.h"

#define COUNT_BITS 12

static inline bool is_brief(uint64_t from, uint64_t to)
{
    return (int64_t)(to - from) < (int64_t)openmp_ticks_in_us(OPENMP_BRIEF_US);
}

static inline struct openmp_barrier *barrier_of(const struct team_level *level)
{
    return &level->team->barriers[level->barriers % 2];
}

/* When the first thread came; or 0 if that word is left from an earlier barrier. */
static inline uint64_t barrier_first(const struct team_level *level, uint64_t first, uint64_t now)
{
    const uint64_t after = (first - (level->origin << COUNT_BITS)) >> COUNT_BITS;
    return after && is_brief(now, level->origin + after) ? level->origin + after : 0;
}

/* Threads that race here came at nearly the same time, so either may win. */
static inline void barrier_stamp_again(struct member *member, uint64_t now)
{
    const struct team_level *level = member->level;
    member->lane->ticket.stretch_work = member->work_ticks - level->work_before;
    if (!is_brief(level->origin, now))
        atomic_store_explicit(&barrier_of(level)->latest, now, memory_order_relaxed);
}

static inline void barrier_stamp(struct member *member, uint64_t now)
{
    const struct team_level *level = member->level;
    _Atomic uint64_t *first = &barrier_of(level)->first;
    barrier_stamp_again(member, now);
    if (is_brief(level->origin, now))
        return;
    for (uint64_t seen = 0, next = now << COUNT_BITS | 1;
         !atomic_compare_exchange_weak(first, &seen, next);)
        next = barrier_first(level, seen, now) ? seen + 1 : now << COUNT_BITS | 1;
}

/* Once all have come. One that left no stamp came while the stretch was brief. The middle of that
 * time is never off by more than an even team may differ. */
static inline struct openmp_closing barrier_read(const struct team_level *level, uint64_t now)
{
    if (is_brief(level->origin, now))
        return (struct openmp_closing){.ended = now};
    const struct openmp_barrier *barrier = barrier_of(level);
    const uint64_t first = atomic_load_explicit(&barrier->first, memory_order_relaxed);
    const uint64_t latest = atomic_load_explicit(&barrier->latest, memory_order_relaxed);
    const uint64_t earliest = barrier_first(level, first, now);
    const bool all_stamped = earliest && first % (1 << COUNT_BITS) >= level->size;
    const uint64_t middle = level->origin + openmp_ticks_in_us(OPENMP_BRIEF_US) / 2;
    return (struct openmp_closing){
        .earliest = all_stamped ? earliest : middle, .latest = latest, .ended = now};
}

#endif
