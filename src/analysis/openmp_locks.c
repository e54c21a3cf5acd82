/* Shares the wait for a lock among the code that held it, at whichever line that took it. */
#include <math.h>

#include "analysis/openmp_case.h"

static bool share_a_lock(const struct rank_constructs *constructs, uint32_t one, uint32_t other)
{
    uint32_t lock = constructs->items[one].lock;
    return one == other || (lock && constructs->items[other].kind >= CONSTRUCT_CRITICAL &&
                            constructs->items[other].lock == lock);
}

static double held_at(const struct openmp_scene *scene, uint32_t construct)
{
    double seconds = 0;
    vector_for_each (visit, &scene->visits.items[construct])
        seconds += seconds_of(visit->total->ns[OPENMP_WORK]);
    return seconds;
}

/* `factor` turns seconds of holding into seconds of waiting. */
static struct error *add_holders(struct openmp_case *found, const struct openmp_scene *scene,
                                 uint32_t construct, double factor)
{
    vector_for_each (visit, &scene->visits.items[construct]) {
        double held_s = seconds_of(visit->total->ns[OPENMP_WORK]);
        struct sampled sampled = {0};
        vector_for_each (clue, &visit->clues) {
            sampled_add(&sampled, clue->time);
            TRY(openmp_case_add_clue(found, clue, factor));
        }
        /* In a lock that is held for a moment, no sample is no sign of anything. */
        sampled.variance += held_s * seconds_of(scene->slice->rank.info.period_ns);
        struct unseen gap = openmp_scene_gap(scene, visit->thread, held_s, sampled);
        unseen_add(&found->unseen, gap, factor);
        TRY(openmp_case_add_hidden(found, scene, visit->thread, unseen_sum(gap)));
        TRY(openmp_case_add_late(found, visit->thread, held_s));
    }
    double held_s = held_at(scene, construct);
    if (held_s <= found->holder_s)
        return NULL;
    found->holder_s = held_s;
    TRY(construct_site(scene->code, &scene->slice->rank, construct, &found->holder));
    if (found->holder == PATH_UNKNOWN)
        found->holder = PATH_ROOT;
    return NULL;
}

struct error *openmp_cases_add_lock(struct openmp_cases *cases, const struct openmp_scene *scene,
                                    uint32_t construct)
{
    const struct rank *rank = &scene->slice->rank;
    const struct rank_constructs *constructs = &rank->openmp.constructs;
    struct delay wait = {.kind = WAIT_OPENMP_LOCK,
                         .call = construct_wait_name(constructs->items[construct].kind)};
    struct openmp_case *found;
    double all_s, held_s = 0;
    if ((wait.wait_s = openmp_scene_wait(scene, construct, &all_s)) <= 0)
        return NULL;
    TRY(construct_site(scene->code, rank, construct, &wait.site));
    TRY(openmp_case_open(cases, scene, wait, &found));
    for (uint32_t other = 0; other < constructs->count; other++)
        held_s += share_a_lock(constructs, construct, other) ? held_at(scene, other) : 0;
    if (held_s <= 0)
        return NULL;

    /* A holder keeps at most all who come here waiting. The rest is handing the lock over. */
    double comers = (double)scene->visits.items[construct].count;
    double factor = fmin(all_s / held_s, comers) * wait.wait_s / all_s;
    for (uint32_t other = 0; other < constructs->count; other++)
        if (share_a_lock(constructs, construct, other))
            TRY(add_holders(found, scene, other, factor));
    return NULL;
}
