#include "profile/slice.h"

#include <math.h>

#include "base/scope.h"

struct sharing {
    struct slice *slice;
    struct code *code;
    const struct u32_vector *paths;
    struct slice_thread thread;
    uint64_t last_stratum;
};

/* Where a state's time goes if no stack says more. */
static const struct {
    uint32_t path;
    enum part part;
} plain[RANK_STATE_COUNT] = {
    [RANK_USER] = {PATH_UNSAMPLED, PART_COMPUTE},
    [RANK_KERNEL] = {PATH_KERNEL, PART_KERNEL},
    [RANK_BLOCKED] = {PATH_BLOCKED, PART_BLOCKED},
    [RANK_RUNQUEUE] = {PATH_RUNQUEUE, PART_RUNQUEUE},
    [RANK_UNSAMPLED] = {PATH_UNSAMPLED, PART_COMPUTE},
};

uint32_t state_pathless(int state)
{
    return plain[state].path;
}

void slice_deinit(struct slice *slice)
{
    rank_deinit(&slice->rank);
    vector_for_each (thread, &slice->threads)
        readings_deinit(&thread->readings);
    slice_threads_deinit(&slice->threads);
    u32_vector_deinit(&slice->paths);
    u32_vector_deinit(&slice->in_region);
    vector_for_each (thread, &slice->whole_threads)
        rank_thread_deinit(thread);
    rank_threads_deinit(&slice->whole_threads);
    cast_deinit(&slice->cast);
    vector_for_each (list, &slice->tagged)
        tagged_list_deinit(list);
    tagged_lists_deinit(&slice->tagged);
    crew_list_deinit(&slice->crews);
    costs_deinit(&slice->costs);
    readings_deinit(&slice->readings);
    hits_deinit(&slice->hits);
    factors_deinit(&slice->factors);
    *slice = (struct slice){0};
}

double parts_sum(const double parts[PART_COUNT])
{
    double sum = 0;
    for (int part = 0; part < PART_COUNT; part++)
        sum += parts[part];
    return sum;
}

double parts_take(double parts[PART_COUNT], double wanted)
{
    double all = parts_sum(parts), got = fmin(fmax(wanted, 0), all);
    for (int part = 0; part < PART_COUNT && all > 0; part++)
        parts[part] *= 1 - got / all;
    return got;
}

void thread_ledger_at(const struct rank_thread *thread, double time, size_t *passed,
                      double seconds[RANK_STATE_COUNT])
{
    const struct rank_mark *marks = thread->marks.items;
    while (*passed < thread->marks.count && seconds_of(marks[*passed].time_ns) <= time)
        ++*passed;
    struct rank_mark start = {thread->start_ns, {{0}}}, end = {thread->end_ns, thread->ledger};
    const struct rank_mark *before = *passed ? &marks[*passed - 1] : &start;
    const struct rank_mark *after = *passed < thread->marks.count ? &marks[*passed] : &end;
    if (time >= seconds_of(end.time_ns))
        before = after = &end;
    else if (time <= seconds_of(start.time_ns))
        before = after = &start;
    double from = seconds_of(before->time_ns), length = seconds_of(after->time_ns) - from;
    double way = length > 0 ? (time - from) / length : 0;
    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        double low = seconds_of(before->ledger.ns[state]);
        seconds[state] = low + (seconds_of(after->ledger.ns[state]) - low) * way;
    }
}

static void ledger_within(const struct rank_thread *thread, struct window window,
                          double seconds[RANK_STATE_COUNT])
{
    double all = 0, gained = 0, low[RANK_STATE_COUNT], high[RANK_STATE_COUNT];
    size_t passed = 0;
    thread_ledger_at(thread, window.from, &passed, low);
    thread_ledger_at(thread, window.to, &passed, high);
    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        double change = high[state] - low[state];
        all += change;
        gained += seconds[state] = fmax(change, 0);
    }
    /* An entry that fell back must not leave the others adding up to more than the window. */
    for (int state = 0; state < RANK_STATE_COUNT && gained > all; state++)
        seconds[state] *= all > 0 ? all / gained : 0;
}

static struct error *moments_within(const struct rank_thread *thread, struct window window,
                                    struct tagged_list *weights)
{
    vector_for_each (moment, &thread->moments) {
        double time = (double)moment->time_ms / 1e3;
        struct rank_weight weight = {moment->node, moment->metric, 1,
                                     moment->value_us * MICROSECOND};
        if (window.from <= time && time < window.to)
            TRY(tagged_list_push(weights, (struct tagged){.weight = weight}));
    }
    return NULL;
}

