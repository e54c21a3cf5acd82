/*
 * Walks back from the end. Where a strand had been waiting, the walk goes on in the one that it
 * waited for. Calls count by the clock; work does too, and is shared out by its samples.
 */
#include "analysis/exact/critical_path.h"

#include <math.h>

#include "base/scope.h"

struct sampled_key {
    uint32_t strand, place;
};

DEFINE_MAP(sampled_places, struct sampled_key, struct sampled);

/* One strand's work. */
struct effort {
    double clock_s;
    struct sampled seen;
    double scale; /* of its samples */
};

DEFINE_VECTOR(efforts, struct effort);

/* Gathers either the path, or all the selected time. */
struct walker {
    struct critical_path *path;
    const struct course *course;
    const struct code *code;
    bool on_path;
    struct efforts efforts; /* by strand */
    struct sampled_places samples;
};

static void walker_deinit(struct walker *walker)
{
    efforts_deinit(&walker->efforts);
    sampled_places_deinit(&walker->samples);
}

void critical_path_deinit(struct critical_path *path)
{
    vector_for_each (stage, &path->stages) {
        seconds_by_rank_deinit(&stage->value.strands);
        seconds_by_rank_deinit(&stage->value.places);
    }
    stages_deinit(&path->stages);
}

static struct error *charge(struct walker *walker, struct stage_key key, struct sampled_key where,
                            struct sampled time)
{
    struct stages_entry *entry;
    if (time.seconds == 0)
        return NULL;
    TRY(stages_insert(&walker->path->stages, key, &entry));
    struct stage *stage = &entry->value;
    if (!walker->on_path) {
        stage->all_s += time.seconds;
        return NULL;
    }
    stage->path_s += time.seconds;
    stage->variance += time.variance;
    TRY(seconds_by_rank_add(&stage->strands, where.strand, time.seconds));
    return seconds_by_rank_add(&stage->places, where.place, time.seconds);
}

static struct error *charge_station(struct walker *walker, uint32_t strand, uint32_t station,
                                    double seconds)
{
    return charge(walker, (struct stage_key){.station = station},
                  (struct sampled_key){.strand = strand}, (struct sampled){seconds, 0});
}

static struct error *add_samples(struct walker *walker, uint32_t index, uint64_t from, uint64_t to)
{
    const struct traced_samples *work = &walker->course->strands.items[index].work;
    for (size_t i = samples_after(work, from); i < work->count && work->items[i].time <= to; i++) {
        const struct traced_sample *sample = &work->items[i];
        const struct path_traits *traits = code_traits(walker->code, sample->node);
        const uint32_t path = traits->user_path != PATH_ROOT ? traits->user_path
                              : sample->node != PATH_ROOT    ? traits->folded
                                                             : PATH_UNSAMPLED;
        const struct sampled time = {sample_seconds(sample), pow(sample_seconds(sample), 2)};
        struct sampled_places_entry *entry;
        TRY(sampled_places_insert(
            &walker->samples,
            (struct sampled_key){index, walker->code->paths.items[path].key.place}, &entry));
        sampled_add(&entry->value, time);
        sampled_add(&walker->efforts.items[index].seen, time);
    }
    return NULL;
}

static struct error *add_leg(struct walker *walker, uint32_t index, uint64_t from, uint64_t to)
{
    const struct course *course = walker->course;
    const struct strand *strand = &course->strands.items[index];
    const struct traced_calls *calls = &strand->thread->events.calls;
    const struct stalls *stalls = &strand->stalls;
    uint64_t work = subtract_or_zero(to, from);
    if (!strand->is_selected)
        return charge_station(walker, index, STAGE_UNSELECTED, seconds_of(work));
    for (size_t i = calls_after(calls, from); i < calls->count && calls->items[i].entered < to;
         i++) {
        const struct traced_call *call = &calls->items[i];
        const uint64_t time = time_shared(call->entered, call->left, from, to);
        TRY(charge_station(walker, index, course->site_stations.items[call->site],
                           seconds_of(time)));
        work = subtract_or_zero(work, time);
    }
    for (size_t i = stalls_after(stalls, from); i < stalls->count && stalls->items[i].from < to;
         i++) {
        const struct stall *stall = &stalls->items[i];
        const uint64_t time = time_shared(stall->from, stall->to, from, to);
        if (wait_is_mpi(stall->kind)) {
            if (!walker->on_path)
                TRY(charge_station(walker, index, stall->station, -seconds_of(time)));
            continue;
        }
        work = subtract_or_zero(work, time);
        if (walker->on_path || stall->late == TRACE_NONE)
            TRY(charge_station(walker, index, stall->station, seconds_of(time)));
    }
    walker->efforts.items[index].clock_s += seconds_of(work);
    return add_samples(walker, index, from, to);
}

static struct error *charge_stand_in(struct walker *walker, uint32_t strand, uint32_t stand_in,
                                     double seconds)
{
    return charge(walker, (struct stage_key){.function = stand_in},
                  (struct sampled_key){strand, stand_in}, (struct sampled){seconds, 0});
}

