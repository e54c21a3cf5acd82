#include "analysis/exact/lag.h"

#include <math.h>

void lag_deinit(struct lag *lag)
{
    surpluses_deinit(&lag->stations);
    u32_vector_deinit(&lag->met);
}

static uint64_t within_reach(const struct strand *strand, uint64_t since, uint64_t to, size_t reach)
{
    const struct traced_calls *calls = &strand->thread->events.calls;
    const size_t call = calls_after(calls, to), stall = stalls_after(&strand->stalls, to);
    if (call > reach)
        since = MAX(since, calls->items[call - reach - 1].left);
    return stall > reach ? MAX(since, strand->stalls.items[stall - reach - 1].to) : since;
}

static struct surplus_at *meet(struct lag *lag, uint32_t station)
{
    struct surplus_at *at = &lag->stations.items[station];
    if (!at->is_met)
        lag->met.items[lag->met.count++] = station;
    at->is_met = true;
    return at;
}

/* Returns its seconds of work. */
static double add_side(struct lag *lag, const struct course *course, const struct strand *strand,
                       uint64_t to, bool is_late)
{
    const struct traced_calls *calls = &strand->thread->events.calls;
    const struct stalls *stalls = &strand->stalls;
    const uint64_t from = lag->since;
    const double sign = is_late ? 1 : -1;
    uint64_t work = subtract_or_zero(to, from);
    for (size_t i = calls_after(calls, from); i < calls->count && calls->items[i].entered < to;
         i++) {
        const struct traced_call *call = &calls->items[i];
        const uint64_t time = time_shared(call->entered, call->left, from, to);
        meet(lag, course->site_stations.items[call->site])->transfer_s += sign * seconds_of(time);
        work = subtract_or_zero(work, time);
    }
    for (size_t i = stalls_after(stalls, from); i < stalls->count && stalls->items[i].from < to;
         i++) {
        const struct stall *stall = &stalls->items[i];
        const uint64_t time = time_shared(stall->from, stall->to, from, to);
        struct surplus_at *at = meet(lag, stall->station);
        at->stalled_s += sign * seconds_of(time);
        at->late_stalled_s += is_late ? seconds_of(time) : 0;
        if (wait_is_mpi(stall->kind))
            at->transfer_s -= sign * seconds_of(time);
        else
            work = subtract_or_zero(work, time);
    }
    return seconds_of(work);
}

struct error *lag_measure(struct lag *lag, const struct course *course, uint32_t waiter,
                          const struct stall *stall, uint64_t since, size_t reach)
{
    const struct strand *early = &course->strands.items[waiter];
    const struct strand *late = &course->strands.items[stall->late];
    TRY(surpluses_resize(&lag->stations, course->stations.count));
    TRY(u32_vector_reserve(&lag->met, course->stations.count));
    vector_for_each (station, &lag->met)
        lag->stations.items[*station] = (struct surplus_at){0};
    lag->met.count = 0;

    lag->since =
        within_reach(late, within_reach(early, since, stall->from, reach), stall->to, reach);
    lag->late_work_s = add_side(lag, course, late, stall->to, true);
    const double early_s = add_side(lag, course, early, stall->from, false);
    lag->net = (struct surplus){.work_s = lag->late_work_s - early_s};
    lag->gross = (struct surplus){0};
    vector_for_each (station, &lag->met) {
        const struct surplus_at *at = &lag->stations.items[*station];
        lag->net.transfer_s += at->transfer_s;
        lag->net.stalled_s += at->stalled_s;
        lag->gross.transfer_s += fmax(at->transfer_s, 0);
        lag->gross.stalled_s += fmax(at->stalled_s, 0);
    }
    return NULL;
}
