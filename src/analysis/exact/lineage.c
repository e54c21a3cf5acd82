/*
 * Since the two were last level, the late strand has spent longer than the waiter on work, in calls
 * or in stalls of its own. The wait is shared among those three. Stalls are taken in the order of
 * their ends, so the roots of the late one's are known by then.
 */
#include "analysis/exact/lineage.h"

#include <math.h>

#include "analysis/exact/inquest.h"
#include "analysis/exact/lag.h"
#include "base/scope.h"
#include "base/sort.h"

#define MOST_ROOTS 4
#define LEAST_LEAD 0.01      /* of the time since: a smaller wait only adds noise */
#define LEAST_FOLLOWED 0.005 /* of the waits at a station */
#define LEAST_CALL_SHARE 0.05
#define LEAST_WAITER_SHARE 0.1 /* of the rank that waited most */
/* Each stall may look back over this many events, and the long ones share some more. */
#define USUAL_REACH 128
#define SPARE_REACH 5e7

struct roots {
    uint32_t inquests[MOST_ROOTS];
    float shares[MOST_ROOTS];
};

struct turn {
    uint64_t time;
    uint32_t strand, stall;
};

struct pair {
    uint32_t one, other;
};

struct debt {
    double wait_s, chained_s;
};

DEFINE_VECTOR(roots_list, struct roots);
DEFINE_VECTOR(turns, struct turn);
DEFINE_MAP(levels, struct pair, uint64_t);
DEFINE_MAP(flows, struct pair, struct debt);

struct lineage {
    const struct course *course;
    struct inquests inquests;
    struct turns turns;
    struct roots_list roots;  /* of all stalls */
    struct u64_vector firsts; /* in that list, by strand */
    struct levels levels;     /* when one of two strands last waited for the other */
    size_t all_levels;        /* of the course's, those that have passed */
    struct flows flows;       /* by the inquests of the wait and of its root */
    struct lag lag;
    double all_s;
    uint64_t random;

    /* Of the stall at hand. */
    const struct stall *stall;
    uint32_t inquest;
    struct roots *found;
    double wait_s, selected_s;
};

static void lineage_deinit(struct lineage *lineage)
{
    inquest_list_deinit(&lineage->inquests);
    turns_deinit(&lineage->turns);
    roots_list_deinit(&lineage->roots);
    u64_vector_deinit(&lineage->firsts);
    levels_deinit(&lineage->levels);
    flows_deinit(&lineage->flows);
    lag_deinit(&lineage->lag);
}

/* Where there is no room, two roots draw lots for both their shares, which is fair in the sum. */
static void roots_add(struct roots *roots, uint32_t inquest, double share, uint64_t *random)
{
    size_t least = 0;
    for (size_t i = 0; i < MOST_ROOTS; i++) {
        if (roots->inquests[i] == inquest) {
            roots->shares[i] += (float)share;
            return;
        }
        least = roots->shares[i] < roots->shares[least] ? i : least;
    }
    roots->shares[least] += (float)share;
    if ((double)random_below(random, 1 << 24) * roots->shares[least] < share * (1 << 24))
        roots->inquests[least] = inquest;
}

static struct error *inherit(struct lineage *lineage, uint32_t root, double share, bool is_chained)
{
    struct flows_entry *flow;
    if (!(share > 0))
        return NULL;
    roots_add(lineage->found, root, share, &lineage->random);
    if (!(lineage->selected_s > 0))
        return NULL;
    TRY(flows_insert(&lineage->flows, (struct pair){lineage->inquest, root}, &flow));
    flow->value.wait_s += share * lineage->selected_s;
    flow->value.chained_s += is_chained ? share * lineage->selected_s : 0;
    return NULL;
}

static struct error *take_root(struct lineage *lineage, uint32_t root, double share)
{
    struct inquest *inquest = &lineage->inquests.items[root].value;
    inquest->rooted_s += share * lineage->wait_s;
    const struct seconds_by_rank *waiters =
        &lineage->inquests.items[lineage->inquest].value.waiters;
    inquest->most_waiters =
        MAX(inquest->most_waiters,
            waiters->count - (seconds_by_rank_find(waiters, lineage->stall->late) != NULL));
    if (lineage->stall->late != TRACE_NONE && share > 0)
        TRY(seconds_by_rank_add(&inquest->late, lineage->stall->late, share * lineage->wait_s));
    return inherit(lineage, root, share, false);
}