static struct error *share_out_work(struct walker *walker)
{
    for (uint32_t i = 0; i < walker->efforts.count; i++) {
        struct effort *effort = &walker->efforts.items[i];
        const struct unseen all = walker->course->strands.items[i].unseen;
        const double gap_s = fmin(effort->clock_s - effort->seen.seconds, unseen_sum(all));
        struct unseen gap = {0};
        if (gap_s > 0)
            unseen_add(&gap, all, gap_s / unseen_sum(all));
        if (effort->seen.seconds > 0)
            effort->scale = (effort->clock_s - unseen_sum(gap)) / effort->seen.seconds;
        else
            gap.other_s += effort->clock_s - unseen_sum(gap);
        TRY(charge_stand_in(walker, i, PATH_RUNQUEUE, gap.no_cpu_s));
        TRY(charge_stand_in(walker, i, PATH_KERNEL, gap.kernel_s));
        TRY(charge_stand_in(walker, i, PATH_UNSAMPLED, gap.other_s));
    }
    vector_for_each (entry, &walker->samples) {
        const double scale = walker->efforts.items[entry->key.strand].scale;
        const uint32_t function = walker->code->places.items[entry->key.place].key.function;
        TRY(charge(
            walker, (struct stage_key){.function = function}, entry->key,
            (struct sampled){scale * entry->value.seconds, scale * scale * entry->value.variance}));
    }
    return NULL;
}

static uint32_t main_strand(const struct strand *of)
{
    for (uint32_t i = 0; i < of->rank->threads.count; i++)
        if (of->rank->threads.items[i].role == ROLE_MAIN)
            return of->first + i;
    return of->first;
}

/* The last stall for another strand to have begun before `time`, or NULL. */
static const struct stall *stall_before(const struct strand *strand, uint64_t time)
{
    for (size_t i = MIN(stalls_after(&strand->stalls, time) + 1, strand->stalls.count); i-- > 0;)
        if (strand->stalls.items[i].from < time && strand->stalls.items[i].late != TRACE_NONE)
            return &strand->stalls.items[i];
    return NULL;
}

static struct error *walk_back(struct walker *walker, uint32_t index, uint64_t time)
{
    const struct course *course = walker->course;
    /* Strands can seem to wait for each other in a ring, where the clocks are a little out. */
    for (size_t hops = 0; time > course->from;) {
        const struct strand *strand = &course->strands.items[index];
        const struct stall *stall = stall_before(strand, time);
        const bool is_ring = stall && stall->to >= time && hops > course->strands.count;
        const uint64_t start = is_ring ? stall->from : stall ? stall->to : strand->thread->began;
        const uint64_t from = MAX(MIN(start, time), course->from);
        TRY(add_leg(walker, index, from, time));
        hops = from < time ? 0 : hops + 1;
        time = from;
        if (stall)
            index = is_ring ? index : stall->late;
        else if (index != main_strand(strand) && hops <= course->strands.count)
            index = main_strand(strand);
        else
            return charge_station(walker, index, STAGE_UNSTARTED, seconds_of(time - course->from));
    }
    return NULL;
}

static bool takes_part(const struct strand *strand)
{
    const struct traced_thread *events = &strand->thread->events;
    return strand->thread->role == ROLE_MAIN || events->calls.count || events->regions.count;
}

static struct error *add_path(struct walker *walker)
{
    const struct course *course = walker->course;
    uint64_t end = course->from;
    uint32_t last = 0;
    for (uint32_t i = 0; i < course->strands.count; i++) {
        const struct trace_thread *thread = course->strands.items[i].thread;
        if (thread->role == ROLE_MAIN && thread->ended > end) {
            end = thread->ended;
            last = i;
        }
    }
    end = MAX(MIN(end, course->to), course->from);
    walker->path->length_s = seconds_of(end - course->from);
    return walk_back(walker, last, end);
}

static struct error *add_all(struct walker *walker)
{
    const struct course *course = walker->course;
    const struct trace_rank *counted = NULL;
    for (uint32_t i = 0; i < course->strands.count; i++) {
        const struct strand *strand = &course->strands.items[i];
        if (!strand->is_selected || !takes_part(strand))
            continue;
        walker->path->threads++;
        walker->path->ranks += strand->rank != counted;
        counted = strand->rank;
        TRY(add_leg(walker, i, MAX(strand->thread->began, course->from),
                    MIN(strand->thread->ended, course->to)));
    }
    return NULL;
}

struct error *critical_path_find(struct critical_path *path, const struct course *course,
                                 const struct code *code)
{
    for (int on_path = 0; on_path < 2; on_path++) {
        AUTO(walker)
        struct walker walker = {.path = path, .course = course, .code = code, .on_path = on_path};
        TRY(efforts_resize(&walker.efforts, course->strands.count));
        TRY(on_path ? add_path(&walker) : add_all(&walker));
        TRY(share_out_work(&walker));
    }
    return NULL;
}
