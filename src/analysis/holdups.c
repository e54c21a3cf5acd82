#include "analysis/holdups.h"

#include <math.h>

#include "analysis/exchanges.h"
#include "base/scope.h"
#include "base/sort.h"

#define MOST_CORRECTION 2

/* A post's calls, as the kept ones make them out. Those that were sure to be kept are apart. */
struct sums {
    double sure_time_s;
    double time_s, wait_s;
    double time_squares, products, wait_squares;
    double sure_claims_s, whole_claims_s, granted_s; /* the last is for partial ones */
};

/* A call that waited, and was kept by chance. */
struct claim {
    uint32_t post, first, end; /* the last two index the holdups */
    float time_s;              /* of the calls that it stands for */
    float rest_s;              /* of the call, after the latest known arrival */
    bool is_partial;
};

struct contender {
    uint32_t meeting;
    double order;
};

DEFINE_VECTOR(sums_list, struct sums);
DEFINE_VECTOR(claims, struct claim);
DEFINE_VECTOR(contenders, struct contender);

struct survey {
    struct meetings *all;
    struct holdups *holdups;
    struct matches matches;
    struct sums_list sums;
    struct claims claims;
    struct contenders contenders;
    struct exchanges exchanges;
};

static void survey_deinit(struct survey *survey)
{
    matches_deinit(&survey->matches);
    sums_list_deinit(&survey->sums);
    claims_deinit(&survey->claims);
    contenders_deinit(&survey->contenders);
    exchanges_deinit(&survey->exchanges);
}

static int compare_contenders(const void *one, const void *other)
{
    return COMPARE(((const struct contender *)other)->order,
                   ((const struct contender *)one)->order);
}

static bool is_trusted(const struct survey *survey, uint32_t index)
{
    const struct meetings *all = survey->all;
    const struct meeting *own = &all->list.items[index];
    const struct meeting *late = &all->list.items[survey->matches.items[index].late];
    return !meeting_is_message(own) || (all->ranks.items[meeting_rank(all, own)].is_numbered &&
                                        all->ranks.items[meeting_rank(all, late)].is_numbered);
}

/* The call's operations that it waited for, the latest first. */
static struct error *line_up(struct survey *survey, uint32_t first, uint32_t end)
{
    const struct meeting *call = &survey->all->list.items[first];
    struct contenders *contenders = &survey->contenders;
    size_t known = 0, paired = 0;
    contenders->count = 0;
    for (uint32_t i = first; i < end; i++)
        paired += survey->matches.items[i].is_paired;
    for (uint32_t i = first; i < end; i++) {
        const struct match *match = &survey->matches.items[i];
        const double order =
            match->arrival_s * (match->kind == WAIT_LATE_RECEIVER ? SEND_HANDICAP : 1);
        known += match->own_chance > 0;
        if (match->chance > 0 && is_trusted(survey, i) &&
            (paired >= call->operations || !exchanges_stand_for(&survey->exchanges, i)))
            TRY(contenders_push(contenders, (struct contender){i, order}));
    }
    contenders_sort(contenders, compare_contenders);
    if (!contenders->count || known >= call->operations)
        return NULL;
    /* One that was not kept may have come later still, unless the call ended soon after. */
    const struct match *latest = &survey->matches.items[contenders->items->meeting];
    if (latest->arrival_s < call->lasted / 2 &&
        (call->operations > 2 || latest->kind == WAIT_LATE_RECEIVER))
        contenders->count = 0;
    return NULL;
}

static struct error *add_claim(struct survey *survey, const struct meeting *call, size_t first)
{
    const struct holdup *latest = &survey->holdups->items[first];
    struct sums *sums = &survey->sums.items[call->post];
    struct claim claim = {call->post, (uint32_t)first, (uint32_t)survey->holdups->count,
                          .rest_s = call->lasted - latest->behind_s,
                          .is_partial = latest->is_partial};
    claim.time_s = latest->weight * claim.rest_s;
    for (const struct holdup *part = latest; part < latest + (claim.end - first); part++)
        claim.time_s += latest->weight * part->wait_s;
    if (latest->weight == 1) {
        sums->sure_claims_s += claim.time_s;
        return NULL;
    }
    sums->whole_claims_s += claim.is_partial ? 0 : claim.time_s;
    return claims_push(&survey->claims, claim);
}

/* A partner keeps a meeting that this call has waited for so long, unless it was paused. */
static double unpaired_s(const struct survey *survey, uint32_t index, double part_s)
{
    const struct meetings *all = survey->all;
    const struct meeting *meeting = &all->list.items[index];
    const double threshold_s = all->ranks.items[meeting_rank(all, meeting)].threshold_s;
    const double chance = meeting->lasted < threshold_s ? meeting->lasted / threshold_s : 1;
    const bool counts = all->posts.items[meeting->post].is_selected &&
                        !survey->matches.items[index].is_paired &&
                        chance * 0x1p32 > meeting_draw(meeting->number);
    return counts ? part_s / chance : 0;
}