static struct error *open_inquest(struct lineage *lineage, struct inquest_key key, uint32_t *index)
{
    struct inquests_entry *entry;
    TRY(inquests_insert(&lineage->inquests, key, &entry));
    *index = (uint32_t)(entry - lineage->inquests.items);
    return NULL;
}

static struct error *blame_calls(struct lineage *lineage, double share)
{
    const struct lag *lag = &lineage->lag;
    struct inquest_key key = lineage->inquests.items[lineage->inquest].key;
    key.kind = key.kind == WAIT_OPENMP_IDLE ? INQUEST_OF_SERIAL_CALL : INQUEST_OF_CALL;
    vector_for_each (station, &lag->met) {
        const double excess_s = lag->stations.items[*station].transfer_s;
        uint32_t root;
        if (excess_s <= 0)
            continue;
        key.station = *station;
        TRY(open_inquest(lineage, key, &root));
        TRY(take_root(lineage, root, share * excess_s / lag->gross.transfer_s));
    }
    return NULL;
}

static struct error *blame_stalls(struct lineage *lineage, double share)
{
    const struct lag *lag = &lineage->lag;
    const uint32_t late = lineage->stall->late;
    const struct stalls *stalls = &lineage->course->strands.items[late].stalls;
    for (size_t i = stalls_after(stalls, lag->since);
         i < stalls->count && stalls->items[i].from < lineage->stall->to; i++) {
        const struct stall *stall = &stalls->items[i];
        const struct surplus_at *at = &lag->stations.items[stall->station];
        if (at->stalled_s <= 0)
            continue;
        const double part =
            share * at->stalled_s / lag->gross.stalled_s / at->late_stalled_s *
            seconds_of(time_shared(stall->from, stall->to, lag->since, lineage->stall->to));
        const struct roots *roots = &lineage->roots.items[lineage->firsts.items[late] + i];
        double sum = 0;
        for (size_t j = 0; j < MOST_ROOTS; j++)
            sum += roots->shares[j];
        for (size_t j = 0; j < MOST_ROOTS && sum > 0; j++)
            TRY(inherit(lineage, roots->inquests[j], part * roots->shares[j] / sum, true));
        /* It has not ended yet. */
        if (!(sum > 0))
            TRY(take_root(lineage, lineage->inquest, part));
    }
    return NULL;
}

static struct error *blame_work(struct lineage *lineage, uint32_t waiter, double share)
{
    const struct lag *lag = &lineage->lag;
    const struct stall *stall = lineage->stall;
    struct inquest *inquest = &lineage->inquests.items[lineage->inquest].value;
    const double weight = share * lineage->wait_s / lag->net.work_s;
    TRY(take_root(lineage, lineage->inquest, share));
    TRY(inquest_hear(inquest, lineage->course, stall->late, lag->since, stall->to, lag->late_work_s,
                     (struct weights){.late = weight}));
    return inquest_hear(inquest, lineage->course, waiter, lag->since, stall->from,
                        lag->late_work_s - lag->net.work_s, (struct weights){.early = weight});
}

static struct error *find_level(struct lineage *lineage, uint32_t waiter, uint64_t *since)
{
    const struct stall *stall = lineage->stall;
    const struct u64_vector *all = &lineage->course->levels;
    struct levels_entry *level;
    TRY(levels_insert(&lineage->levels,
                      (struct pair){MIN(waiter, stall->late), MAX(waiter, stall->late)}, &level));
    while (lineage->all_levels < all->count && all->items[lineage->all_levels] < stall->to)
        lineage->all_levels++;
    *since = MAX(stall->since, level->value);
    if (lineage->all_levels && wait_is_mpi(stall->kind))
        *since = MAX(*since, all->items[lineage->all_levels - 1]);
    *since = MIN(*since, stall->from);
    level->value = stall->to;
    return NULL;
}

