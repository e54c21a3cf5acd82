#include "analysis/blame.h"

#include <math.h>

#include "analysis/rank_seconds.h"

/* Code stays blamed if the late ranks' loss of CPU can explain less of the wait than this. */
#define LEAST_EXPLAINED 0.25
/* A wait that is smaller than this, beside the costliest of its cause, adds only its seconds. */
#define LEAST_NAMED 0.1

/* What placement did to some ranks. */
struct toll {
    double ranks, threads, victims;
    double late_s; /* the most of one */
    double lost_s[FAULT_COUNT];
    double in_waits[FAULT_COUNT]; /* the mean share of their waits that was lost to each */
};

void blame_deinit(struct blame *blame)
{
    vector_for_each (cause, &blame->causes)
        delay_deinit(&cause->value.delay);
    merged_by_cause_deinit(&blame->causes);
}

static enum family family_of(const struct delay *delay)
{
    if (delay->kind == WAIT_OPENMP_BARRIER || delay->kind == WAIT_OPENMP_LOCK)
        return delay->kind == WAIT_OPENMP_LOCK ? FAMILY_LOCK : FAMILY_BARRIER;
    /* Workers that idle while their main thread waits in MPI share its cause. */
    if (!wait_is_mpi(delay->kind) && !delay_is_chained(delay))
        return FAMILY_IDLE;
    return delay->cause_threads.count ? FAMILY_BARRIER : FAMILY_MPI;
}

static struct toll toll_on(const struct placement *placement, const struct spans *ranks)
{
    struct toll toll = {0};
    vector_for_each (span, ranks) {
        for (uint64_t number = span->first; number <= span->last; number++) {
            const struct placed_rank *rank = placement_rank(placement, (uint32_t)number);
            toll.ranks++;
            if (!rank)
                continue;
            toll.threads += rank->threads;
            toll.victims += rank->late_s > 0;
            toll.late_s = fmax(toll.late_s, rank->late_s);
            for (int kind = 0; kind < FAULT_COUNT && rank->late_s > 0; kind++) {
                toll.lost_s[kind] += rank->lost_s[kind];
                toll.in_waits[kind] += rank->no_cpu_in_waits * rank->lost_s[kind] / rank->no_cpu_s;
            }
        }
    }
    for (int kind = 0; kind < FAULT_COUNT && toll.ranks > 0; kind++)
        toll.in_waits[kind] /= toll.ranks;
    return toll;
}

/* Returns the seconds of the wait that placement takes. */
static double charge_placement(struct blame *blame, const struct placement *placement,
                               const struct delay *delay)
{
    struct toll late = toll_on(placement, &delay->cause_ranks);
    struct toll waiters = toll_on(placement, &delay->ranks);
    double taken_s = fmin(delay->wait_s, late.late_s * waiters.threads), lost_s = 0;
    if (delay->verdict != VERDICT_NO_CPU &&
        (late.victims < late.ranks / 2 || taken_s < LEAST_EXPLAINED * delay->wait_s))
        taken_s = 0;
    for (int kind = 0; kind < FAULT_COUNT; kind++)
        lost_s += late.lost_s[kind];
    for (int kind = 0; kind < FAULT_COUNT; kind++) {
        /* A thread that has no CPU while it waits loses those seconds only once. */
        blame->fault_s[kind] -= delay->wait_s * waiters.in_waits[kind];
        if (taken_s > 0)
            blame->fault_s[kind] += taken_s * late.lost_s[kind] / lost_s;
    }
    return taken_s;
}

static bool mostly_within(const struct spans *ranks, const struct spans *within)
{
    uint64_t common = 0;
    vector_for_each (a, ranks)
        vector_for_each (b, within)
            common +=
                subtract_or_zero((uint64_t)MIN(a->last, b->last) + 1, MAX(a->first, b->first));
    return common > spans_size(ranks) / 2;
}

static struct error *merge(struct blame *blame, const struct code *code, struct delay delay)
{
    enum family family = family_of(&delay);
    struct root_cause key = {.verdict = delay.verdict, .family = family};
    if (delay.verdict == VERDICT_CODE) {
        key.function = code_place(code, delay.cause)->function;
        key.call = delay.cause_call;
        /* One rank's serial code keeps both its workers and the other ranks waiting. */
        key.family = family == FAMILY_IDLE ? FAMILY_MPI : family;
    }
    struct merged_by_cause_entry *entry;
    TRY(merged_by_cause_insert(&blame->causes, key, &entry));
    struct merged *merged = &entry->value;
    struct delay *all = &merged->delay;
    if (merged->first_s == 0) {
        *all = (struct delay){.kind = delay.kind,
                              .call = delay.call,
                              .site = delay.site,
                              .verdict = delay.verdict,
                              .cause = delay.cause,
                              .cause_call = delay.cause_call};
        merged->family = family;
        merged->first_s = delay.wait_s;
    }
    all->wait_s += delay.wait_s;
    all->chained_s += delay.chained_s;
    merged->variance += delay.error_s * delay.error_s;
    /* Many idle workers outweigh the one call that they idle for, which is the better place. */
    if (merged->family == FAMILY_MPI && !wait_is_mpi(all->kind) && wait_is_mpi(delay.kind)) {
        all->kind = delay.kind;
        all->call = delay.call;
        all->site = delay.site;
        merged->elsewhere = true;
    }
    if (delay.wait_s < LEAST_NAMED * merged->first_s)
        return NULL;
    merged->elsewhere |= delay.site != all->site || delay.call != all->call;
    TRY(spans_unite(&all->ranks, &delay.ranks));
    if (family != merged->family)
        return NULL;
    TRY(spans_unite(&all->cause_ranks, &delay.cause_ranks));
    return spans_unite(&all->cause_threads, &delay.cause_threads);
}

/* A job is held up by no more than its worst victim lost. */
static void limit_faults(struct blame *blame, const struct placement *placement)
{
    double threads = 0;
    vector_for_each (rank, &placement->ranks)
        threads += rank->threads;
    for (int kind = 0; kind < FAULT_COUNT; kind++) {
        const struct fault *fault = &placement->faults[kind];
        double most_s = fmax(fault->lost_s, fault->worst.lost_s * threads);
        blame->fault_s[kind] = fmax(fmin(blame->fault_s[kind], most_s), 0);
    }
}

struct error *blame_assign(struct blame *blame, const struct delays *delays,
                           const struct placement *placement, const struct slow_hosts *slow,
                           const struct code *code)
{
    bool faulty = false;
    for (int kind = 0; kind < FAULT_COUNT; kind++)
        faulty |= (blame->fault_s[kind] = placement->faults[kind].lost_s) > 0;
    blame->slow_hosts_s = slow->excess_s;
    vector_for_each (delay, delays) {
        struct delay rest = *delay;
        double taken_s = faulty ? charge_placement(blame, placement, delay) : 0;
        if (taken_s > 0) {
            rest.wait_s -= taken_s;
            rest.chained_s *= rest.wait_s / delay->wait_s;
            rest.verdict = VERDICT_UNCLEAR;
            rest.cause = PATH_ROOT;
            rest.cause_call = 0;
        } else if (family_of(delay) == FAMILY_MPI && delay->verdict != VERDICT_NO_CPU &&
                   mostly_within(&delay->cause_ranks, &slow->ranks)) {
            blame->slow_hosts_s += delay->wait_s;
            continue;
        }
        if (rest.wait_s > 0)
            TRY(merge(blame, code, rest));
    }
    limit_faults(blame, placement);
    return NULL;
}
