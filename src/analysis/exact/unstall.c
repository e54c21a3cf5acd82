/*
 * Taking a sample holds its thread up for some microseconds. A short stretch of work that was
 * sampled is therefore the late one, and its code would seem to cause the waits. So such a sample
 * moves to a stretch nearby that ends at the same place, and is as long as its own would have been.
 */
#include <math.h>

#include "analysis/exact/course.h"
#include "base/scope.h"
#include "base/sort.h"

#define SHORT_STRETCH MILLISECOND
#define NEARBY 128 /* stretches, either way */
#define LEAST_HOLD 1000.0
#define HOLD_STEP 1.4
#define HOLDS 16 /* up to 155 us */
#define TRIAL_SAMPLES 64

/* Some work. While the list is made, it is the pause that ends that work. */
struct lap {
    uint64_t from, to;
    uint32_t station;
    bool is_sampled;
};

struct hit_lap {
    uint32_t sample, lap;
};

DEFINE_VECTOR(laps, struct lap);
DEFINE_VECTOR(hit_laps, struct hit_lap);

static uint64_t start_of(const void *lap)
{
    return ((const struct lap *)lap)->from;
}

static struct error *find_pauses(const struct course *course, const struct strand *strand,
                                 struct laps *laps)
{
    const struct traced_thread *events = &strand->thread->events;
    const uint32_t *constructs = course->construct_stations.items;
    vector_for_each (call, &events->calls)
        TRY(laps_push(laps, (struct lap){call->entered, call->left,
                                         course->site_stations.items[call->site], false}));
    if (!events->regions.count)
        return NULL;
    vector_for_each (region, &events->regions)
        TRY(laps_push(laps, (struct lap){region->entered, region->entered,
                                         ~constructs[region->construct], false}));
    vector_for_each (wait, &events->waits)
        TRY(laps_push(laps,
                      (struct lap){wait->entered, wait->left, constructs[wait->construct], false}));
    return vector_sort_by_key(laps, start_of);
}

/* Stretches that last a good part of the period are mostly sampled, so a sample marks none of them
 * out, and has no like one to move to. */
static bool is_short(const struct lap *lap, const struct traced_sample *sample)
{
    const uint64_t period = (uint64_t)sample->value_us * MICROSECOND;
    return lap->to - lap->from < MIN(SHORT_STRETCH, period / 4);
}

static struct error *find_laps(const struct course *course, const struct strand *strand,
                               struct laps *laps, struct hit_laps *hits)
{
    const struct traced_samples *work = &strand->work;
    uint64_t resumed = 0;
    uint32_t next = 0;
    TRY(find_pauses(course, strand, laps));
    for (uint32_t i = 0; i < laps->count; i++) {
        const struct lap pause = laps->items[i];
        struct lap *lap = &laps->items[i];
        *lap = (struct lap){MIN(resumed, pause.from), pause.from, pause.station, false};
        resumed = MAX(resumed, pause.to);
        for (; next < work->count && work->items[next].time < lap->to; next++) {
            if (work->items[next].time < lap->from || work->items[next].metric == RANK_BLOCKED)
                continue;
            lap->is_sampled = true;
            if (is_short(lap, &work->items[next]))
                TRY(hit_laps_push(hits, (struct hit_lap){next, i}));
        }
    }
    return NULL;
}

/* That a sample falls into `other`, and makes it as long as `own`, if samples hold a thread up
 * for about `hold`. */
static double likelihood(const struct lap *own, const struct lap *other, double hold)
{
    if (other->is_sampled || other->station != own->station)
        return 0;
    const double length = (double)(other->to - other->from);
    const double miss = 3 * ((double)(own->to - own->from) - length - hold) / hold;
    const double spread = 1 + miss * miss;
    return length / (hold * spread * spread);
}

/* Returns the sum over the laps nearby. `*reached` is the one at which the sum passes `goal`. */
static double weigh_nearby(const struct laps *laps, uint32_t own, double hold, double goal,
                           size_t *reached)
{
    double sum = 0;
    *reached = own;
    for (size_t i = subtract_or_zero(own, NEARBY); i < MIN(own + NEARBY, laps->count); i++) {
        const double more = likelihood(&laps->items[own], &laps->items[i], hold);
        if (sum <= goal && more > 0)
            *reached = i;
        sum += more;
    }
    return sum;
}

static double likeliest_hold(const struct laps *laps, const struct hit_laps *hits)
{
    double best = LEAST_HOLD, best_score = -INFINITY;
    for (int step = 0; step < HOLDS; step++) {
        const double hold = LEAST_HOLD * pow(HOLD_STEP, step);
        double score = 0;
        for (size_t i = 0, reached; i < hits->count; i += 1 + hits->count / TRIAL_SAMPLES)
            score += log(weigh_nearby(laps, hits->items[i].lap, hold, 0, &reached) + 1e-3);
        best = score > best_score ? hold : best;
        best_score = fmax(score, best_score);
    }
    return best;
}

static uint64_t time_of(const void *sample)
{
    return ((const struct traced_sample *)sample)->time;
}

struct error *course_unstall(const struct course *course, struct strand *strand)
{
    AUTO(laps) struct laps laps = {0};
    AUTO(hit_laps) struct hit_laps hits = {0};
    uint64_t random = strand->rank->number;
    TRY(find_laps(course, strand, &laps, &hits));
    const double hold = likeliest_hold(&laps, &hits);
    vector_for_each (hit, &hits) {
        size_t chosen;
        const double sum = weigh_nearby(&laps, hit->lap, hold, 0, &chosen);
        const double draw = (double)random_below(&random, 1 << 24) / (1 << 24);
        weigh_nearby(&laps, hit->lap, hold, draw * sum, &chosen);
        const struct lap *lap = &laps.items[chosen];
        strand->work.items[hit->sample].time = lap->from + (lap->to - lap->from + 1) / 2;
    }
    return vector_sort_by_key(&strand->work, time_of);
}
