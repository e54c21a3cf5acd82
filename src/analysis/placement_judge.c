/*
 * The kernel says how long a thread waited for a CPU, but not for whom. The job's own threads can
 * have kept it from its k CPUs only while k of them ran at once. The rest was somebody else.
 */
#include <math.h>

#include "analysis/placement.h"
#include "base/scope.h"

/* A thread is a victim if it lost both of these. */
#define NOTABLE_LOSS 0.1 /* of its rank's run */
#define NOTABLE_SECONDS 0.05
/* Of what was lost to others, so much must show as their time on those CPUs. */
#define LEAST_BORNE_OUT 0.5

DEFINE_MAP(cpu_sets, const char *, struct spans);
DEFINE_MAP(seconds_by_cpus, const char *, double);
DEFINE_VECTOR(durations, double);

struct judge {
    struct placement *placement;
    struct cpu_sets sets;
    struct durations rivals;   /* the CPU time of each seat that can use the CPUs in question */
    struct u32_vector counted; /* by rank: the last `round` that counted it */
    uint32_t round;

    /* Of the host in hand. */
    const struct seat *first, *end;
    uint32_t busy_threads;
    struct seconds_by_cpus strangers;
};

static void judge_deinit(struct judge *judge)
{
    vector_for_each (set, &judge->sets)
        spans_deinit(&set->value);
    cpu_sets_deinit(&judge->sets);
    durations_deinit(&judge->rivals);
    u32_vector_deinit(&judge->counted);
    seconds_by_cpus_deinit(&judge->strangers);
}

/* A binding that was not recorded has no CPUs, and so takes part in nothing. */
static struct error *learn_cpus(struct judge *judge, const char *cpus)
{
    struct cpu_sets_entry *set;
    if (cpu_sets_find(&judge->sets, cpus))
        return NULL;
    TRY(cpu_sets_insert(&judge->sets, cpus, &set));
    AUTO_ERROR struct error *unreadable = spans_parse(&set->value, cpus);
    if (unreadable)
        set->value.count = 0;
    return NULL;
}

static uint32_t common_cpus(const struct judge *judge, const char *left, const char *right)
{
    const struct cpu_sets_entry *a = cpu_sets_find(&judge->sets, left);
    const struct cpu_sets_entry *b = cpu_sets_find(&judge->sets, right);
    uint64_t count = 0;
    for (size_t i = 0, j = 0; a && b && i < a->value.count && j < b->value.count;) {
        struct span x = a->value.items[i], y = b->value.items[j];
        count += subtract_or_zero((uint64_t)MIN(x.last, y.last) + 1, MAX(x.first, y.first));
        ++*(x.last < y.last ? &i : &j);
    }
    return (uint32_t)MIN(count, UINT32_MAX);
}

static uint32_t cpu_count(const struct judge *judge, const char *cpus)
{
    return common_cpus(judge, cpus, cpus);
}

static struct placed_rank *rank_of(const struct judge *judge, const struct seat *seat)
{
    return &judge->placement->ranks.items[seat->rank];
}

static bool first_in_round(struct judge *judge, const struct seat *seat)
{
    bool first = judge->counted.items[seat->rank] != judge->round;
    judge->counted.items[seat->rank] = judge->round;
    return first;
}

static bool is_notable(const struct placed_rank *rank, double lost_s)
{
    return lost_s >= fmax(NOTABLE_LOSS * rank->wall_s, NOTABLE_SECONDS);
}

/* How long the CPUs that a rank started on ran anything but this job; NAN if not known. */
static struct error *time_strangers(struct judge *judge, const struct placed_rank *rank,
                                    double *seconds)
{
    struct seconds_by_cpus_entry *known = seconds_by_cpus_find(&judge->strangers, rank->cpus);
    if (!known) {
        TRY(seconds_by_cpus_insert(&judge->strangers, rank->cpus, &known));
        known->value = rank->cpus_busy_s;
        for (const struct seat *seat = judge->first; seat < judge->end; seat++)
            if (common_cpus(judge, seat->cpus, rank->cpus))
                known->value -= seat->cpu_s;
    }
    *seconds = known->value;
    return NULL;
}

