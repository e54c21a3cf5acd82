#include "record/timeline.h"

/* Far finer than the kernel's accounts, and it takes two bytes of noise off each number. */
#define MARK_GRAIN_NS 8192

/* Keeps one of the two, with a chance in proportion to its value, so that no path gains or loses on
 * average. Keeping every other one would lock on to a program that alternates. */
static bool moments_merge(struct timeline *timeline, struct rank_moment *into,
                          struct rank_moment next)
{
    uint64_t sum = into->value_us + next.value_us;
    if (sum > timeline->moment_us)
        return false;
    if (random_below(&timeline->random, sum + !sum) < next.value_us)
        *into = next;
    into->value_us = sum;
    return true;
}

static void moments_thin(struct timeline *timeline, uint64_t least_us)
{
    timeline->moment_us = 2 * MAX(timeline->moment_us, least_us);
    timeline->moments = 0;
    vector_for_each (thread, &timeline->rank->threads) {
        struct rank_moments *moments = &thread->moments;
        size_t kept = 0;
        vector_for_each (moment, moments)
            if (!kept || !moments_merge(timeline, &moments->items[kept - 1], *moment))
                moments->items[kept++] = *moment;
        moments->count = kept;
        timeline->moments += kept;
    }
}

struct error *timeline_add_moment(struct timeline *timeline, struct rank_thread *thread,
                                  struct rank_moment moment)
{
    struct rank_moments *moments = &thread->moments;
    if (moments->count && moments_merge(timeline, &moments->items[moments->count - 1], moment))
        return NULL;
    TRY(rank_moments_push(moments, moment));
    size_t threads = timeline->rank->threads.count;
    size_t limit = TIMELINE_MOMENTS + TIMELINE_MOMENTS_PER_THREAD * MIN(threads, 256) + 2 * threads;
    if (++timeline->moments > limit)
        moments_thin(timeline, MAX(timeline->rank->info.period_ns / MICROSECOND, 1));
    return NULL;
}

static uint64_t last_mark_ns(const struct rank_thread *thread)
{
    const struct rank_marks *marks = &thread->marks;
    return marks->count ? marks->items[marks->count - 1].time_ns : thread->start_ns;
}

struct error *timeline_add_mark(struct rank_thread *thread, uint64_t time_ns)
{
    uint64_t last = last_mark_ns(thread);
    uint64_t step = MAX(TIMELINE_FIRST_STEP, (last - thread->start_ns) / TIMELINE_MARKS);
    return time_ns < last + step ? NULL : timeline_force_mark(thread, time_ns);
}

struct error *timeline_force_mark(struct rank_thread *thread, uint64_t time_ns)
{
    struct rank_marks *marks = &thread->marks;
    if (time_ns < last_mark_ns(thread) + 2 * (uint64_t)MARK_GRAIN_NS)
        return NULL;
    if (marks->count == TIMELINE_MARKS) {
        /* Drops the mark whose neighbours are closest, which keeps the spacing even. */
        size_t victim = 1;
        const struct rank_mark *all = marks->items;
        for (size_t i = 2; i + 1 < marks->count; i++)
            if (all[i + 1].time_ns - all[i - 1].time_ns <
                all[victim + 1].time_ns - all[victim - 1].time_ns)
                victim = i;
        marks->count--;
        memmove(marks->items + victim, all + victim + 1, (marks->count - victim) * sizeof *all);
    }
    struct rank_mark mark = {time_ns - time_ns % MARK_GRAIN_NS, thread->ledger};
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        mark.ledger.ns[state] -= mark.ledger.ns[state] % MARK_GRAIN_NS;
    return rank_marks_push(marks, mark);
}

struct error *timeline_add_memory(struct timeline *timeline, uint64_t time_ns, uint64_t rss_bytes)
{
    struct rank_memory *points = &timeline->rank->memory;
    struct rank_memory_point point = {time_ns / MILLISECOND, rss_bytes};
    TRY(rank_memory_reserve(points, 1));
    struct rank_memory_point *last = &points->items[subtract_or_zero(points->count, 1)];
    if (points->count > 1 && last->time_ms - last[-1].time_ms < timeline->memory_step_ms) {
        *last = (struct rank_memory_point){point.time_ms, MAX(last->rss_bytes, rss_bytes)};
        return NULL;
    }
    if (points->count == TIMELINE_MEMORY_POINTS) {
        points->count /= 2;
        for (size_t i = 0; i < points->count; i++) {
            const struct rank_memory_point *pair = &points->items[2 * i];
            points->items[i] = (struct rank_memory_point){
                pair[1].time_ms, MAX(pair[0].rss_bytes, pair[1].rss_bytes)};
        }
        timeline->memory_step_ms = point.time_ms / points->count;
    }
    return rank_memory_push(points, point);
}
