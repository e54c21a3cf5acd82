/*
 * Compares the steps of the late party with the waiter's, back to when the two were last level.
 * The steps count stretches by class, and each class has its samples.
 */
#include "analysis/mpi_causes.h"

#include <math.h>

#include "analysis/excess.h"
#include "analysis/trails.h"
#include "base/scope.h"

#define LEAST_LEAD 0.01 /* of the interval: a smaller wait only adds noise */
#define LEAST_CALL_SHARE 0.1
#define LEAST_RANK_SHARE 0.3 /* of the rank with the most */
#define LEAST_DETAINED 0.25  /* of a wait: less can be rounding */
#define MOST_SUSPECTS 8
#define MOST_LOPSIDED                                                                              \
    8 /* times the compared wait: so much can be taken to have the same causes                     \
       */

struct sides {
    double late, early;
};

DEFINE_MAP(sides_by_index, uint32_t, struct sides);

struct evidence {
    const struct inquiry *inquiry;
    struct sides_by_index stretches; /* how many */
    struct sides_by_index posts;     /* seconds in calls */
    struct seconds_by_rank late;     /* the wait that each rank caused */
    struct seconds_by_rank compared; /* the same, of the holdups whose steps were of use */
    struct seconds_by_pair pairs;    /* by late rank, and waiter */
    double wait_s, compared_s, lopsided_s;
    double detained_s;     /* while the late one was still in its last meeting with the waiter */
    uint32_t most_waiters; /* that one late rank can hold up at once */
};

static void evidence_deinit(struct evidence *evidence)
{
    sides_by_index_deinit(&evidence->stretches);
    sides_by_index_deinit(&evidence->posts);
    seconds_by_rank_deinit(&evidence->late);
    seconds_by_rank_deinit(&evidence->compared);
    seconds_by_pair_deinit(&evidence->pairs);
}

static struct error *add_to_pair(struct seconds_by_pair *pairs, struct rank_pair pair,
                                 double seconds)
{
    struct seconds_by_pair_entry *entry;
    TRY(seconds_by_pair_insert(pairs, pair, &entry));
    entry->value += seconds;
    return NULL;
}

struct error *inquiry_prepare(struct inquiry *inquiry, const struct holdups *holdups)
{
    const struct meetings *all = inquiry->meetings;
    vector_for_each (holdup, holdups)
        TRY(add_to_pair(&inquiry->waited_for,
                        (struct rank_pair){all->list.items[holdup->waiter].post,
                                           meeting_rank(all, &all->list.items[holdup->late])},
                        (double)holdup->weight * holdup->wait_s));
    return NULL;
}

void inquiry_deinit(struct inquiry *inquiry)
{
    seconds_by_pair_deinit(&inquiry->waited_for);
}

static struct error *add_trail(struct evidence *evidence, struct trail trail, uint32_t other_rank,
                               struct sides weight)
{
    const struct meetings *all = evidence->inquiry->meetings;
    struct sides_by_index_entry *entry;
    for (size_t i = 0; i < trail.count; i++) {
        const struct step *step = &trail.steps[i];
        TRY(sides_by_index_insert(&evidence->stretches, step->stretch, &entry));
        entry->value.late += weight.late * step->count;
        entry->value.early += weight.early * step->count;
        if (step->inside_s <= 0)
            continue;
        /* To wait for the other party is to draw level with it, not to fall behind. */
        const uint32_t post = all->stretches.items[step->stretch].post;
        const struct seconds_by_pair_entry *mutual = seconds_by_pair_find(
            &evidence->inquiry->waited_for, (struct rank_pair){post, other_rank});
        const double seconds =
            step->inside_s *
            (mutual ? fmax(1 - mutual->value / all->posts.items[post].time_s, 0) : 1);
        TRY(sides_by_index_insert(&evidence->posts, post, &entry));
        entry->value.late += weight.late * seconds;
        entry->value.early += weight.early * seconds;
    }
    return NULL;
}

/* Of a wait, what comes from the late one's being slow to leave their last meeting. */
static double share_detained(const struct meetings *all, const struct holdup *holdup)
{
    const struct meeting *waiter = &all->list.items[holdup->waiter];
    const struct meeting *late = &all->list.items[holdup->late];
    const double late_s = trail_length(trail_of(all, late, 0)) + late->roughness;
    if (late_s < holdup->wait_s / 2)
        return 1;
    /* Only after one that needs all members should both have set out together. */
    if ((late->part != MEETING_BARRIER && late->part != MEETING_N_BY_N) ||
        late->posted != late->lasted)
        return 0;
    const double share =
        (holdup->behind_s + trail_length(trail_of(all, waiter, 0)) - late_s) / holdup->wait_s;
    return share > LEAST_DETAINED ? fmin(share, 1) : 0;
}