/* A runtime's stacks do not say what it waits for, but the probe does. Where a stack shows the
 * program at work, the probe's clock was off by a moment. */
static struct error *name_wait(struct sharing *sharing, struct cost *cost)
{
    struct code *code = sharing->code;
    if (!cost->tag || cost->tag->state != OPENMP_WAIT)
        return NULL;
    if (code_in_runtime(code, cost->path))
        cost->path = code_caller(code, cost->path);
    else if (code_place(code, cost->path)->function != PATH_UNKNOWN && cost->timer)
        return NULL;
    bool lock = construct_is_lock(&sharing->slice->rank, cost->tag->construct);
    return code_extend(code, lock ? PATH_LOCK : PATH_BARRIER, &cost->path);
}

void slice_place_cost(const struct slice *slice, const struct code *code, enum role role, int state,
                      struct cost *cost)
{
    const struct path_traits *traits = code_traits(code, cost->path);
    bool in_mpi = code_call_of(code, cost->path);
    cost->part = cost->plain_part = plain[state].part;
    if (slice->sampled && (in_mpi || traits->in_openmp))
        cost->part = in_mpi ? PART_MPI : PART_OPENMP;
    cost->uncounted = cost->part == PART_MPI && !slice->counted;
    if (slice->io_timed && slice_path_is_io(slice, code, cost->path))
        cost->part = PART_IO;
    cost->path = cost->path == PATH_ROOT ? plain[state].path
                                         : slice_shown_path(slice, code, cost->path, role);
}

static struct error *add_cost(struct sharing *sharing, int state, struct cost cost)
{
    if (cost.seconds <= 0)
        return NULL;
    TRY(name_wait(sharing, &cost));
    slice_place_cost(sharing->slice, sharing->code, sharing->thread.role, state, &cost);
    cost.thread = (uint32_t)sharing->slice->threads.count;

    sharing->thread.parts[cost.part] += cost.seconds;
    sharing->thread.thread_s += cost.seconds;
    if (role_is_helper(sharing->thread.role))
        return NULL;
    sharing->slice->parts[cost.part] += cost.seconds;
    sharing->slice->thread_s += cost.seconds;
    return costs_push(&sharing->slice->costs, cost);
}

static void count_samples(struct sharing *sharing, const struct rank_weight *weight)
{
    struct slice *slice = sharing->slice;
    if (weight->metric == RANK_BLOCKED) {
        slice->looks += weight->samples;
        return;
    }
    slice->samples += weight->samples;
    if (weight->node == RANK_ROOT_NODE)
        return;
    slice->samples_with_path += weight->samples;
    if (!code_traits(sharing->code, sharing->paths->items[weight->node])->cut)
        slice->complete_samples += weight->samples;
}

static struct error *share_out(struct sharing *sharing, const struct tagged_list *weights,
                               int state, double seconds)
{
    struct stratum stratum = {.id = ++sharing->last_stratum, .seconds = seconds};
    double value = 0;
    for (size_t i = 0; state < RANK_METRIC_COUNT && i < weights->count; i++) {
        const struct tagged *tagged = &weights->items[i];
        const struct rank_weight *weight = &tagged->weight;
        if (weight->metric == (uint32_t)state) {
            value += (double)weight->value;
            stratum.samples += (double)weight->samples;
            if (!role_is_helper(sharing->thread.role))
                count_samples(sharing, weight);
        }
    }
    if (value <= 0)
        return add_cost(sharing, state,
                        (struct cost){.seconds = seconds, .stratum = {.id = stratum.id}});
    vector_for_each (tagged, weights) {
        const struct rank_weight *weight = &tagged->weight;
        if (weight->metric == (uint32_t)state)
            TRY(add_cost(sharing, state,
                         (struct cost){.path = sharing->paths->items[weight->node],
                                       .node = weight->node,
                                       .timer = state != RANK_BLOCKED,
                                       .tag = sharing->slice->openmp_timed ? tagged->tag : NULL,
                                       .seconds = seconds * (double)weight->value / value,
                                       .stratum = stratum}));
    }
    return NULL;
}

static double overlap(struct window window, double from, double to)
{
    return fmin(window.to, to) - fmax(window.from, from);
}

static struct error *add_thread(struct sharing *sharing, struct window window)
{
    struct slice_thread *thread = &sharing->thread;
    const struct rank_thread *recorded = thread->recorded;
    double start = seconds_of(recorded->start_ns), end = seconds_of(recorded->end_ns);
    bool whole = window.from <= start && end <= window.to;
    thread->wall_s = overlap(window, start, end);
    if (!whole && thread->wall_s <= 0)
        return NULL;

