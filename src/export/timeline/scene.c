#include "export/timeline/scene.h"

struct error *scene_add(struct export_job *job, const struct slice *slice)
{
    struct scene *scene = job->state;
    struct memory_by_rank_entry *entry;
    TRY(memory_by_rank_insert(&scene->memory, slice->number, &entry));
    vector_for_each (point, &slice->rank.memory)
        TRY(rank_memory_push(&entry->value, *point));
    return NULL;
}

void scene_deinit(void *state)
{
    struct scene *scene = state;
    vector_for_each (entry, &scene->memory)
        rank_memory_deinit(&entry->value);
    memory_by_rank_deinit(&scene->memory);
    u32_vector_deinit(&scene->ranks);
    u32_vector_deinit(&scene->seats);
}

bool scene_shows_thread(const struct scene *scene, const struct trace_rank *rank, uint32_t thread)
{
    const struct trace_thread *found = &rank->threads.items[thread];
    return rank->is_selected && found->is_selected &&
           (scene->shows_helpers || !role_is_helper(found->role) || found->events.calls.count);
}

struct error *scene_open(struct export_job *job, struct scene **opened)
{
    struct scene *scene = *opened = job->state;
    const struct selection *selection = job->profile->selection;
    const struct trace *trace = scene->trace = job->trace;
    scene->code = &job->profile->code;
    scene->from = trace->from;
    double to = selection->window.to * (double)SECOND + 0.5;
    scene->to = selection->timed && to < 0x1p63 ? (uint64_t)to : UINT64_MAX;
    scene->shows_helpers = selection->threads.count;

    for (uint32_t index = 0; index < trace->ranks.count; index++) {
        const struct trace_rank *rank = &trace->ranks.items[index];
        bool is_shown = false;
        for (uint32_t thread = 0; thread < rank->threads.count; thread++)
            is_shown |= scene_shows_thread(scene, rank, thread);
        TRY(u32_vector_push(&scene->seats, is_shown ? (uint32_t)scene->ranks.count : TRACE_NONE));
        if (is_shown)
            TRY(u32_vector_push(&scene->ranks, index));
    }
    if (!scene->ranks.count)
        return error_new("no thread is selected; --threads shows the threads and their numbers");
    return NULL;
}

struct error *scene_memory(const struct scene *scene, const struct trace_rank *rank,
                           struct memory_steps *steps)
{
    steps->count = 0;
    const struct memory_by_rank_entry *entry = memory_by_rank_find(&scene->memory, rank->number);
    if (!entry)
        return NULL;
    uint64_t from = rank->began;
    vector_for_each (point, &entry->value) {
        uint64_t to = MAX(from, rank->began + point->time_ms * MILLISECOND);
        if (scene_has_span(scene, from, to))
            TRY(memory_steps_push(steps,
                                  (struct memory_step){MAX(from, scene->from), MIN(to, scene->to),
                                                       point->rss_bytes}));
        from = to;
    }
    return NULL;
}

const char *scene_early_end(const struct scene *scene, const struct trace_rank *rank,
                            const struct trace_thread *thread, uint64_t *time)
{
    if (!rank->is_traced || rank->ending == TRACE_COMPLETE)
        return NULL;
    *time = rank->until;
    vector_for_each (call, &thread->events.calls)
        *time = MAX(*time, call->left);
    vector_for_each (region, &thread->events.regions)
        *time = MAX(*time, region->left);
    if (!scene_has_moment(scene, *time))
        return NULL;
    return rank->ending == TRACE_LIMITED   ? "the trace reached its limit"
           : rank->ending == TRACE_STOPPED ? "the trace was stopped"
                                           : "the trace is cut off";
}

uint32_t scene_construct_step(const struct scene *scene, uint32_t construct)
{
    const struct trace_construct *found = &scene->trace->constructs.items[construct];
    if (found->kind != CONSTRUCT_REGION || found->body == PATH_UNKNOWN || found->body == PATH_ROOT)
        return code_site_step(scene->code, found->path);
    /* gcc gives the call any line nearby, but the body's first byte the directive's. */
    uint32_t step = found->body;
    while (code_caller(scene->code, step) != PATH_ROOT)
        step = code_caller(scene->code, step);
    return step;
}

struct error *scene_name_construct(const struct scene *scene, uint32_t construct, bool is_wait,
                                   char **name)
{
    static const char *const waits[CONSTRUCT_KIND_COUNT] = {
        [CONSTRUCT_OTHER] = "!$omp wait",        [CONSTRUCT_REGION] = "!$omp implicit barrier",
        [CONSTRUCT_BARRIER] = "!$omp barrier",   [CONSTRUCT_TASKWAIT] = "!$omp taskwait",
        [CONSTRUCT_CRITICAL] = "!$omp critical", [CONSTRUCT_LOCK] = "omp_set_lock",
        [CONSTRUCT_ORDERED] = "!$omp ordered",   [CONSTRUCT_ATOMIC] = "!$omp atomic",
    };
    const char *kind =
        is_wait ? waits[scene->trace->constructs.items[construct].kind] : "!$omp parallel";
    uint32_t step = scene_construct_step(scene, construct);
    const struct place *place = code_place(scene->code, step);
    if (!place->file || !place->line)
        return text_set(name, "%s @%s", kind, code_path_function(scene->code, step)->label);
    const char *slash = strrchr(place->file, '/');
    return text_set(name, "%s @%s:%u", kind, slash ? slash + 1 : place->file, place->line);
}

uint32_t scene_sample_path(const struct traced_sample *sample)
{
    return sample->node == PATH_ROOT ? state_pathless(sample->metric) : sample->node;
}

struct error *scene_unroll(const struct scene *scene, uint32_t path, struct u32_vector *steps)
{
    size_t depth = 0;
    for (uint32_t step = path; step != PATH_ROOT; step = code_caller(scene->code, step))
        depth++;
    TRY(u32_vector_resize(steps, depth));
    for (uint32_t step = path; depth; step = code_caller(scene->code, step))
        steps->items[--depth] = step;
    return NULL;
}
