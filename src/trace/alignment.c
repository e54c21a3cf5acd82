/* Puts all hosts on one clock, in up to three steps. Each warps every host's time, and none changes
 * the order of anything on a host. */
#include "trace/alignment.h"

#include <math.h>

#include "base/scope.h"

void warp_list_deinit(struct warps *warps)
{
    vector_for_each (warp, warps)
        knots_deinit(warp);
    warps_deinit(warps);
}

struct error *warp_add(struct knots *warp, uint64_t time, int64_t shift)
{
    struct knot *last = warp->count ? &warp->items[warp->count - 1] : NULL;
    if (last && time <= last->time) {
        last->shift = MAX(last->shift, shift);
        return NULL;
    }
    if (last)
        shift = MAX(shift, last->shift - (int64_t)((time - last->time + 1) / 2));
    return knots_push(warp, (struct knot){time, shift});
}

struct reader {
    const struct knots *warp;
    size_t passed; /* the knots up to the time that was last asked for */
    int64_t extra; /* for all times */
};

static int64_t shift_at(struct reader *reader, uint64_t time)
{
    const struct knot *knots = reader->warp->items;
    size_t low = reader->passed, count = reader->warp->count;
    if ((low && knots[low - 1].time > time) || (low < count && knots[low].time <= time)) {
        low = 0;
        for (size_t high = count; low < high;) {
            const size_t middle = (low + high) / 2;
            if (knots[middle].time <= time)
                low = middle + 1;
            else
                high = middle;
        }
    }
    reader->passed = low;
    if (!low || low == count)
        return count ? knots[low ? low - 1 : 0].shift : 0;
    const struct knot before = knots[low - 1], after = knots[low];
    const double way = (double)(time - before.time) / (double)(after.time - before.time);
    return before.shift + (int64_t)((double)(after.shift - before.shift) * way);
}

static uint64_t warped(void *context, uint64_t time)
{
    struct reader *reader = context;
    const int64_t moved = (int64_t)time + shift_at(reader, time) + reader->extra;
    return (uint64_t)MIN(MAX(moved, 0), (int64_t)TRACE_LATEST);
}

DEFINE_VECTOR(readers, struct reader);

/* The launch still starts with its first rank. */
static struct error *apply(struct trace *trace, struct gates *gates, const struct warps *warps)
{
    const struct rank_notes *notes = trace->builder->notes.items;
    AUTO(readers) struct readers readers = {0};
    TRY(readers_resize(&readers, warps->count));
    for (size_t host = 0; host < warps->count; host++)
        readers.items[host].warp = &warps->items[host];
    int64_t start = INT64_MAX, new_start = INT64_MAX;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const uint64_t began = trace->ranks.items[i].began;
        const int64_t moved = (int64_t)began + shift_at(&readers.items[notes[i].timer], began);
        start = MIN(start, (int64_t)began);
        new_start = MIN(new_start, moved);
    }
    struct trace_room *room = &trace->builder->room;
    const uint64_t from = room->from, to = room->to;
    room->from = 0;
    room->to = TRACE_LATEST;
    vector_for_each (reader, &readers) {
        reader->extra = start - new_start;
        const uint64_t its_from = from ? warped(reader, from) : 0, its_to = warped(reader, to);
        room->from = MAX(room->from, its_from);
        room->to = MIN(room->to, its_to);
    }
    for (size_t i = 0; i < trace->ranks.count; i++)
        rank_retime(&trace->ranks.items[i], warped, &readers.items[notes[i].timer]);
    vector_for_each (crossing, &gates->crossings)
        crossing->time = warped(&readers.items[crossing->host], crossing->time);
    return NULL;
}

/* The widest range of one host's shifts. */
static double reach_of(const struct warps *warps)
{
    int64_t reach = 0;
    vector_for_each (warp, warps) {
        int64_t least = warp->count ? warp->items[0].shift : 0, most = least;
        vector_for_each (knot, warp) {
            least = MIN(least, knot->shift);
            most = MAX(most, knot->shift);
        }
        reach = MAX(reach, most - least);
    }
    return (double)reach;
}

static struct error *take_step(struct trace *trace, struct gates *gates,
                               struct error *(*step)(struct gates *gates, struct warps *warps),
                               double *reach)
{
    AUTO(warp_list) struct warps warps = {0};
    TRY(warps_resize(&warps, gates->hosts));
    TRY(step(gates, &warps));
    *reach = reach_of(&warps);
    return apply(trace, gates, &warps);
}

/* The two largest add up. Hosts that have no trace are left out. */
static double worst_pair(const struct host_timers *timers, const struct doubles *doubts)
{
    double worst = 0, next = 0;
    for (size_t host = 0; host < doubts->count; host++) {
        if (timers->items[host].tick_ns == 0)
            continue;
        next = fmax(next, fmin(worst, doubts->items[host]));
        worst = fmax(worst, doubts->items[host]);
    }
    return worst + next;
}

struct error *clocks_align_hosts(struct trace *trace)
{
    const struct host_timers *timers = &trace->builder->timers;
    AUTO(gates) struct gates gates = {0};
    AUTO(doubles) struct doubles doubts = {0};
    if (timers->count < 2)
        return NULL;
    TRY(gates_gather(&gates, trace));
    if (!gates.list.count) {
        trace->clock_error_s = INFINITY;
        return NULL;
    }
    struct strays strays = {0};
    double jump = 0;
    TRY(take_step(trace, &gates, fit_lines, &strays.tilt));
    if (!gates_hold(&gates))
        TRY(take_step(trace, &gates, follow_wander, &strays.wander));
    if (!gates_hold(&gates))
        TRY(take_step(trace, &gates, shift_forward, &jump));
    TRY(measure_doubts(&gates, gates.crossings.items[0].host, strays, &doubts));
    trace->clock_error_s = (worst_pair(timers, &doubts) + jump) / (double)SECOND;
    return NULL;
}
