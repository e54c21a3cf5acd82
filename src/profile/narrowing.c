/*
 * Cuts a rank down to one named region, so that the rest of the report need not know of it.
 *
 * The probe's clock says how long a thread was in the region, and its samples what it did there.
 * An OpenMP worker is in it for as long as its opener is, once there are workers.
 */
#include <math.h>

#include "base/scope.h"
#include "format/ledger_part.h"
#include "profile/regions.h"

#define LEAST_LIFE_OF_CREW 0.9 /* of the longest-lived worker's */
#define UNSAMPLED_EVENT "it was counted but not sampled, so --region cannot be applied to it"

/* One thread's time in the region, by its own calls. */
struct stay {
    double ns, prelude_ns;
    bool has_calls;
};

/* What a process's workers go by. */
struct host {
    double ns;
    uint64_t longest_life_ns;
    unsigned openers;
};

DEFINE_VECTOR(stays, struct stay);
DEFINE_MAP(hosts, uint64_t, struct host);

static struct error *select_contexts(struct slice *slice, struct stays *stays)
{
    const struct rank_regions *regions = &slice->rank.regions;
    AUTO(u32_vector) struct u32_vector is_named = {0};
    TRY(u32_vector_resize(&is_named, regions->list.count));
    TRY(u32_vector_resize(&slice->in_region, regions->contexts.count));
    TRY(stays_resize(stays, slice->rank.threads.count));
    for (size_t i = 0; i < is_named.count; i++)
        is_named.items[i] = region_is_named(regions->list.items[i].name, slice->region);
    uint32_t *selected = slice->in_region.items;
    for (size_t i = 1; i < regions->contexts.count; i++) {
        const struct rank_context context = regions->contexts.items[i];
        selected[i] = selected[context.parent] || is_named.items[context.region];
    }
    vector_for_each (total, &regions->totals) {
        if (total->thread == RANK_NO_THREAD || !selected[total->context])
            continue;
        struct stay *stay = &stays->items[total->thread];
        stay->ns += (double)total->ns;
        stay->prelude_ns += (double)total->prelude_ns;
        stay->has_calls |= is_named.items[regions->contexts.items[total->context].region];
    }
    return NULL;
}

static uint64_t life_ns(const struct rank_thread *thread)
{
    return subtract_or_zero(thread->end_ns, thread->start_ns);
}

static struct error *find_hosts(const struct rank *rank, const struct stays *stays,
                                struct hosts *hosts)
{
    for (size_t i = 0; i < rank->threads.count; i++) {
        const struct rank_thread *thread = &rank->threads.items[i];
        struct hosts_entry *entry;
        TRY(hosts_insert(hosts, thread->pid, &entry));
        struct host *host = &entry->value;
        if (thread->openmp.is_worker) {
            host->longest_life_ns = MAX(host->longest_life_ns, life_ns(thread));
        } else if (thread->openmp.totals.count) {
            host->openers++;
            host->ns = fmax(stays->items[i].ns - stays->items[i].prelude_ns, 0);
        }
    }
    return NULL;
}

/* NAN where no clock tells. */
static double time_within(const struct rank_thread *thread, struct stay stay, struct host host,
                          uint64_t traits)
{
    if (!thread->openmp.is_worker)
        return stay.ns;
    if (traits & REGION_IN_TEAM)
        return stay.has_calls && !(traits & REGION_OUTSIDE_TEAMS) ? stay.ns : NAN;
    const bool stays_on =
        (double)life_ns(thread) >= LEAST_LIFE_OF_CREW * (double)host.longest_life_ns;
    return host.openers == 1 && stays_on ? host.ns : NAN;
}

#define KEEP_SELECTED(slice, list)                                                                 \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        vector_for_each (row, list)                                                                \
            if (slice_selects_node(slice, row->node))                                              \
                (list)->items[kept++] = *row;                                                      \
        (list)->count = kept;                                                                      \
    } while (0)

static void witness(const struct slice *slice, struct ledger_witness *seen, uint32_t node,
                    uint64_t samples, uint64_t value)
{
    if (node == RANK_ROOT_NODE)
        return;
    seen->samples += (double)samples;
    seen->all += (double)value;
    seen->within += slice_selects_node(slice, node) ? (double)value : 0;
}

