/* A thread's spans and stretches: their sums, and their log. */
#ifndef RANKPROF_PROBE_OPENMP_SPANS_H
#define RANKPROF_PROBE_OPENMP_SPANS_H

#include "probe/openmp_trace.h"

/*
 * The log must reach back 300 ms whatever the program does. So it earns an entry in each period,
 * and the more entries it has taken in advance, the longer a span must be: a whole period at 4,096.
 * A sample stalls its thread, which lifts its own span above its like.
 */
#define LOG_PERIOD_US 13
#define LOG_ADVANCE_BITS 12

/* One wide load of several fresh stores would wait until they, and the runtime's before them, have
 * reached the cache. */
#define NARROW(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Ends the span at `end`, or at its beginning if another CPU's clock is a little behind. */
static inline void span_end(struct member *member, uint64_t end)
{
    struct openmp_lane *lane = member->lane;
    const uint64_t begin = atomic_load_explicit(&lane->since, memory_order_relaxed);
    if (end <= begin)
        return;
    const uint16_t row = NARROW(lane->place.row), state = NARROW(lane->place.state);
    const uint64_t ticks = end - begin, due = member->log_due > end ? member->log_due : end;
    if (ticks >= (due - end) >> LOG_ADVANCE_BITS) {
        const struct openmp_place place = {NARROW(lane->place.path), NARROW(lane->place.stretch),
                                           row, state};
        const uint64_t count = atomic_load_explicit(&lane->span_count, memory_order_relaxed);
        lane->spans[count % OPENMP_SPANS] = (struct openmp_span){begin, end, place};
        atomic_store_explicit(&lane->span_count, count + 1, memory_order_release);
        member->log_due = due + openmp_ticks_in_us(LOG_PERIOD_US);
        member->work_spans_logged += state == OPENMP_WORK;
    }
    atomic_store_explicit(&lane->since, end, memory_order_release);
    atomic_thread_fence(memory_order_release);
    const uint64_t counted = counted_ticks(begin, end);
    lane->rows[row].ticks[state] += counted;
    member->work_ticks += state == OPENMP_WORK ? counted : 0;
}

static inline void span_change(struct member *member, uint64_t now, uint16_t row,
                               enum openmp_state state)
{
    if (UNLIKELY(member->is_traced))
        openmp_trace_wait(member, now, false);
    span_end(member, now);
    member->lane->place.row = row;
    member->lane->place.state = (uint16_t)state;
}

static inline void stretch_begin(struct member *member, uint64_t now)
{
    struct team_level *level = member->level;
    if (UNLIKELY(!++member->stretches))
        member->stretches = 1;
    member->lane->place.stretch = level->stretch = member->stretches;
    level->stretch_begun = now;
    level->work_before = member->work_ticks;
    level->logged_before = member->work_spans_logged;
}

/* The thread has waited at a barrier since its span began. Takes it to that barrier's end. */
__attribute__((always_inline)) static inline void stretch_end(struct member *member,
                                                              const struct openmp_closing *closing)
{
    const uint64_t latest = closing->latest, ended = closing->ended;
    struct openmp_lane *lane = member->lane;
    struct team_level *level = member->level;
    const uint64_t arrived = atomic_load_explicit(&lane->since, memory_order_relaxed);
    const uint16_t row = lane->place.row;
    const struct openmp_outcome judged =
        openmp_judge(level->stretch_begun, arrived, closing->earliest, latest);
    struct openmp_arrivals *alike = &lane->rows[row].stretches[judged.lateness];
    alike->count += counted_once() || member->work_ticks != level->work_before;
    alike->work_ticks += member->work_ticks - level->work_before;
    /* A number that no span in the log has can serve again, so outcomes last as long as spans. */
    if (member->work_spans_logged != level->logged_before)
        __atomic_store(
            &lane->outcomes[level->stretch % OPENMP_SPANS],
            &((struct openmp_outcome){level->stretch, row, judged.lateness, judged.is_narrow}),
            __ATOMIC_RELAXED);
    else if (member->stretches == level->stretch)
        member->stretches--;
    span_end(member, latest < ended ? latest : ended);
    lane->place.state = OPENMP_OVERHEAD;
    span_end(member, ended);
    level->at_barrier = false;
}

#endif