static struct error *add_holdup(struct evidence *evidence, const struct holdup *holdup, bool looks)
{
    const struct meetings *all = evidence->inquiry->meetings;
    const struct meeting *waiter = &all->list.items[holdup->waiter];
    const struct meeting *late = &all->list.items[holdup->late];
    const struct rank_pair ranks = {meeting_rank(all, late), meeting_rank(all, waiter)};
    double wait_s = (double)holdup->weight * holdup->wait_s;
    evidence->wait_s += wait_s;
    evidence->most_waiters =
        MAX(evidence->most_waiters, MAX(MAX(late->members, 2) - 1, late->operations));
    TRY(seconds_by_rank_add(&evidence->late, ranks.one, wait_s));
    if (all->ranks.items[ranks.one].no_cpu_s > 0)
        TRY(add_to_pair(&evidence->pairs, ranks, wait_s));
    const double detained_s = wait_s * share_detained(all, holdup);
    evidence->detained_s += detained_s;
    wait_s -= detained_s;
    if (!looks || wait_s <= 0 || holdup->wait_s < LEAST_LEAD * late->interval ||
        waiter->roughness + late->roughness > holdup->wait_s)
        return NULL;

    struct trail early_trail = trail_of(all, waiter, 0);
    struct trail late_trail =
        trail_of(all, late, holdup->needed_call ? 0 : late->steps_after_start);
    trails_cut_where_level(all, &early_trail, &late_trail, holdup->behind_s);
    if (trails_are_lopsided(early_trail, late_trail, holdup->behind_s)) {
        evidence->lopsided_s += wait_s;
        return NULL;
    }
    evidence->compared_s += wait_s;
    TRY(seconds_by_rank_add(&evidence->compared, ranks.one, wait_s));
    TRY(add_trail(evidence, early_trail, ranks.one, (struct sides){.early = holdup->weight}));
    return add_trail(evidence, late_trail, ranks.other, (struct sides){.late = holdup->weight});
}

/* Apart for the paths that end in the OpenMP runtime, which are `teams`. */
static struct error *find_suspects(const struct evidence *evidence, struct suspects *suspects,
                                   struct suspects *teams)
{
    const struct meetings *all = evidence->inquiry->meetings;
    const struct code *code = evidence->inquiry->code;
    AUTO(excess) struct excess outside = {0}, inside = {0};
    vector_for_each (entry, &evidence->stretches) {
        const struct stretch *stretch = &all->stretches.items[entry->key];
        const struct sides count = entry->value;
        const double net = count.late - count.early;
        for (size_t i = 0; i < stretch->outlay_count; i++) {
            const struct outlay *outlay = &all->outlays.items[stretch->first_outlay + i];
            TRY(excess_add(code_in_runtime(code, outlay->path) ? &inside : &outside, outlay->path,
                           (struct contrast){count.late * outlay->seconds,
                                             count.early * outlay->seconds,
                                             net * net * outlay->variance}));
        }
    }
    TRY(suspects_find(&outside, code, suspects));
    TRY(suspects_find(&inside, code, teams));
    suspects->count = MIN(suspects->count, MOST_SUSPECTS);
    teams->count = MIN(teams->count, MOST_SUSPECTS);
    return NULL;
}

/* Each rank's time in each suspect, on the late side and the early one. */
struct alibis {
    struct seconds_by_rank late[2 * MOST_SUSPECTS];
    double early_s[2 * MOST_SUSPECTS];
};

static void alibis_deinit(struct alibis *alibis)
{
    for (size_t i = 0; i < COUNT_OF(alibis->late); i++)
        seconds_by_rank_deinit(&alibis->late[i]);
}

static struct error *take_alibis(const struct evidence *evidence, const struct suspects *suspects,
                                 struct alibis *alibis)
{
    const struct meetings *all = evidence->inquiry->meetings;
    AUTO(u32_vector) struct u32_vector covers = {0};
    if (!suspects->count)
        return NULL;
    TRY(suspects_cover(suspects, evidence->inquiry->code, &covers));
    vector_for_each (entry, &evidence->stretches) {
        const struct stretch *stretch = &all->stretches.items[entry->key];
        double seconds[COUNT_OF(alibis->late)] = {0};
        for (size_t i = 0; i < stretch->outlay_count; i++) {
            const struct outlay *outlay = &all->outlays.items[stretch->first_outlay + i];
            for (uint32_t bits = covers.items[outlay->path]; bits; bits &= bits - 1)
                seconds[__builtin_ctz(bits)] += outlay->seconds;
        }
        for (size_t i = 0; i < suspects->count; i++) {
            alibis->early_s[i] += entry->value.early * seconds[i];
            if (entry->value.late * seconds[i] != 0)
                TRY(seconds_by_rank_add(&alibis->late[i], all->posts.items[stretch->post].rank,
                                        entry->value.late * seconds[i]));
        }
    }
    return NULL;
}