/* How much each state grew within the region, up to the mark that follows `before`. */
static void guess_growth(const struct slice *slice, const struct rank_thread *thread, size_t mark,
                         size_t *moment, struct rank_ledger *before, double *part)
{
    const bool is_end = mark == thread->marks.count;
    const struct rank_ledger *after = is_end ? &thread->ledger : &thread->marks.items[mark].ledger;
    struct ledger_witness seen[RANK_METRIC_COUNT] = {0};
    for (; *moment < thread->moments.count; ++*moment) {
        const struct rank_moment *next = &thread->moments.items[*moment];
        if (!is_end && next->time_ms >= thread->marks.items[mark].time_ns / MILLISECOND)
            break;
        witness(slice, &seen[next->metric], next->node, 1, next->value_us);
    }
    double grown[RANK_STATE_COUNT];
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        grown[state] = (double)subtract_or_zero(after->ns[state], before->ns[state]);
    ledger_part(grown, seen, NAN, part);
    *before = *after;
}

/* The moments say when the region's time passed, and `part` how much of it there is. */
static void narrow_marks(const struct slice *slice, struct rank_thread *thread, const double *part)
{
    double sums[RANK_STATE_COUNT] = {0}, grown[RANK_STATE_COUNT], all = 0;
    struct rank_ledger before = {{0}};
    size_t moment = 0;
    for (size_t i = 0; i <= thread->marks.count; i++) {
        guess_growth(slice, thread, i, &moment, &before, grown);
        for (int state = 0; state < RANK_STATE_COUNT; state++) {
            sums[state] += grown[state];
            all += grown[state];
            if (i < thread->marks.count)
                thread->marks.items[i].ledger.ns[state] = (uint64_t)fmin(sums[state], 0x1p62);
        }
    }
    vector_for_each (mark, &thread->marks) {
        double so_far = 0;
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            so_far += (double)mark->ledger.ns[state];
        const double age = (double)subtract_or_zero(mark->time_ns, thread->start_ns);
        for (int state = 0; state < RANK_STATE_COUNT; state++) {
            const double way = sums[state] > 0 ? (double)mark->ledger.ns[state] / sums[state]
                               : all > 0       ? so_far / all
                                               : age / (double)MAX(life_ns(thread), 1);
            mark->ledger.ns[state] = (uint64_t)(part[state] * fmin(way, 1));
        }
    }
}

static uint64_t part_of(uint64_t whole, double share)
{
    return (uint64_t)fmin(ceil((double)whole * share), 0x1p62);
}

static void narrow_counts(const struct slice *slice, struct rank_thread *thread, double cpu_share)
{
    struct ledger_witness seen[RANK_MAX_COUNTERS] = {0};
    vector_for_each (hit, &thread->hits)
        witness(slice, &seen[hit->counter], hit->node, hit->samples, hit->value);
    for (size_t i = 0; i < thread->counts.count; i++) {
        struct rank_count *count = &thread->counts.items[i];
        const double time_share = fmax(cpu_share, 1e-6); /* 0 would mean that it never ran */
        *count = (struct rank_count){
            part_of(count->value, seen[i].all > 0 ? seen[i].within / seen[i].all : cpu_share),
            part_of(count->enabled_ns, time_share), part_of(count->running_ns, time_share)};
    }
    KEEP_SELECTED(slice, &thread->hits);
}

static void narrow_thread(struct slice *slice, struct rank_thread *thread, double total)
{
    struct ledger_witness seen[RANK_METRIC_COUNT] = {0};
    double whole[RANK_STATE_COUNT], part[RANK_STATE_COUNT];
    const double cpu_ns = (double)ledger_cpu_ns(&thread->ledger);
    vector_for_each (weight, &thread->weights)
        witness(slice, &seen[weight->metric], weight->node, weight->samples, weight->value);
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        whole[state] = fmin((double)thread->ledger.ns[state], 0x1p62);
    ledger_part(whole, seen, total, part);
    narrow_marks(slice, thread, part);
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        thread->ledger.ns[state] = (uint64_t)part[state];
    const double cpu_left_ns = (double)ledger_cpu_ns(&thread->ledger);
    const double cpu_share = cpu_ns > 0 ? cpu_left_ns / cpu_ns : 0;
    slice->uncovered_cpu_s += (cpu_ns - cpu_left_ns) / (double)SECOND;
    thread->timeslices = part_of(thread->timeslices, cpu_share);
    narrow_counts(slice, thread, cpu_share);
    KEEP_SELECTED(slice, &thread->weights);
    KEEP_SELECTED(slice, &thread->moments);
    KEEP_SELECTED(slice, &thread->openmp.tags);
}