static struct error *add_call(struct survey *survey, uint32_t first, uint32_t end)
{
    const struct meeting *call = &survey->all->list.items[first];
    struct sums *sums = &survey->sums.items[call->post];
    double time_s = 0, wait_s = 0, least_chance = 1, until_s = INFINITY;
    uint32_t paired = 0;
    for (uint32_t i = first; i < end; i++) {
        const double chance = survey->matches.items[i].own_chance;
        const double part_s = (double)call->lasted / MAX(call->operations, end - first);
        sums->sure_time_s += chance == 1 ? part_s : 0;
        time_s += chance > 0 && chance < 1 ? part_s / chance : 0;
        least_chance = fmin(least_chance, chance > 0 ? chance : 1);
        paired += survey->matches.items[i].is_paired;
        survey->all->unpaired_s += unpaired_s(survey, i, part_s);
    }
    TRY(line_up(survey, first, end));
    const size_t first_holdup = survey->holdups->count;
    vector_for_each (contender, &survey->contenders) {
        const struct match *match = &survey->matches.items[contender->meeting];
        const double own_s = fmin(match->arrival_s, until_s) - match->from_s;
        until_s = fmin(until_s, match->from_s);
        if (own_s <= 0)
            continue;
        const double chance = exchanges_chance(&survey->exchanges, contender->meeting);
        wait_s += match->chance < 1 ? own_s / chance : 0;
        least_chance = fmin(least_chance, chance);
        TRY(holdups_push(survey->holdups,
                         (struct holdup){contender->meeting, match->late, 0, (float)own_s,
                                         match->arrival_s, (float)(1 / chance), match->kind,
                                         match->needed_call, paired < call->operations}));
    }
    if (first_holdup < survey->holdups->count)
        TRY(add_claim(survey, call, first_holdup));
    sums->time_s += time_s;
    sums->wait_s += wait_s;
    sums->time_squares += (1 - least_chance) * time_s * time_s;
    sums->products += (1 - least_chance) * time_s * wait_s;
    sums->wait_squares += (1 - least_chance) * wait_s * wait_s;
    return NULL;
}

/* The probe's exact time at the site corrects for the luck of the draw. */
static double correction(const struct sums *sums, const struct post *post)
{
    const double ratio = sums->time_s > 0 ? (post->time_s - sums->sure_time_s) / sums->time_s : 1;
    return fmin(fmax(ratio, 1.0 / MOST_CORRECTION), MOST_CORRECTION);
}

static uint64_t rest_of(const void *claim)
{
    return key_of_float(((const struct claim *)claim)->rest_s);
}

/*
 * Calls can seem to add up to more than their site's time, mostly since each kept operation stands
 * for whole calls. Those that ended soonest after their arrival are then the likeliest to have been
 * the last, and get the time first: the claims come in that order.
 */
static void settle_claims(struct survey *survey)
{
    vector_for_each (claim, &survey->claims) {
        struct sums *sums = &survey->sums.items[claim->post];
        const struct post *post = &survey->all->posts.items[claim->post];
        const double factor = correction(sums, post);
        const double room_s = fmax(post->time_s - sums->sure_claims_s, 0);
        double scale = fmin(factor, room_s / sums->whole_claims_s);
        if (claim->is_partial) {
            const double left_s = room_s - factor * sums->whole_claims_s - sums->granted_s;
            scale = fmin(factor, fmax(left_s, 0) / claim->time_s);
            sums->granted_s += scale * claim->time_s;
        }
        for (uint32_t i = claim->first; i < claim->end; i++)
            survey->holdups->items[i].weight *= (float)scale;
    }
}

static double error_of(const struct sums *sums, const struct post *post)
{
    const double ratio = sums->time_s > 0 ? sums->wait_s / sums->time_s : 0;
    const double variance =
        sums->wait_squares - 2 * ratio * sums->products + ratio * ratio * sums->time_squares;
    return correction(sums, post) * sqrt(fmax(variance, 0));
}

struct error *holdups_find(struct meetings *all, struct holdups *holdups, double *estimated_s)
{
    AUTO(survey) struct survey survey = {.all = all, .holdups = holdups};
    TRY(meetings_match(all, &survey.matches));
    survey.exchanges = (struct exchanges){.all = all, .matches = &survey.matches};
    TRY(exchanges_weigh(&survey.exchanges));
    TRY(sums_list_resize(&survey.sums, all->posts.count));
    for (uint32_t first = 0, end = 0; first < all->list.count; first = end) {
        for (end++; end < all->list.count && all->list.items[end].joins_call;)
            end++;
        TRY(add_call(&survey, first, end));
    }
    TRY(vector_sort_by_key(&survey.claims, rest_of));
    settle_claims(&survey);
    *estimated_s = 0;
    vector_for_each (holdup, holdups) {
        const struct match *match = &survey.matches.items[holdup->waiter];
        const uint32_t index = all->list.items[holdup->waiter].post;
        const struct sums *sums = &survey.sums.items[index];
        struct post *post = &all->posts.items[index];
        const double wait_s = (double)holdup->weight * holdup->wait_s;
        post->wait_s += wait_s;
        post->error_s = error_of(sums, post);
        all->spots.items[post->spot].value.wait_s += wait_s;
        *estimated_s += match->is_estimate && post->is_selected ? wait_s : 0;
    }
    return NULL;
}