/* Each late rank's time in a suspect, less its part of the waiters'. */
static struct error *name_ranks(const struct evidence *evidence, struct seconds_by_rank *late,
                                double early_s, struct spans *spans)
{
    vector_for_each (entry, late) {
        const struct seconds_by_rank_entry *caused =
            seconds_by_rank_find(&evidence->compared, entry->key);
        const double wait_s = caused ? caused->value : 0;
        entry->value = fmin(entry->value - early_s * wait_s / evidence->compared_s, wait_s);
    }
    return seconds_by_rank_foremost(late, LEAST_RANK_SHARE, spans);
}

static struct cause cause_of(double share, enum verdict verdict, uint32_t path)
{
    return (struct cause){.share = share, .verdict = verdict, .path = path, .spot = NO_SPOT};
}

static struct error *add_cause(struct causes *causes, struct cause cause, struct spans **ranks)
{
    TRY(causes_push(causes, cause));
    *ranks = &causes->items[causes->count - 1].ranks;
    return NULL;
}

static struct error *add_rest(const struct evidence *evidence, struct cause cause,
                              struct causes *causes)
{
    struct spans *spans;
    if (cause.share < 1e-9)
        return NULL;
    TRY(add_cause(causes, cause, &spans));
    return seconds_by_rank_foremost(&evidence->late, LEAST_RANK_SHARE, spans);
}

static struct error *add_call(const struct evidence *evidence, uint32_t spot, double excess_s,
                              struct causes *causes)
{
    const struct meetings *all = evidence->inquiry->meetings;
    AUTO(seconds_by_rank) struct seconds_by_rank ranks = {0};
    double waiting_s = 0;
    vector_for_each (entry, &evidence->posts) {
        const struct post *post = &all->posts.items[entry->key];
        if (post->spot != spot)
            continue;
        waiting_s += fmin(entry->value.late, post->wait_s * evidence->most_waiters);
        TRY(seconds_by_rank_add(&ranks, post->rank, entry->value.late - entry->value.early));
    }
    struct spans *spans;
    TRY(add_cause(causes,
                  (struct cause){.share = excess_s,
                                 .verdict = VERDICT_CODE,
                                 .path = all->spots.items[spot].value.path,
                                 .spot = spot,
                                 .is_carried = all->spots.items[spot].value.communicates,
                                 .is_link = waiting_s >= excess_s / 2},
                  &spans));
    return seconds_by_rank_foremost(&ranks, LEAST_RANK_SHARE, spans);
}

/* Their shares are seconds for now. */
static struct error *add_calls(const struct evidence *evidence, struct causes *causes)
{
    const struct meetings *all = evidence->inquiry->meetings;
    AUTO(sides_by_index) struct sides_by_index spots = {0};
    struct sides_by_index_entry *spot;
    vector_for_each (entry, &evidence->posts) {
        TRY(sides_by_index_insert(&spots, all->posts.items[entry->key].spot, &spot));
        spot->value.late += entry->value.late;
        spot->value.early += entry->value.early;
    }
    vector_for_each (found, &spots) {
        const double excess_s = found->value.late - found->value.early;
        if (excess_s < LEAST_CALL_SHARE * fmax(evidence->compared_s, found->value.late))
            continue;
        TRY(add_call(evidence, found->key, excess_s, causes));
    }
    return NULL;
}

/* The most of the wait that the late ranks' loss of their CPUs can account for. That can have been
 * in calls, where no stretch shows it. */
static double share_without_cpu(const struct evidence *evidence)
{
    double most_s = 0;
    vector_for_each (pair, &evidence->pairs)
        most_s +=
            fmin(pair->value, evidence->inquiry->meetings->ranks.items[pair->key.one].no_cpu_s);
    return most_s / evidence->wait_s;
}

/* The late ones' excess of time without a CPU. It needs less proof than code does, which would
 * otherwise be blamed for it. */
