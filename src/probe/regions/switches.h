/*
 * When a rank's recording was paused and resumed. Any thread of the program can switch it, and so
 * can the recorder. There is no lock: whoever finds a switch half made finishes it.
 */
#ifndef RANKPROF_PROBE_REGIONS_SWITCHES_H
#define RANKPROF_PROBE_REGIONS_SWITCHES_H

#include <stdbool.h>

#include "probe/shared.h"

#define SWITCHES_KEPT 65536 /* a third of a second's worth, at one in 5 microseconds */
#define SWITCHES_TRIES 64   /* bounds every loop, whatever is in the memory */

/* The recording goes on while both are open. */
enum gate {
    GATE_PROGRAM = 1, /* rankprof_pause, and --start-paused */
    GATE_TIMER = 2,   /* --delay and --duration */
};

struct switches {
    _Atomic uint64_t count;        /* odd while paused */
    _Atomic uint32_t closed;       /* gates */
    _Atomic uint32_t wants_waking; /* at the next switch; who clears it wakes the recorder */
    int32_t recorder;              /* its pid */
    uint32_t has_timer;            /* which may close its gate at any time */
    /* A ring. The first switch is at 1. */
    struct switch_entry {
        _Atomic uint64_t ticks;
        _Atomic uint64_t paused; /* ticks, before that */
    } log[];
};

#define SWITCHES_SIZE (sizeof(struct switches) + SWITCHES_KEPT * sizeof(struct switch_entry))

/* The number of the last switch up to that time. Far back, that of the oldest one kept. */
static inline uint64_t switches_before(const struct switches *switches, uint64_t ticks)
{
    uint64_t high = switches->count;
    if (!high || switches->log[high % SWITCHES_KEPT].ticks <= ticks)
        return high;
    uint64_t low = high < SWITCHES_KEPT ? 0 : high - SWITCHES_KEPT + SWITCHES_TRIES;
    while (high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;
        *(switches->log[middle % SWITCHES_KEPT].ticks <= ticks ? &low : &high) = middle;
    }
    return low;
}

static inline bool switches_paused_at(const struct switches *switches, uint64_t ticks)
{
    return switches_before(switches, ticks) & 1;
}

/* A clock that stands still during pauses. Keep a reading, and not its time, to measure a span in
 * which there can be more switches than are kept. */
static inline uint64_t switches_clock(const struct switches *switches, uint64_t ticks)
{
    const uint64_t number = switches_before(switches, ticks);
    if (!number)
        return ticks;
    const struct switch_entry *entry = &switches->log[number % SWITCHES_KEPT];
    const uint64_t switched = entry->ticks, paused = entry->paused;
    /* Before the oldest switch, the share of the pauses is taken to be that since. */
    if (ticks < switched) {
        const struct switch_entry *last = &switches->log[switches->count % SWITCHES_KEPT];
        const double share = (double)(last->paused - paused) / (double)(last->ticks - switched + 1);
        const double back = (double)(switched - ticks) * (share < 1 ? 1 - share : 0);
        return back < (double)(switched - paused) ? switched - paused - (uint64_t)back : 0;
    }
    return (number & 1 ? switched : ticks) - paused;
}

/* The ticks between two times that were in no pause. */
static inline uint64_t switches_recorded(const struct switches *switches, uint64_t from,
                                         uint64_t to)
{
    const uint64_t first = switches_clock(switches, from), last = switches_clock(switches, to);
    return to <= from || last <= first ? 0 : last - first < to - from ? last - first : to - from;
}

/* Returns whether that paused or resumed the recording. */
static inline bool switches_set(struct switches *switches, enum gate gate, bool is_closed)
{
    if (is_closed)
        switches->closed |= gate;
    else
        switches->closed &= ~(uint32_t)gate;
    bool has_switched = false;
    for (int tries = 0; tries < SWITCHES_TRIES; tries++) {
        uint64_t count = switches->count;
        if ((count & 1) == (switches->closed != 0))
            break;
        const struct switch_entry *last = &switches->log[count % SWITCHES_KEPT];
        struct switch_entry *next = &switches->log[(count + 1) % SWITCHES_KEPT];
        const uint64_t before = last->ticks, paused = last->paused, now = probe_ticks();
        uint64_t found = next->ticks, old = next->paused;
        if (count != switches->count)
            continue;
        if (found <= before)
            atomic_compare_exchange_strong(&next->ticks, &found, now > before ? now : before + 1);
        const uint64_t sum = paused + (count & 1 ? next->ticks - before : 0);
        if (count == switches->count)
            atomic_compare_exchange_strong(&next->paused, &old, sum);
        has_switched |= atomic_compare_exchange_strong(&switches->count, &count, count + 1);
    }
    return has_switched;
}

#endif
