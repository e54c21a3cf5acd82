#include "export/timeline/stage.h"

struct error *stage_add(struct export_job *job, const struct slice *slice)
{
    struct stage *stage = job->state;
    struct memory_by_rank_entry *entry;
    TRY(memory_by_rank_insert(&stage->memory, slice->number, &entry));
    vector_for_each (point, &slice->rank.memory)
        TRY(rank_memory_push(&entry->value, *point));
    return NULL;
}

void stage_deinit(void *state)
{
    struct stage *stage = state;
    vector_for_each (entry, &stage->memory)
        rank_memory_deinit(&entry->value);
    memory_by_rank_deinit(&stage->memory);
    u32_vector_deinit(&stage->ranks);
    u32_vector_deinit(&stage->seats);
}

bool stage_shows_thread(const struct stage *stage, const struct trace_rank *rank, uint32_t thread)
{
    const struct trace_thread *found = &rank->threads.items[thread];
    return rank->is_selected && found->is_selected &&
           (stage->shows_helpers || !role_is_helper(found->role));
}

static uint64_t nanoseconds_of(double seconds)
{
    const double ns = seconds * (double)SECOND + 0.5;
    return ns < 0x1p63 ? (uint64_t)ns : UINT64_MAX;
}

struct error *stage_open(struct export_job *job, struct stage **opened)
{
    struct stage *stage = *opened = job->state;
    const struct selection *selection = job->profile->selection;
    const struct trace *trace = stage->trace = job->trace;
    stage->code = &job->profile->code;
    stage->from = selection->timed ? nanoseconds_of(selection->window.from) : 0;
    stage->to = selection->timed ? nanoseconds_of(selection->window.to) : UINT64_MAX;
    stage->shows_helpers = selection->threads.count;

    for (uint32_t index = 0; index < trace->ranks.count; index++) {
        const struct trace_rank *rank = &trace->ranks.items[index];
        bool is_shown = false;
        for (uint32_t thread = 0; thread < rank->threads.count; thread++)
            is_shown |= stage_shows_thread(stage, rank, thread);
        TRY(u32_vector_push(&stage->seats, is_shown ? (uint32_t)stage->ranks.count : TRACE_NONE));
        if (is_shown)
            TRY(u32_vector_push(&stage->ranks, index));
    }
    if (!stage->ranks.count)
        return error_new("no thread is selected; --threads shows the threads and their numbers");
    return NULL;
}

struct error *stage_memory(const struct stage *stage, const struct trace_rank *rank,
                           struct memory_steps *steps)
{
    steps->count = 0;
    const struct memory_by_rank_entry *entry = memory_by_rank_find(&stage->memory, rank->number);
    if (!entry)
        return NULL;
    uint64_t from = rank->began;
    vector_for_each (point, &entry->value) {
        uint64_t to = MAX(from, rank->began + point->time_ms * MILLISECOND);
        if (stage_has_span(stage, from, to))
            TRY(memory_steps_push(steps,
                                  (struct memory_step){MAX(from, stage->from), MIN(to, stage->to),
                                                       point->rss_bytes}));
        from = to;
    }
    return NULL;
}

const char *stage_early_end(const struct stage *stage, const struct trace_rank *rank,
                            const struct trace_thread *thread, uint64_t *time)
{
    if (!rank->is_traced || rank->ending == TRACE_COMPLETE)
        return NULL;
    *time = rank->until;
    vector_for_each (call, &thread->events.calls)
        *time = MAX(*time, call->left);
    vector_for_each (region, &thread->events.regions)
        *time = MAX(*time, region->left);
    if (!stage_has_moment(stage, *time))
        return NULL;
    return rank->ending == TRACE_LIMITED   ? "the trace reached its limit"
           : rank->ending == TRACE_STOPPED ? "the trace was stopped"
                                           : "the trace is cut off";
}

uint32_t stage_construct_step(const struct stage *stage, uint32_t construct)
{
    const struct trace_construct *found = &stage->trace->constructs.items[construct];
    if (found->kind != CONSTRUCT_REGION || found->body == PATH_UNKNOWN || found->body == PATH_ROOT)
        return code_site_step(stage->code, found->path);
    /* gcc gives the call any line nearby, but the body's first byte the directive's. */
    uint32_t step = found->body;
    while (code_caller(stage->code, step) != PATH_ROOT)
        step = code_caller(stage->code, step);
    return step;
}

struct error *stage_name_construct(const struct stage *stage, uint32_t construct, bool is_wait,
                                   char **name)
{
    static const char *const waits[CONSTRUCT_KIND_COUNT] = {
        [CONSTRUCT_OTHER] = "!$omp wait",        [CONSTRUCT_REGION] = "!$omp implicit barrier",
        [CONSTRUCT_BARRIER] = "!$omp barrier",   [CONSTRUCT_TASKWAIT] = "!$omp taskwait",
        [CONSTRUCT_CRITICAL] = "!$omp critical", [CONSTRUCT_LOCK] = "omp_set_lock",
        [CONSTRUCT_ORDERED] = "!$omp ordered",   [CONSTRUCT_ATOMIC] = "!$omp atomic",
    };
    const char *kind =
        is_wait ? waits[stage->trace->constructs.items[construct].kind] : "!$omp parallel";
    uint32_t step = stage_construct_step(stage, construct);
    const struct place *place = code_place(stage->code, step);
    if (!place->file || !place->line)
        return text_set(name, "%s @%s", kind, code_path_function(stage->code, step)->label);
    const char *slash = strrchr(place->file, '/');
    return text_set(name, "%s @%s:%u", kind, slash ? slash + 1 : place->file, place->line);
}

uint32_t stage_sample_path(const struct traced_sample *sample)
{
    return sample->node == PATH_ROOT ? state_pathless(sample->metric) : sample->node;
}

struct error *stage_unroll(const struct stage *stage, uint32_t path, struct u32_vector *steps)
{
    size_t depth = 0;
    for (uint32_t step = path; step != PATH_ROOT; step = code_caller(stage->code, step))
        depth++;
    TRY(u32_vector_resize(steps, depth));
    for (uint32_t step = path; depth; step = code_caller(stage->code, step))
        steps->items[--depth] = step;
    return NULL;
}
