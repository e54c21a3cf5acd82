#include "record/tick_clock.h"

#include "record/clock.h"

#define TRIES 4
#define BASELINE (300 * MILLISECOND)

/* Spans can be a microsecond long, so this takes the best of a few readings. */
static struct tick_mark mark_closely(void)
{
    struct tick_mark best = {0};
    uint64_t least = UINT64_MAX, before = probe_ticks();
    for (int tries = 0; tries < TRIES; tries++) {
        const uint64_t ns = clock_read(CLOCK_MONOTONIC), after = probe_ticks();
        if (after - before < least) {
            least = after - before;
            best = (struct tick_mark){before + least / 2, ns};
        }
        before = after;
    }
    return best;
}

void tick_clock_init(struct tick_clock *clock)
{
    clock->first = clock->older = clock->newer = clock->last = mark_closely();
}

void tick_clock_refresh(struct tick_clock *clock)
{
    clock->last = mark_closely();
    if (clock->last.ns - clock->newer.ns > BASELINE) {
        clock->older = clock->newer;
        clock->newer = clock->last;
    }
}

static double ns_per_tick(struct tick_mark from, struct tick_mark to)
{
    return (double)MAX(to.ns - from.ns, 1) / (double)MAX(to.ticks - from.ticks, 1);
}

uint64_t tick_clock_duration(const struct tick_clock *clock, uint64_t ticks)
{
    return (uint64_t)MIN((double)ticks * ns_per_tick(clock->first, clock->last) + 0.5, 0x1p62);
}

uint64_t tick_clock_at(const struct tick_clock *clock, uint64_t monotonic_ns)
{
    const double ahead = (double)(int64_t)(monotonic_ns - clock->last.ns);
    return clock->last.ticks + (uint64_t)(int64_t)(ahead / ns_per_tick(clock->older, clock->last));
}
