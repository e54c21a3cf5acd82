#include "profile/readings.h"

#include <math.h>

#include "base/scope.h"
#include "profile/slice.h"

/* A thread that ended or fell asleep before its counters were attached is no gap in a sum, unless
 * it ran longer than this. */
#define BRIEF_SECONDS 0.01

#define NOT_ASKED "not among the events that a rank was given"
#define NO_TIMELINE "--time cannot be applied to events"
#define STARVED "no counter was free"
#define UNATTACHED "no counter was attached in time"

void readings_deinit(struct readings *readings)
{
    reading_list_deinit(&readings->list);
    readings->threads = 0;
}

struct error *readings_add(struct readings *sum, const struct readings *more)
{
    sum->threads += more->threads;
    if (more->list.count > sum->list.count)
        TRY(reading_list_resize(&sum->list, more->list.count));
    for (size_t i = 0; i < more->list.count; i++) {
        struct reading *to = &sum->list.items[i], from = more->list.items[i];
        to->above += from.above;
        to->below += from.below;
        to->per_second += from.per_second;
        to->enabled_s += from.enabled_s;
        to->running_s += from.running_s;
        to->measured += from.measured;
        to->accounted += from.accounted;
        to->placed |= from.placed;
        to->problem = to->problem ? to->problem : from.problem;
    }
    return NULL;
}

/* NAN if the counter never ran. */
static double count_total(const struct rank_count *count)
{
    if (!count->running_ns)
        return NAN;
    return (double)count->value * fmax((double)count->enabled_ns / (double)count->running_ns, 1);
}

struct counting {
    struct slice *slice;
    struct measures *measures;
    struct recipes recipes;
    bool timed;
    bool sampled[RANK_MAX_COUNTERS], occurred[RANK_MAX_COUNTERS];
};

static void counting_deinit(struct counting *counting)
{
    recipes_deinit(&counting->recipes);
}

/* Why no thread of the rank has it; or NULL. */
static struct error *find_problem(struct counting *counting, struct recipe recipe,
                                  const char **problem)
{
    *problem = !recipe.above ? NOT_ASKED : counting->timed ? NO_TIMELINE : NULL;
    const struct rank_event *sides[] = {recipe.below, recipe.above};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (sides[i] && (*sides[i]->problem || !sides[i]->terms.count))
            TRY(text_pool_intern(&counting->measures->texts,
                                 *sides[i]->problem ? sides[i]->problem : NOT_ASKED, problem));
    return NULL;
}

static void add_factors(struct slice *slice, size_t measure, struct recipe recipe)
{
    size_t measures = slice->readings.list.count;
    vector_for_each (term, &recipe.above->terms)
        slice->factors.items[term->counter * measures + measure].above += term->weight;
    if (recipe.below)
        vector_for_each (term, &recipe.below->terms)
            slice->factors.items[term->counter * measures + measure].below += term->weight;
}

static struct reading read_thread(const struct slice *slice, const struct slice_thread *thread,
                                  size_t index, struct measure *measure)
{
    struct reading reading = {.measured = 1, .accounted = 1};
    double cpu_s = seconds_of(ledger_cpu_ns(&thread->recorded->ledger)), late_s = 0, least = 2;
    bool starved = false, unattached = false;
    for (uint32_t counter = 0; counter < slice->rank.counters.count; counter++) {
        const struct rank_count *count = &thread->recorded->counts.items[counter];
        struct factor factor = slice_factors(slice, counter)[index];
        if (factor.above == 0 && factor.below == 0)
            continue;
        /* What a software counter missed is known for the rank, and so is not lost. */
        if (!slice->rank.counters.items[counter].missed)
            late_s = fmax(late_s, cpu_s - seconds_of(count->enabled_ns));
        if (!count->running_ns) {
            *(count->enabled_ns ? &starved : &unattached) = true;
            continue;
        }
        reading.above += factor.above * count_total(count);
        reading.below += factor.below * count_total(count);
        double running_s = seconds_of(count->running_ns);
        double enabled_s = fmax(seconds_of(count->enabled_ns), running_s);
        if (running_s / enabled_s < least) {
            least = running_s / enabled_s;
            reading.enabled_s = enabled_s;
            reading.running_s = running_s;
        }
    }
    if (!role_is_helper(thread->role)) {
        measure->cpu_s += cpu_s;
        measure->late_s += starved ? 0 : late_s;
        measure->starved_s += starved ? cpu_s : 0;
        measure->starved_threads += starved;
    }
    if (starved || unattached)
        return (struct reading){.accounted = !starved && late_s < BRIEF_SECONDS,
                                .problem = starved ? STARVED : UNATTACHED};
    reading.per_second = thread->wall_s > 0 ? reading.above / thread->wall_s : NAN;
    return reading;
}

