/*
 * Compares the stretches of work that came late to a barrier with those that came early. It goes by
 * stretches and not by threads, so the late thread can be another one each time.
 *
 * A sample stalls its thread, and can make a short stretch late. The late side then has more
 * samples than its time by the clock allows. That surplus is ordinary work, and is taken out again.
 */
#include <math.h>

#include "analysis/openmp_case.h"

#define SHORT_STRETCH_S 1e-3
#define STEADY 0.75 /* of a thread's stretches */
/* Among more than two, the latest is later than the mean of the late, and those wait too. */
#define MOST_LEVERAGE 3

/* One side of the comparison. */
struct side {
    double count, work_s;
    struct sampled sampled;
    struct unseen unseen; /* a part of `work_s` */
};

struct comparison {
    bool is_short;
    struct side late, early;
};

static double mean_of_others(const struct visits *visits)
{
    double count = 0, work_s = 0;
    vector_for_each (visit, visits) {
        const struct rank_arrivals *stretches = visit->total->stretches;
        count += (double)stretches[LATENESS_EVEN].count + (double)stretches[LATENESS_EARLY].count;
        work_s += seconds_of(stretches[LATENESS_EVEN].work_ns + stretches[LATENESS_EARLY].work_ns);
    }
    return count > 0 ? work_s / count : 0;
}

/* In short stretches, a thread's habit says more than how a sampled one ended. */
static enum lateness side_of(const struct visit *visit, const struct clue *clue, bool is_short)
{
    const struct rank_arrivals *stretches = visit->total->stretches;
    double late = (double)stretches[LATENESS_LATE].count;
    double early = (double)stretches[LATENESS_EARLY].count;
    double all = late + early + (double)stretches[LATENESS_EVEN].count;
    if (!is_short)
        return clue->lateness;
    if (late >= STEADY * all || early >= STEADY * all)
        return late > early ? LATENESS_LATE : LATENESS_EARLY;
    return clue->lateness == LATENESS_LATE ? LATENESS_LATE : LATENESS_EARLY;
}

static void side_add(struct side *side, struct rank_arrivals stretches, struct sampled sampled,
                     struct unseen unseen)
{
    side->count += (double)stretches.count;
    side->work_s += seconds_of(stretches.work_ns);
    sampled_add(&side->sampled, sampled);
    unseen_add(&side->unseen, unseen, 1);
}

static struct error *weigh(struct comparison *comparison, struct openmp_case *found,
                           const struct openmp_scene *scene, const struct visit *visit)
{
    const struct rank_arrivals *stretches = visit->total->stretches;
    struct sampled sampled[LATENESS_COUNT] = {0}, all = {0};
    struct unseen unseen[LATENESS_COUNT] = {0};
    double all_s = 0, late_s = seconds_of(stretches[LATENESS_LATE].work_ns);
    vector_for_each (clue, &visit->clues)
        sampled_add(&sampled[side_of(visit, clue, comparison->is_short)], clue->time);
    for (int side = 0; side < LATENESS_COUNT; side++) {
        double work_s = seconds_of(stretches[side].work_ns);
        if (!comparison->is_short)
            unseen[side] = openmp_scene_gap(scene, visit->thread, work_s, sampled[side]);
        all_s += work_s;
        sampled_add(&all, sampled[side]);
    }
    /* A short stretch that loses its CPU is late. */
    if (comparison->is_short) {
        struct unseen gap = openmp_scene_gap(scene, visit->thread, all_s, all);
        unseen_add(&unseen[LATENESS_LATE], gap, fmin(late_s / unseen_sum(gap), 1));
    }
    side_add(&comparison->late, stretches[LATENESS_LATE], sampled[LATENESS_LATE],
             unseen[LATENESS_LATE]);
    side_add(&comparison->early, stretches[LATENESS_EARLY], sampled[LATENESS_EARLY],
             unseen[LATENESS_EARLY]);
    return openmp_case_add_hidden(found, scene, visit->thread, unseen_sum(unseen[LATENESS_LATE]));
}

/* A thread is as much to blame as it waits less than the others, or works longer when late. */
static struct error *name_late(struct openmp_case *found, const struct visits *visits,
                               const struct side *early)
{
    vector_for_each (visit, visits) {
        struct rank_arrivals late = visit->total->stretches[LATENESS_LATE];
        double beyond_s =
            seconds_of(late.work_ns) - (double)late.count * early->work_s / early->count;
        TRY(openmp_case_add_late(found, visit->thread,
                                 fmax(beyond_s, (double)late.count * seconds_of(MICROSECOND))));
    }
    return NULL;
}

/* The factors turn each side's seconds into seconds of waiting. */
static struct error *add_clues(struct openmp_case *found, const struct visits *visits,
                               const struct comparison *comparison, double late_factor,
                               double early_factor)
{
    const struct side *late = &comparison->late, *early = &comparison->early;
    double surplus_s = fmax(late->sampled.seconds - (late->work_s - unseen_sum(late->unseen)), 0);
    double early_s = early->work_s - unseen_sum(early->unseen), seen_s = early->sampled.seconds;
    /* Without samples of the early ones, all that the late ones do would seem to be excess. */
    if (seen_s <= 0 && early_factor * early_s > late_factor * late->work_s / 10)
        return NULL;
    vector_for_each (visit, visits) {
        vector_for_each (clue, &visit->clues) {
            enum lateness side = side_of(visit, clue, comparison->is_short);
            if (side == LATENESS_LATE)
                TRY(openmp_case_add_clue(found, clue, late_factor));
            if (side != LATENESS_EARLY || seen_s <= 0)
                continue;
            double out = late_factor * surplus_s / seen_s, in = early_factor * early_s / seen_s;
            TRY(excess_add(&found->excess, clue->path,
                           (struct contrast){-out * clue->time.seconds, in * clue->time.seconds,
                                             (out + in) * (out + in) * clue->time.variance}));
        }
    }
    return NULL;
}

struct error *openmp_cases_add_barrier(struct openmp_cases *cases, const struct openmp_scene *scene,
                                       uint32_t construct)
{
    const struct rank *rank = &scene->slice->rank;
    const struct visits *visits = &scene->visits.items[construct];
    struct delay wait = {.kind = WAIT_OPENMP_BARRIER,
                         .call =
                             construct_wait_name(rank->openmp.constructs.items[construct].kind)};
    struct openmp_case *found;
    double all_s;
    if ((wait.wait_s = openmp_scene_wait(scene, construct, &all_s)) <= 0)
        return NULL;
    TRY(construct_site(scene->code, rank, construct, &wait.site));
    TRY(openmp_case_open(cases, scene, wait, &found));

    struct comparison comparison = {.is_short = mean_of_others(visits) < SHORT_STRETCH_S};
    const struct side *late = &comparison.late, *early = &comparison.early;
    vector_for_each (visit, visits)
        TRY(weigh(&comparison, found, scene, visit));
    if (late->count <= 0 || early->count <= 0)
        return NULL;
    TRY(name_late(found, visits, early));
    double per_late = early->count / late->count;
    double difference_s = per_late * late->work_s - early->work_s;
    if (difference_s <= 0)
        return NULL;
    double factor =
        fmin(all_s / difference_s, visits->count > 2 ? MOST_LEVERAGE : 1) * wait.wait_s / all_s;
    unseen_add(&found->unseen, late->unseen, factor * per_late);
    unseen_add(&found->unseen, early->unseen, -factor);
    return add_clues(found, visits, &comparison, factor * per_late, factor);
}