    /* The weights hold every sample, and the timeline only some. */
    AUTO(tagged_list) struct tagged_list moments = {0};
    const struct tagged_list *weights =
        whole ? &sharing->slice->tagged.items[thread->number] : &moments;
    double seconds[RANK_STATE_COUNT];
    if (whole) {
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            seconds[state] = seconds_of(recorded->ledger.ns[state]);
    } else {
        TRY(moments_within(recorded, window, &moments));
        ledger_within(recorded, window, seconds);
    }
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        TRY(share_out(sharing, weights, state, seconds[state]));
    if (slice_is_partial(sharing->slice) && (thread->wall_s = thread->thread_s) <= 0)
        return NULL;

    if (role_is_helper(thread->role))
        sharing->slice->helper_cpu_s +=
            seconds[RANK_USER] + seconds[RANK_KERNEL] + seconds[RANK_UNSAMPLED];
    else
        sharing->slice->thread_count++;
    return slice_threads_push(&sharing->slice->threads, *thread);
}

static double longest_thread_s(const struct slice *slice)
{
    double longest = 0;
    vector_for_each (thread, &slice->threads)
        longest = fmax(longest, thread->wall_s);
    return longest;
}

double slice_peak_rss(const struct slice *slice, struct window window)
{
    double peak = NAN, from = slice->offset_s;
    vector_for_each (point, &slice->rank.memory) {
        double to = slice->offset_s + (double)point->time_ms / 1e3;
        if (to > window.from && from < window.to)
            peak = fmax(peak, (double)point->rss_bytes);
        from = to;
    }
    return peak;
}

struct error *slice_fill(struct slice *slice, struct code *code, struct measures *measures,
                         const struct selection *selection)
{
    const struct rank_info *info = &slice->rank.info;
    struct window window = {0, INFINITY};
    slice->number = (uint32_t)info->rank;
    slice->sampled = info->period_ns != 0;
    slice->counted = slice->rank.mpi.probe == RANK_PROBE_COUNTED && !selection->timed;
    slice->openmp_timed = slice->rank.openmp.probe == RANK_OPENMP_OBSERVED && !selection->timed;
    slice->unfold_mpi = selection->unfold_mpi;
    slice->max_rss_bytes = info->max_rss_bytes ? (double)info->max_rss_bytes : NAN;
    if (selection->timed) {
        window.from = selection->window.from - slice->offset_s;
        window.to = selection->window.to - slice->offset_s;
        slice->max_rss_bytes = slice_peak_rss(slice, selection->window);
    }
    if (selection->threads.count)
        slice->max_rss_bytes = NAN;
    slice->wall_s = fmax(overlap(window, 0, seconds_of(info->wall_ns)), 0);

    const struct u32_vector *paths = &slice->paths;
    if (!slice->cast.count)
        TRY(cast_assign(&slice->cast, &slice->rank, code, paths));
    slice->covered_s = seconds_of(subtract_or_zero(info->wall_ns, slice->rank.pauses.ns));
    slice->uncovered_cpu_s = seconds_of(slice->rank.pauses.cpu_ns);
    if ((slice->region = selection->region))
        TRY(slice_narrow(slice));
    TRY(tagged_lists_resize(&slice->tagged, slice->cast.count));
    for (size_t i = 0; i < slice->cast.count; i++)
        TRY(tagged_list_fill(&slice->tagged.items[i], slice->cast.items[i].thread, code, paths));
    if (slice->openmp_timed)
        TRY(crews_gather(slice, code));
    struct sharing sharing = {
        .slice = slice, .code = code, .paths = paths, .last_stratum = info->rank << 32};
    for (uint32_t number = 0; number < slice->cast.count; number++) {
        struct cast_member member = slice->cast.items[number];
        sharing.thread =
            (struct slice_thread){.recorded = member.thread, .number = number, .role = member.role};
        if (spans_admit(&selection->threads, number))
            TRY(add_thread(&sharing, window));
    }
    if (slice_is_partial(slice))
        slice->wall_s = selection->timed ? longest_thread_s(slice) : slice->covered_s;
    if (slice->counted)
        TRY(slice_time_mpi(slice, code));
    TRY(slice_time_openmp(slice, code));
    TRY(slice_time_io(slice, code, selection));
    return measures ? slice_count(slice, measures, code, paths, selection) : NULL;
}