static struct error *explain_stall(struct lineage *lineage, uint32_t waiter)
{
    const struct stall *stall = lineage->stall;
    struct lag *lag = &lineage->lag;
    uint64_t since;
    if (stall->late == TRACE_NONE)
        return take_root(lineage, lineage->inquest, 1);
    TRY(find_level(lineage, waiter, &since));
    TRY(lag_measure(lag, lineage->course, waiter, stall, since,
                    USUAL_REACH + (size_t)(SPARE_REACH * lineage->wait_s / lineage->all_s)));
    const double work_s = fmax(lag->net.work_s, 0);
    const double transfer_s = fmax(lag->net.transfer_s, 0);
    const double stalled_s = fmax(lag->net.stalled_s, 0);
    const double all_s = work_s + transfer_s + stalled_s;
    if (!(all_s > 0))
        return take_root(lineage, lineage->inquest, 1);
    if (work_s > LEAST_LEAD * lag->late_work_s)
        TRY(blame_work(lineage, waiter, work_s / all_s));
    else
        TRY(take_root(lineage, lineage->inquest, work_s / all_s));
    if (transfer_s > 0)
        TRY(blame_calls(lineage, transfer_s / all_s));
    return stalled_s > 0 ? blame_stalls(lineage, stalled_s / all_s) : NULL;
}

static struct error *take_turn(struct lineage *lineage, const struct turn *turn)
{
    const struct course *course = lineage->course;
    const struct strand *strand = &course->strands.items[turn->strand];
    const struct stall *stall = lineage->stall = &strand->stalls.items[turn->stall];
    const uint64_t selected =
        strand->is_selected ? time_shared(stall->from, stall->to, course->from, course->to) : 0;
    lineage->found = &lineage->roots.items[lineage->firsts.items[turn->strand] + turn->stall];
    lineage->wait_s = seconds_of(stall->to - stall->from);
    lineage->selected_s = seconds_of(selected);
    TRY(open_inquest(lineage, (struct inquest_key){stall->station, stall->kind, selected > 0},
                     &lineage->inquest));
    TRY(seconds_by_rank_add(&lineage->inquests.items[lineage->inquest].value.waiters, turn->strand,
                            lineage->selected_s));
    return explain_stall(lineage, turn->strand);
}

static uint64_t time_of(const void *turn)
{
    return ((const struct turn *)turn)->time;
}

static struct error *line_up(struct lineage *lineage)
{
    const struct course *course = lineage->course;
    for (uint32_t strand = 0; strand < course->strands.count; strand++) {
        const struct stalls *stalls = &course->strands.items[strand].stalls;
        TRY(u64_vector_push(&lineage->firsts, lineage->turns.count));
        for (uint32_t i = 0; i < stalls->count; i++) {
            TRY(turns_push(&lineage->turns, (struct turn){stalls->items[i].to, strand, i}));
            lineage->all_s += seconds_of(stalls->items[i].to - stalls->items[i].from);
        }
    }
    TRY(roots_list_resize(&lineage->roots, lineage->turns.count));
    return vector_sort_by_key(&lineage->turns, time_of);
}

static struct error *add_delays(const struct lineage *lineage, const struct flows_entry *flow,
                                struct delays *delays)
{
    const struct inquests_entry *origin = &lineage->inquests.items[flow->key.one];
    const struct inquests_entry *root = &lineage->inquests.items[flow->key.other];
    const struct station *station = course_station(lineage->course, origin->key.station);
    AUTO(spans) struct spans ranks = {0};
    double all_s = 0;
    vector_for_each (waiter, &origin->value.waiters)
        all_s += waiter->value;
    TRY(strands_name(lineage->course, &origin->value.waiters, LEAST_WAITER_SHARE, &ranks, NULL));
    vector_for_each (cause, &root->value.causes) {
        const double wait_s = cause->wait_s * flow->value.wait_s;
        const double least = root->key.kind == INQUEST_OF_CALL ? LEAST_CALL_SHARE : LEAST_FOLLOWED;
        struct delay delay = wait_s >= least * all_s ? *cause : (struct delay){0};
        delay.kind = origin->key.kind;
        delay.call = station->name;
        delay.site = station->path;
        delay.wait_s = wait_s;
        delay.chained_s = cause->wait_s * flow->value.chained_s;
        delay.ranks = ranks;
        TRY(delays_add_copy(delays, &delay));
    }
    return NULL;
}

struct error *course_explain(const struct course *course, const struct code *code,
                             struct delays *delays)
{
    AUTO(lineage) struct lineage lineage = {.course = course};
    TRY(line_up(&lineage));
    vector_for_each (turn, &lineage.turns)
        TRY(take_turn(&lineage, turn));
    vector_for_each (entry, &lineage.inquests)
        TRY(inquest_close(entry, course, code));
    vector_for_each (flow, &lineage.flows)
        TRY(add_delays(&lineage, flow, delays));
    return NULL;
}
