/*
 * Shares the workers' idle time among what their leader did meanwhile: serial code, MPI calls, and
 * regions whose team left them out.
 */
#include <math.h>

#include "analysis/openmp_case.h"
#include "base/scope.h"

DEFINE_MAP(function_set, uint32_t, bool);
DEFINE_MAP(workers_by_region, uint32_t, double);

/* Of the selected workers. */
struct idleness {
    double serial_s, mpi_s, left_out_s;
};

static const struct delay idle = {.kind = WAIT_OPENMP_IDLE, .call = "idle"};

static struct idleness find_idleness(const struct slice *slice, const struct crew *crew)
{
    struct idleness found = {0};
    vector_for_each (thread, &slice->threads) {
        if (thread->recorded->pid != slice->cast.items[crew->leader].thread->pid)
            continue;
        const double *losses = thread->openmp.losses;
        double serial_s = fmin(losses[LOSS_SERIAL], crew->serial_s - crew->mpi_s);
        found.mpi_s += losses[LOSS_MPI];
        found.serial_s += serial_s;
        found.left_out_s += losses[LOSS_SERIAL] - serial_s;
    }
    return found;
}

static struct error *add_calls(struct openmp_cases *cases, const struct openmp_scene *scene,
                               const struct crew *crew, double idle_s)
{
    vector_for_each (call, &crew->calls) {
        struct delay wait = idle;
        struct openmp_case *found;
        wait.wait_s = idle_s * call->value / crew->mpi_s;
        wait.cause_call = call->key.function;
        TRY(code_frame_path(scene->code, &scene->slice->rank, call->key.frame, &wait.cause, NULL));
        wait.cause = code_site_step(scene->code, wait.cause);
        TRY(openmp_case_open(cases, scene, wait, &found));
        TRY(openmp_case_add_late(found, crew->leader, wait.wait_s));
    }
    return NULL;
}

static uint32_t user_function(const struct code *code, uint32_t path)
{
    uint32_t user_path = code_traits(code, path)->user_path;
    return code_place(code, user_path == PATH_ROOT ? path : user_path)->function;
}

static struct error *add_serial(struct openmp_case *found, const struct openmp_scene *scene,
                                const struct crew *crew, const struct tagged_list *samples,
                                double idle_s)
{
    AUTO(function_set) struct function_set serial = {0};
    struct function_set_entry *entry;
    struct sampled sampled = {0};
    double serial_s = crew->serial_s - crew->mpi_s, factor = idle_s / serial_s;
    vector_for_each (tagged, samples) {
        struct clue clue = openmp_scene_clue(scene, tagged);
        if (tagged->tag || code_call_of(scene->code, clue.path))
            continue;
        sampled_add(&sampled, clue.time);
        TRY(openmp_case_add_clue(found, &clue, factor));
        TRY(function_set_insert(&serial, user_function(scene->code, clue.path), &entry));
    }
    /* A helper that regions call too is not what is serial: its serial caller is. */
    vector_for_each (tagged, samples) {
        struct clue clue = openmp_scene_clue(scene, tagged);
        double seconds = factor * clue.time.seconds;
        if (tag_is(tagged->tag, OPENMP_WORK) &&
            function_set_find(&serial, user_function(scene->code, clue.path)))
            TRY(excess_add(&found->excess, clue.path, (struct contrast){seconds, seconds, 0}));
    }
    sampled.variance += serial_s * seconds_of(scene->slice->rank.info.period_ns);
    struct unseen gap = openmp_scene_gap(scene, crew->leader, serial_s, sampled);
    unseen_add(&found->unseen, gap, factor);
    return openmp_case_add_hidden(found, scene, crew->leader, factor * unseen_sum(gap));
}

static struct error *add_small_teams(struct openmp_case *found, const struct openmp_scene *scene,
                                     const struct crew *crew, const struct tagged_list *samples,
                                     double idle_s)
{
    const struct rank_constructs *constructs = &scene->slice->rank.openmp.constructs;
    const struct rank_thread *leader = scene->slice->cast.items[crew->leader].thread;
    AUTO(workers_by_region) struct workers_by_region left_out = {0};
    struct workers_by_region_entry *region;
    double team = 0, all_s = 0;
    vector_for_each (construct, constructs)
        team = fmax(team, construct->largest_team);
    vector_for_each (total, &leader->openmp.totals) {
        if (!total->opened)
            continue;
        TRY(workers_by_region_insert(&left_out, total->construct, &region));
        region->value = fmax(team - (double)total->opened_threads / (double)total->opened, 0);
        all_s += region->value * seconds_of(total->opened_ns);
    }
    vector_for_each (tagged, samples) {
        if (!tag_is(tagged->tag, OPENMP_WORK) || all_s <= 0)
            continue;
        struct clue clue = openmp_scene_clue(scene, tagged);
        region =
            workers_by_region_find(&left_out, constructs->items[tagged->tag->construct].region);
        if (region && region->value > 0)
            TRY(openmp_case_add_clue(found, &clue, region->value * fmin(idle_s / all_s, 1)));
    }
    return NULL;
}

struct error *openmp_cases_add_idle(struct openmp_cases *cases, const struct openmp_scene *scene,
                                    const struct crew *crew)
{
    const struct tagged_list *samples = &scene->slice->tagged.items[crew->leader];
    struct idleness idleness = find_idleness(scene->slice, crew);
    struct delay wait = idle;
    struct openmp_case *found;
    if (idleness.mpi_s > 0)
        TRY(add_calls(cases, scene, crew, idleness.mpi_s));
    if ((wait.wait_s = idleness.serial_s + idleness.left_out_s) <= 0)
        return NULL;
    TRY(openmp_case_open(cases, scene, wait, &found));
    TRY(openmp_case_add_late(found, crew->leader, wait.wait_s));
    if (idleness.serial_s > 0)
        TRY(add_serial(found, scene, crew, samples, idleness.serial_s));
    return idleness.left_out_s > 0
               ? add_small_teams(found, scene, crew, samples, idleness.left_out_s)
               : NULL;
}