static struct error *refuse_unsampled_events(struct rank *rank)
{
    bool occurred[RANK_MAX_COUNTERS] = {0}, was_sampled[RANK_MAX_COUNTERS] = {0};
    vector_for_each (thread, &rank->threads) {
        vector_for_each (hit, &thread->hits)
            was_sampled[hit->counter] |= hit->node != RANK_ROOT_NODE;
        for (size_t i = 0; i < thread->counts.count; i++)
            occurred[i] |= thread->counts.items[i].value > 0;
    }
    vector_for_each (event, &rank->events)
        vector_for_each (term, &event->terms)
            if (!*event->problem && occurred[term->counter] && !was_sampled[term->counter])
                TRY(text_set(&event->problem, UNSAMPLED_EVENT));
    vector_for_each (counter, &rank->counters)
        counter->missed = 0;
    return NULL;
}

static struct error *keep_whole_threads(struct slice *slice)
{
    TRY(rank_threads_resize(&slice->whole_threads, slice->rank.threads.count));
    for (size_t i = 0; i < slice->whole_threads.count; i++) {
        const struct rank_thread *thread = &slice->rank.threads.items[i];
        struct rank_thread *copy = &slice->whole_threads.items[i];
        copy->ledger = thread->ledger;
        vector_for_each (weight, &thread->weights)
            TRY(rank_weights_push(&copy->weights, *weight));
        vector_for_each (calls, &thread->mpi.calls)
            TRY(rank_call_list_push(&copy->mpi.calls, *calls));
    }
    return NULL;
}

/* Sizes, peers and memory know nothing of regions. */
static struct error *narrow_totals(struct slice *slice)
{
    struct rank *rank = &slice->rank;
    rank->memory.count = rank->openmp.others.count = 0;
    vector_for_each (thread, &rank->threads) {
        thread->mpi.calls.count = thread->mpi.sizes.count = thread->mpi.peers.count = 0;
        if (!slice_selects_node(slice, thread->mpi.position.node))
            thread->mpi.position.whereabouts = RANK_BEFORE_MPI;
        thread->openmp.totals.count = 0;
    }
    vector_for_each (row, &rank->regions.calls)
        if (slice->in_region.items[row->context] && row->thread != RANK_NO_THREAD)
            TRY(rank_call_list_push(&rank->threads.items[row->thread].mpi.calls, row->calls));
    vector_for_each (row, &rank->regions.openmp)
        if (slice->in_region.items[row->context])
            TRY(rank_openmp_totals_push(row->thread == RANK_NO_THREAD
                                            ? &rank->openmp.others
                                            : &rank->threads.items[row->thread].openmp.totals,
                                        row->total));
    rank_openmp_totals_merge(&rank->openmp.others);
    vector_for_each (thread, &rank->threads) {
        rank_thread_mpi_merge(&thread->mpi);
        rank_openmp_totals_merge(&thread->openmp.totals);
    }
    return NULL;
}

struct error *slice_narrow(struct slice *slice)
{
    struct rank *rank = &slice->rank;
    const uint64_t traits = slice_region_traits(slice), overflows = rank->regions.overflows;
    AUTO(stays) struct stays stays = {0};
    AUTO(hosts) struct hosts hosts = {0};
    AUTO(region_turns) struct region_turns turns = {0};
    TRY(select_contexts(slice, &stays));
    TRY(find_hosts(rank, &stays, &hosts));
    TRY(refuse_unsampled_events(rank));
    if (rank->meetings.beats_per_ks)
        TRY(keep_whole_threads(slice));
    for (size_t i = 0; i < rank->threads.count; i++) {
        struct rank_thread *thread = &rank->threads.items[i];
        const struct hosts_entry *host = hosts_find(&hosts, thread->pid);
        if (host)
            narrow_thread(slice, thread, time_within(thread, stays.items[i], host->value, traits));
        TRY(region_turns_add(&turns, rank, i, stays.items[i].ns / (double)SECOND));
    }
    slice->covered_s = region_turns_elapsed(&turns);
    slice->max_rss_bytes = NAN;
    slice->counted &= !(overflows & REGIONS_TOO_MANY_SITES);
    slice->openmp_timed &= !(traits & REGION_IN_TEAM) &&
                           !(overflows & (REGIONS_TOO_MANY_SITES | REGIONS_TOO_MANY_CONSTRUCTS));
    return narrow_totals(slice);
}
