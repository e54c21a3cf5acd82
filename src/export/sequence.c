#include "export/sequence.h"

#include <math.h>

#include "base/scope.h"
#include "base/sort.h"

/* How far a beat may lie from its moment: a share of the thread's time, and the ledger's grain. */
#define MOST_SHIFT 0.05
#define GRAIN_S 0.25
/* Of that time too. Each piece of time with no call path cuts all frames in two. */
#define LEAST_PATHLESS 0.005
#define LAST (UINT64_C(1) << 62)

struct sighting_key {
    uint32_t path, state; /* a node's own path, since one cost stands for all nodes that have it */
};

struct sighting {
    uint64_t time_us;
    double weight;
};

DEFINE_VECTOR(sightings, struct sighting);
DEFINE_MAP(sighting_map, struct sighting_key, struct sightings);

static void seen_deinit(struct sighting_map *seen)
{
    vector_for_each (entry, seen)
        sightings_deinit(&entry->value);
    sighting_map_deinit(seen);
}

static struct error *see(struct sighting_map *seen, struct sighting_key key, double time_s,
                         double weight)
{
    struct sighting_map_entry *entry;
    if (weight <= 0)
        return NULL;
    TRY(sighting_map_insert(seen, key, &entry));
    return sightings_push(&entry->value, (struct sighting){(uint64_t)(time_s * 1e6), weight});
}

/* Time that has no call path goes where the ledger says that it grew. */
static struct error *see_ledger(struct sighting_map *seen, const struct rank_thread *thread,
                                struct window window)
{
    double from = fmax(window.from, seconds_of(thread->start_ns));
    const double end = fmin(window.to, seconds_of(thread->end_ns));
    const double least = LEAST_PATHLESS * (end - from);
    double before[RANK_STATE_COUNT], after[RANK_STATE_COUNT];
    size_t passed = 0;
    thread_ledger_at(thread, from, &passed, before);
    for (size_t i = 0; i <= thread->marks.count; i++) {
        double to =
            i < thread->marks.count ? fmin(seconds_of(thread->marks.items[i].time_ns), end) : end;
        if (to <= from)
            continue;
        thread_ledger_at(thread, to, &passed, after);
        for (uint32_t state = 0; state < RANK_STATE_COUNT; state++) {
            if (after[state] - before[state] < least && to < end)
                continue;
            TRY(see(seen,
                    (struct sighting_key){PATH_ROOT, state == RANK_UNSAMPLED ? RANK_USER : state},
                    (from + to) / 2, after[state] - before[state]));
            before[state] = after[state];
        }
        from = to;
    }
    return NULL;
}

static uint32_t state_of(const struct cost *cost)
{
    return cost->plain_part == PART_KERNEL     ? RANK_KERNEL
           : cost->plain_part == PART_BLOCKED  ? RANK_BLOCKED
           : cost->plain_part == PART_RUNQUEUE ? RANK_RUNQUEUE
                                               : RANK_USER;
}

static struct error *spread(struct beats *beats, const struct cost *cost,
                            const struct sightings *sightings)
{
    if (!sightings)
        return beats_push(beats, (struct beat){LAST + cost->path, cost->path, cost->seconds});
    double all = 0;
    vector_for_each (sighting, sightings)
        all += sighting->weight;
    vector_for_each (sighting, sightings)
        TRY(beats_push(beats, (struct beat){sighting->time_us, cost->path,
                                            cost->seconds * sighting->weight / all}));
    return NULL;
}

static uint64_t order_of(const void *beat)
{
    return ((const struct beat *)beat)->order;
}

/* The timeline of a long run has lost rare paths. Their time goes last, and shifts all the rest. */
static bool keeps_time(const struct beats *beats, double from_s)
{
    double at_s = from_s, shift_s = 0, lost_s = 0;
    vector_for_each (beat, beats) {
        double due_s = (double)beat->order / 1e6;
        if (beat->order < LAST)
            shift_s = fmax(shift_s, fmax(at_s - due_s, due_s - at_s - beat->seconds));
        else
            lost_s += beat->seconds;
        at_s += beat->seconds;
    }
    return fmax(shift_s, lost_s) <= MOST_SHIFT * (at_s - from_s) + GRAIN_S;
}

struct error *sequence_find(struct beats *beats, bool *is_timed, const struct slice *slice,
                            const struct selection *selection, const struct cost *costs,
                            size_t count)
{
    const struct rank_thread *thread = slice->threads.items[costs->thread].recorded;
    struct window window = {0, INFINITY};
    if (selection->timed)
        window = (struct window){selection->window.from - slice->offset_s,
                                 selection->window.to - slice->offset_s};
    AUTO(seen) struct sighting_map seen = {0};
    TRY(see_ledger(&seen, thread, window));
    unsigned turn = 0; /* keeps the order of those in one millisecond */
    vector_for_each (moment, &thread->moments) {
        double time = (double)moment->time_ms / 1e3;
        bool ties = moment != thread->moments.items && moment->time_ms == moment[-1].time_ms;
        turn = ties ? turn + 1 : 0;
        /* A look is dated to the middle of the gap before it, where other code may have run. */
        const double taken =
            time + (moment->metric == RANK_BLOCKED ? (double)moment->value_us / 2e6 : 0);
        if (window.from <= time && time < window.to && moment->node != RANK_ROOT_NODE)
            TRY(see(&seen, (struct sighting_key){slice->paths.items[moment->node], moment->metric},
                    taken + 1e-5 * turn, (double)moment->value_us));
    }
    for (const struct cost *cost = costs; cost < costs + count; cost++) {
        const struct sighting_map_entry *entry = sighting_map_find(
            &seen, (struct sighting_key){slice->paths.items[cost->node], state_of(cost)});
        TRY(spread(beats, cost, entry ? &entry->value : NULL));
    }
    TRY(vector_sort_by_key(beats, order_of));
    *is_timed = keeps_time(beats, fmax(window.from, seconds_of(thread->start_ns)));
    if (*is_timed)
        return NULL;
    beats->count = 0;
    for (const struct cost *cost = costs; cost < costs + count; cost++)
        TRY(spread(beats, cost, NULL));
    return vector_sort_by_key(beats, order_of);
}