static struct error *add_hits(struct counting *counting, const struct slice_thread *thread,
                              const struct code *code, const struct u32_vector *paths)
{
    const struct rank_thread *recorded = thread->recorded;
    struct hits *hits = &counting->slice->hits;
    double values[RANK_MAX_COUNTERS] = {0};
    vector_for_each (hit, &recorded->hits)
        values[hit->counter] += (double)hit->value;
    vector_for_each (hit, &recorded->hits) {
        double scale = count_total(&recorded->counts.items[hit->counter]) / values[hit->counter];
        if (!hit->value || !(scale > 0))
            continue;
        struct hit made = {.path = PATH_UNSAMPLED,
                           .counter = hit->counter,
                           .source = &thread->readings,
                           .count = scale * (double)hit->value,
                           .node = hit->node};
        if (hit->node != RANK_ROOT_NODE) {
            made.path =
                slice_shown_path(counting->slice, code, paths->items[hit->node], thread->role);
            made.variance = scale * scale * hit->squares;
            made.samples = (double)hit->samples;
            counting->sampled[hit->counter] = true;
        }
        TRY(hits_push(hits, made));
    }
    for (uint32_t counter = 0; counter < recorded->counts.count; counter++) {
        double total = count_total(&recorded->counts.items[counter]);
        counting->occurred[counter] |= total > 0;
        if (total > 0 && values[counter] == 0)
            TRY(hits_push(
                hits, (struct hit){PATH_UNSAMPLED, counter, &thread->readings, total, 0, 0, 0}));
    }
    return NULL;
}

static struct error *add_missed(struct counting *counting)
{
    struct slice *slice = counting->slice;
    for (uint32_t counter = 0; counter < slice->rank.counters.count; counter++) {
        double missed = (double)slice->rank.counters.items[counter].missed;
        if (missed == 0)
            continue;
        counting->occurred[counter] = true;
        TRY(hits_push(&slice->hits,
                      (struct hit){PATH_UNSAMPLED, counter, &slice->readings, missed, 0, 0, 0}));
        for (size_t i = 0; i < slice->readings.list.count; i++) {
            struct reading *reading = &slice->readings.list.items[i];
            if (reading->measured) {
                reading->above += missed * slice_factors(slice, counter)[i].above;
                reading->below += missed * slice_factors(slice, counter)[i].below;
            }
        }
    }
    return NULL;
}

static struct error *finish_rank(struct counting *counting)
{
    struct slice *slice = counting->slice;
    for (size_t i = 0; i < slice->readings.list.count; i++) {
        struct reading *reading = &slice->readings.list.items[i];
        if (!reading->measured)
            continue;
        bool sampled = false, occurred = false;
        for (uint32_t counter = 0; counter < slice->rank.counters.count; counter++) {
            if (slice_factors(slice, counter)[i].above != 0) {
                sampled |= counting->sampled[counter];
                occurred |= counting->occurred[counter];
            }
        }
        reading->placed = sampled || !occurred;
        reading->per_second = slice->wall_s > 0 ? reading->above / slice->wall_s : NAN;
        TRY(spans_add(&counting->measures->list.items[i].ranks, slice->number));
    }
    return NULL;
}

struct error *slice_count(struct slice *slice, struct measures *measures, const struct code *code,
                          const struct u32_vector *paths, const struct selection *selection)
{
    AUTO(counting)
    struct counting counting = {.slice = slice, .measures = measures, .timed = selection->timed};
    TRY(measures_add_rank(measures, &slice->rank, &counting.recipes));
    size_t count = measures->list.count;
    measures->ranks += slice->thread_count > 0;
    if (!count) {
        slice->readings.threads = slice->thread_count;
        return NULL;
    }

    TRY(reading_list_resize(&slice->readings.list, count));
    TRY(factors_resize(&slice->factors, count * slice->rank.counters.count));
    const char *problems[MOST_MEASURES];
    for (size_t i = 0; i < count; i++) {
        TRY(find_problem(&counting, counting.recipes.items[i], &problems[i]));
        if (!problems[i])
            add_factors(slice, i, counting.recipes.items[i]);
    }
    vector_for_each (thread, &slice->threads) {
        thread->readings.threads = 1;
        TRY(reading_list_resize(&thread->readings.list, count));
        for (size_t i = 0; i < count; i++)
            thread->readings.list.items[i] =
                problems[i] ? (struct reading){.problem = problems[i]}
                            : read_thread(slice, thread, i, &measures->list.items[i]);
        if (role_is_helper(thread->role))
            continue;
        TRY(readings_add(&slice->readings, &thread->readings));
        if (!selection->timed)
            TRY(add_hits(&counting, thread, code, paths));
    }
    if (!selection->timed && !selection->threads.count)
        TRY(add_missed(&counting));
    return finish_rank(&counting);
}
