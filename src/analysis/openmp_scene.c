#include "analysis/openmp_scene.h"

#include <math.h>

#include "base/scope.h"

/* Of the team's time. Less than this is mostly the moment that a sleeper takes to wake. */
#define STARVED_SHARE 0.05

void openmp_scene_deinit(struct openmp_scene *scene)
{
    vector_for_each (visits, &scene->visits) {
        vector_for_each (visit, visits)
            clues_deinit(&visit->clues);
        visits_deinit(visits);
    }
    visits_by_construct_deinit(&scene->visits);
    teammates_deinit(&scene->threads);
}

struct clue openmp_scene_clue(const struct openmp_scene *scene, const struct tagged *tagged)
{
    uint32_t path = tagged->path;
    return (struct clue){.path = path == PATH_ROOT ? PATH_UNKNOWN
                                                   : code_traits(scene->code, path)->folded,
                         .lateness = tagged->tag ? tagged->tag->lateness : LATENESS_EVEN,
                         .time = {tagged->seconds, tagged_variance(tagged)}};
}

struct unseen thread_unseen(const struct rank_thread *thread)
{
    bool seen[RANK_STATE_COUNT] = {0};
    struct unseen unseen = {0};
    vector_for_each (weight, &thread->weights)
        seen[weight->metric] |= weight->value > 0;
    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        double *sum = state == RANK_RUNQUEUE ? &unseen.no_cpu_s
                      : state == RANK_KERNEL ? &unseen.kernel_s
                                             : &unseen.other_s;
        *sum += seen[state] ? 0 : seconds_of(thread->ledger.ns[state]);
    }
    return unseen;
}

/* Threads come in order, so this one's visit is the last, if it has one. */
static struct error *add_clue(struct openmp_scene *scene, uint32_t thread, uint32_t construct,
                              const struct tagged *tagged)
{
    struct visits *visits = &scene->visits.items[construct];
    if (!visits->count || visits->items[visits->count - 1].thread != thread)
        return NULL;
    return clues_push(&visits->items[visits->count - 1].clues, openmp_scene_clue(scene, tagged));
}

static struct error *add_thread(struct openmp_scene *scene, uint32_t number)
{
    const struct rank *rank = &scene->slice->rank;
    const struct rank_thread *thread = scene->slice->cast.items[number].thread;
    scene->threads.items[number].unseen = thread_unseen(thread);
    vector_for_each (total, &thread->openmp.totals)
        TRY(visits_push(&scene->visits.items[total->construct],
                        (struct visit){.thread = number, .total = total}));
    vector_for_each (tagged, &scene->slice->tagged.items[number]) {
        if (!tag_is(tagged->tag, OPENMP_WORK))
            continue;
        uint32_t barrier = tagged->tag->barrier, construct = tagged->tag->construct;
        if (barrier != RANK_NO_CONSTRUCT && !construct_is_lock(rank, barrier))
            TRY(add_clue(scene, number, barrier, tagged));
        if (construct_is_lock(rank, construct))
            TRY(add_clue(scene, number, construct, tagged));
    }
    return NULL;
}

static double find_starvation(const struct openmp_scene *scene)
{
    double queued_s = 0, life_s = 0, team = 0;
    struct openmp_time time = {0};
    vector_for_each (member, &scene->slice->cast) {
        const struct rank_thread *thread = member->thread;
        if (!thread->openmp.totals.count)
            continue;
        queued_s += seconds_of(thread->ledger.ns[RANK_RUNQUEUE]);
        life_s += seconds_of(slice_is_partial(scene->slice)
                                 ? ledger_ns(&thread->ledger)
                                 : subtract_or_zero(thread->end_ns, thread->start_ns));
        vector_for_each (total, &thread->openmp.totals)
            openmp_time_add_total(&time, &scene->slice->rank, total);
    }
    vector_for_each (construct, &scene->slice->rank.openmp.constructs)
        team = fmax(team, construct->largest_team);
    double wait_s = time.losses[LOSS_BARRIER] + time.losses[LOSS_LOCK];
    if (queued_s < STARVED_SHARE * life_s || wait_s <= 0)
        return 0;
    return fmin(queued_s * fmax(team - 1, 1) / wait_s, 1);
}

struct error *openmp_scene_init(struct openmp_scene *scene, const struct slice *slice,
                                struct code *code)
{
    *scene = (struct openmp_scene){.slice = slice, .code = code};
    TRY(teammates_resize(&scene->threads, slice->cast.count));
    TRY(visits_by_construct_resize(&scene->visits, slice->rank.openmp.constructs.count));
    vector_for_each (thread, &slice->threads)
        scene->threads.items[thread->number].selected = true;
    for (uint32_t number = 0; number < slice->cast.count; number++)
        TRY(add_thread(scene, number));
    scene->starvation = find_starvation(scene);
    return NULL;
}

double openmp_scene_wait(const struct openmp_scene *scene, uint32_t construct, double *all_s)
{
    double selected_s = *all_s = 0;
    vector_for_each (visit, &scene->visits.items[construct]) {
        double seconds = seconds_of(visit->total->ns[OPENMP_WAIT]);
        *all_s += seconds;
        selected_s += scene->threads.items[visit->thread].selected ? seconds : 0;
    }
    return selected_s;
}

struct unseen openmp_scene_gap(const struct openmp_scene *scene, uint32_t thread, double clock_s,
                               struct sampled sampled)
{
    struct unseen gap = {0}, all = scene->threads.items[thread].unseen;
    double gap_s = clock_s - sampled.seconds;
    if (gap_s > sqrt(sampled.variance) && unseen_sum(all) > 0)
        unseen_add(&gap, all, fmin(gap_s / unseen_sum(all), 1));
    return gap;
}

const char *construct_wait_name(enum construct_kind kind)
{
    static const char *const names[CONSTRUCT_KIND_COUNT] = {[CONSTRUCT_TASKWAIT] = "taskwait",
                                                            [CONSTRUCT_CRITICAL] = "critical",
                                                            [CONSTRUCT_LOCK] = "lock",
                                                            [CONSTRUCT_ORDERED] = "ordered",
                                                            [CONSTRUCT_ATOMIC] = "atomic"};
    return kind >= CONSTRUCT_KIND_COUNT ? "lock" : names[kind] ? names[kind] : "barrier";
}

struct error *construct_site(struct code *code, const struct rank *rank, uint32_t construct,
                             uint32_t *path)
{
    const struct rank_construct *found = &rank->openmp.constructs.items[construct];
    const struct rank_construct *region = &rank->openmp.constructs.items[found->region];
    /* gcc gives the call any line nearby, but the body's first byte the directive's. */
    if (found->frame == region->frame && region->body != RANK_UNKNOWN_FRAME) {
        TRY(code_frame_path(code, rank, region->body, path, NULL));
        while (code_caller(code, *path) != PATH_ROOT)
            *path = code_caller(code, *path);
        return NULL;
    }
    TRY(code_frame_path(code, rank, found->frame, path, NULL));
    *path = code_site_step(code, *path);
    return NULL;
}