static int compare_falling(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

/* The longest that the other rivals can have filled all the CPUs. None can fill two at once. */
static double filled_by_rivals(const struct durations *rivals, double all_s, uint32_t cpus,
                               double own_s)
{
    double left_s = all_s - own_s, longest = left_s / cpus;
    bool skipped = false;
    vector_for_each (rival, rivals) {
        if (!skipped && *rival == own_s) {
            skipped = true;
            continue;
        }
        if (!--cpus)
            break;
        left_s -= *rival;
        longest = fmin(longest, left_s / cpus);
    }
    return fmax(longest, 0);
}

static enum fault_kind name_crowding(const struct judge *judge, const struct crowd *crowd,
                                     const struct placed_rank *rank)
{
    uint32_t given = cpu_count(judge, rank->cpus);
    if (crowd->host_cpus && judge->busy_threads > crowd->host_cpus)
        return FAULT_OVERSUBSCRIBED;
    if (crowd->cpu_count < given && rank->busy_threads <= given)
        return FAULT_OPENMP_BINDING;
    return crowd->ranks > 1 ? FAULT_RANK_BINDING : FAULT_THREAD_BINDING;
}

static void charge(struct judge *judge, enum fault_kind kind, const struct seat *seat,
                   struct crowd crowd, double lost_s)
{
    struct fault *fault = &judge->placement->faults[kind];
    fault->several_hosts |= fault->lost_s > 0 && fault->worst.host != crowd.host;
    fault->lost_s += lost_s;
    crowd.lost_s = lost_s;
    if (lost_s > fault->worst.lost_s)
        fault->worst = crowd;
    rank_of(judge, seat)->lost_s[kind] += lost_s;
}

/* `first` to `end` are the host's seats that have one set of CPUs. */
static struct error *judge_cpus(struct judge *judge, const struct seat *first,
                                const struct seat *end)
{
    struct crowd crowd = {.host = first->host,
                          .cpus = first->cpus,
                          .cpu_count = cpu_count(judge, first->cpus),
                          .host_cpus = rank_of(judge, first)->host_cpus};
    bool victims = false;
    for (const struct seat *seat = first; seat < end; seat++)
        victims |= is_notable(rank_of(judge, seat), seat->lost_s);
    if (!victims || !crowd.cpu_count)
        return NULL;

    double all_s = 0;
    judge->rivals.count = 0;
    judge->round++;
    for (const struct seat *seat = judge->first; seat < judge->end; seat++) {
        uint32_t common = common_cpus(judge, seat->cpus, crowd.cpus);
        if (!common)
            continue;
        TRY(durations_push(&judge->rivals, seat->cpu_s));
        all_s += seat->cpu_s;
        if (!seat->busy || common < cpu_count(judge, seat->cpus))
            continue;
        crowd.threads++;
        crowd.ranks += first_in_round(judge, seat);
        crowd.rank_threads = MAX(crowd.rank_threads, rank_of(judge, seat)->busy_threads);
    }
    durations_sort(&judge->rivals, compare_falling);

    for (const struct seat *seat = first; seat < end; seat++) {
        struct placed_rank *rank = rank_of(judge, seat);
        double own_s = fmin(filled_by_rivals(&judge->rivals, all_s, crowd.cpu_count, seat->cpu_s),
                            seat->lost_s);
        double other_s = seat->lost_s - own_s - seat->waking_s - rank->unseen_s;
        double strangers_s, late_s = 0;
        if (crowd.threads > crowd.cpu_count && is_notable(rank, own_s)) {
            charge(judge, name_crowding(judge, &crowd, rank), seat, crowd, own_s);
            late_s += own_s;
        }
        TRY(time_strangers(judge, rank, &strangers_s));
        /* The scheduler can also leave two threads on one CPU while another is idle. */
        bool borne_out = isnan(strangers_s) ? crowd.cpu_count == 1 || crowd.threads == 1
                                            : strangers_s >= LEAST_BORNE_OUT * other_s;
        if (is_notable(rank, other_s) && borne_out) {
            charge(judge, FAULT_OTHER_PROCESS, seat, crowd, seat->lost_s - own_s);
            late_s += seat->lost_s - own_s;
        }
        rank->late_s = fmax(rank->late_s, late_s);
    }
    return NULL;
}

static struct error *judge_host(struct judge *judge)
{
    judge->busy_threads = 0;
    seconds_by_cpus_deinit(&judge->strangers);
    for (const struct seat *seat = judge->first; seat < judge->end; seat++) {
        judge->busy_threads += seat->busy;
        TRY(learn_cpus(judge, seat->cpus));
        TRY(learn_cpus(judge, rank_of(judge, seat)->cpus));
    }
    for (const struct seat *first = judge->first, *end = first; first < judge->end; first = end) {
        while (end < judge->end && end->cpus == first->cpus)
            end++;
        TRY(judge_cpus(judge, first, end));
    }
    return NULL;
}

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    int order = a->host == b->host ? 0 : strcmp(a->host, b->host);
    if (!order)
        order = strverscmp(a->cpus, b->cpus);
    return order ? order : COMPARE(a->rank, b->rank);
}

struct error *placement_conclude(struct placement *placement)
{
    AUTO(judge) struct judge judge = {.placement = placement};
    struct seats *seats = &placement->seats;
    TRY(u32_vector_resize(&judge.counted, placement->ranks.count));
    seats_sort(seats, compare_seats);
    for (size_t first = 0, end = 0; first < seats->count; first = end) {
        while (end < seats->count && seats->items[end].host == seats->items[first].host)
            end++;
        judge.first = &seats->items[first];
        judge.end = &seats->items[end];
        TRY(judge_host(&judge));
    }
    vector_for_each (rank, &placement->ranks)
        for (int kind = 0; kind < FAULT_COUNT; kind++)
            if (rank->lost_s[kind] > 0)
                TRY(spans_add(&placement->faults[kind].ranks, rank->number));
    return NULL;
}