static double find_lost_cpu(const struct evidence *evidence)
{
    const struct meetings *all = evidence->inquiry->meetings;
    double lost_s = 0, variance = 0;
    vector_for_each (entry, &evidence->stretches) {
        const struct stretch *stretch = &all->stretches.items[entry->key];
        const double net = entry->value.late - entry->value.early;
        if (!(all->ranks.items[all->posts.items[stretch->post].rank].no_cpu_s > 0))
            continue;
        for (size_t i = 0; i < stretch->outlay_count; i++) {
            const struct outlay *outlay = &all->outlays.items[stretch->first_outlay + i];
            if (outlay->path != PATH_RUNQUEUE)
                continue;
            lost_s += net * outlay->seconds;
            variance += net * net * outlay->variance;
        }
    }
    const double most_s =
        fmin(share_without_cpu(evidence) * evidence->wait_s, evidence->compared_s);
    return lost_s > 2 * sqrt(variance) ? fmin(lost_s, most_s) : 0;
}

static struct error *add_explained(const struct evidence *evidence, struct causes *causes)
{
    AUTO(suspects) struct suspects suspects = {0};
    AUTO(suspects) struct suspects teams = {0};
    AUTO(alibis) struct alibis alibis = {0};
    TRY(find_suspects(evidence, &suspects, &teams));
    const double lost_s = find_lost_cpu(evidence);
    size_t kept = 0;
    vector_for_each (suspect, &suspects)
        if (!(lost_s > 0) || suspect->path != PATH_RUNQUEUE)
            suspects.items[kept++] = *suspect;
    suspects.count = kept;
    const size_t first_team = suspects.count;
    vector_for_each (team, &teams)
        TRY(suspects_push(&suspects, *team));
    TRY(take_alibis(evidence, &suspects, &alibis));
    TRY(add_calls(evidence, causes));
    const size_t in_code = suspects.count;
    vector_for_each (cause, causes)
        TRY(suspects_push(&suspects, (struct suspect){.excess_s = cause->share}));
    for (size_t i = 0; i < in_code; i++) {
        const struct suspect *suspect = &suspects.items[i];
        struct cause cause = cause_of(suspect->excess_s, VERDICT_CODE, suspect->path);
        cause.is_team = i >= first_team;
        if (suspect->path < PATH_STAND_IN_COUNT) {
            cause.verdict = suspect->path == PATH_RUNQUEUE ? VERDICT_NO_CPU
                            : suspect->path == PATH_KERNEL ? VERDICT_KERNEL
                                                           : VERDICT_UNCLEAR;
            cause.path = PATH_ROOT;
        }
        struct spans *spans;
        TRY(add_cause(causes, cause, &spans));
        TRY(name_ranks(evidence, &alibis.late[i], alibis.early_s[i], spans));
    }
    const double reach = 1 + fmin(evidence->lopsided_s / evidence->compared_s, MOST_LOPSIDED);
    const double scale =
        suspects_scale(&suspects, evidence->compared_s - lost_s) * reach / evidence->wait_s;
    vector_for_each (cause, causes)
        cause->share *= scale;
    return add_rest(evidence,
                    cause_of(lost_s * reach / evidence->wait_s, VERDICT_NO_CPU, PATH_ROOT), causes);
}

struct error *causes_find(const struct inquiry *inquiry, const struct holdup *holdups, size_t count,
                          bool looks, struct causes *causes)
{
    AUTO(evidence) struct evidence evidence = {.inquiry = inquiry};
    for (size_t i = 0; i < count; i++)
        TRY(add_holdup(&evidence, &holdups[i], looks));
    if (evidence.compared_s > 0)
        TRY(add_explained(&evidence, causes));

    const double most = share_without_cpu(&evidence);
    const double detained = evidence.detained_s / evidence.wait_s;
    struct cause in_last =
        cause_of(detained, most >= detained / 2 ? VERDICT_NO_CPU : VERDICT_UNCLEAR, PATH_ROOT);
    in_last.is_carried = true;
    TRY(add_rest(&evidence, in_last, causes));
    double rest = 1, no_cpu = 0;
    vector_for_each (cause, causes) {
        if (cause->spot != NO_SPOT && !cause->is_link && most >= cause->share / 2) {
            cause->verdict = VERDICT_NO_CPU;
            cause->path = PATH_ROOT;
            cause->spot = NO_SPOT;
        }
        no_cpu += cause->verdict == VERDICT_NO_CPU ? cause->share : 0;
        rest -= cause->share;
    }
    const double more = most >= (rest + no_cpu) / 2 ? fmax(fmin(most - no_cpu, rest), 0) : 0;
    TRY(add_rest(&evidence, cause_of(more, VERDICT_NO_CPU, PATH_ROOT), causes));
    return add_rest(&evidence, cause_of(rest - more, VERDICT_UNCLEAR, PATH_ROOT), causes);
}

void cause_list_deinit(struct causes *causes)
{
    vector_for_each (cause, causes)
        spans_deinit(&cause->ranks);
    causes_deinit(causes);
}
