/* The probes' clock against ours. */
#ifndef RANKPROF_RECORD_TICK_CLOCK_H
#define RANKPROF_RECORD_TICK_CLOCK_H

#include "record/lanes.h"

/* Its rate is taken from `first` for durations, and from `older` for moments. */
struct tick_clock {
    struct tick_mark first, older, newer, last;
};

void tick_clock_init(struct tick_clock *clock);
void tick_clock_refresh(struct tick_clock *clock);

/* A number of ticks as nanoseconds. */
uint64_t tick_clock_duration(const struct tick_clock *clock, uint64_t ticks);

/* The more exact the nearer that is to the last refresh. */
uint64_t tick_clock_at(const struct tick_clock *clock, uint64_t monotonic_ns);

#endif
