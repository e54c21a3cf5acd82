/* Puts what a trace file names into the profile's code, so that all ranks and views share it. */
#include "base/scope.h"
#include "trace/builder.h"

static struct error *add_site(struct trace *trace, struct code *code, const struct rank *names,
                              const struct rank_site *site, struct u32_vector *indexes)
{
    struct site_name key;
    struct site_names_entry *entry;
    TRY(code_call(code, site->function, &key.function));
    TRY(code_frame_path(code, names, site->frame, &key.path, NULL));
    TRY(site_names_insert(&trace->builder->sites, key, &entry));
    const uint32_t index = (uint32_t)(entry - trace->builder->sites.items);
    if (index == trace->sites.count)
        TRY(trace_sites_push(&trace->sites,
                             (struct trace_site){code_function(code, key.function)->name,
                                                 key.function, key.path, site->kind}));
    return u32_vector_push(indexes, index);
}

static struct error *add_construct(struct trace *trace, struct code *code, const struct rank *names,
                                   const struct rank_construct *construct,
                                   struct u32_vector *indexes)
{
    struct construct_name key = {.kind = construct->kind};
    struct construct_names_entry *entry;
    TRY(code_frame_path(code, names, construct->frame, &key.path, NULL));
    TRY(code_frame_path(code, names, construct->body, &key.body, NULL));
    TRY(construct_names_insert(&trace->builder->constructs, key, &entry));
    const uint32_t index = (uint32_t)(entry - trace->builder->constructs.items);
    if (index == trace->constructs.count)
        TRY(trace_constructs_push(&trace->constructs,
                                  (struct trace_construct){key.kind, key.path, key.body}));
    return u32_vector_push(indexes, index);
}

/* A runtime's stacks do not say what it waits for, but the wait around the sample does. */
static struct error *name_wait(const struct trace *trace, struct code *code,
                               const struct traced_wait *wait, enum rank_metric metric,
                               uint32_t *path)
{
    if (code_in_runtime(code, *path))
        *path = code_caller(code, *path);
    else if (code_place(code, *path)->function != PATH_UNKNOWN && metric != RANK_BLOCKED)
        return NULL;
    bool is_lock = trace->constructs.items[wait->construct].kind >= CONSTRUCT_CRITICAL;
    return code_extend(code, is_lock ? PATH_LOCK : PATH_BARRIER, path);
}

static struct error *place_samples(const struct trace *trace, struct code *code,
                                   const struct slice *slice, const struct u32_vector *paths,
                                   struct trace_thread *thread)
{
    const struct traced_waits *waits = &thread->events.waits;
    size_t wait = 0;
    vector_for_each (sample, &thread->events.samples) {
        struct cost cost = {.path = paths->items[sample->node]};
        while (wait < waits->count && waits->items[wait].left <= sample->time)
            wait++;
        if (wait < waits->count && waits->items[wait].entered <= sample->time)
            TRY(name_wait(trace, code, &waits->items[wait], sample->metric, &cost.path));
        slice_place_cost(slice, code, thread->role, sample->metric, &cost);
        sample->node = cost.path;
    }
    return NULL;
}

struct error *names_translate(struct trace *trace, struct profile *profile,
                              const struct slice *slice, const struct rank *names,
                              struct trace_rank *rank)
{
    struct code *code = &profile->code;
    AUTO(bearings) struct bearings bearings = {0};
    AUTO(u32_vector) struct u32_vector sites = {0};
    AUTO(u32_vector) struct u32_vector constructs = {0};
    TRY(atlas_look_up(&profile->atlas, names, &bearings));
    TRY(atlas_complete(&profile->atlas, code, names, &bearings));
    TRY(u32_vector_reserve(&sites, names->mpi.sites.count));
    TRY(u32_vector_reserve(&constructs, names->openmp.constructs.count));
    vector_for_each (site, &names->mpi.sites)
        TRY(add_site(trace, code, names, site, &sites));
    vector_for_each (construct, &names->openmp.constructs)
        TRY(add_construct(trace, code, names, construct, &constructs));

    vector_for_each (thread, &rank->threads) {
        vector_for_each (call, &thread->events.calls)
            call->site = sites.items[call->site];
        vector_for_each (wait, &thread->events.waits)
            wait->construct = constructs.items[wait->construct];
        vector_for_each (region, &thread->events.regions) {
            region->construct = constructs.items[region->construct];
            region->node =
                slice_shown_path(slice, code, bearings.paths.items[region->node], ROLE_MAIN);
        }
        TRY(place_samples(trace, code, slice, &bearings.paths, thread));
    }
    return NULL;
}
