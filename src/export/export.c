#include "export/export.h"

#include <zlib.h>

#include "base/scope.h"

const struct exporter *const exporters[] = {
    &cube_exporter,       &tau_exporter,  &callgrind_exporter, &pprof_exporter,
    &speedscope_exporter, &otf2_exporter, &perfetto_exporter,  NULL,
};

struct needs export_needs(const struct exporter *exporter, const struct launch *launch)
{
    struct needs needs = exporter->needs;
    needs.timeline |= exporter->wants_trace || (needs.meetings && trace_exists(launch));
    /* Samples alone have no other side to find. */
    needs.every_rank |= exporter->wants_trace && trace_exists(launch);
    return needs;
}

static struct error *fold_ranks(const struct exporter *exporter, struct export_job *job,
                                struct trace *trace, struct progress *progress)
{
    struct profile *profile = job->profile;
    bool any_rank = false, any_thread = false, any_time = false;
    for (const struct slice *slice;;) {
        TRY(profile_next(profile, &slice));
        if (!slice)
            break;
        bool selected = spans_admit(&profile->selection->ranks, slice->number);
        any_rank |= selected;
        any_thread |= selected && slice->threads.count;
        any_time |= selected && slice->costs.count;
        if (exporter->wants_trace)
            TRY(trace_add(trace, profile, slice));
        if (exporter->add && (selected || exporter->needs.every_rank))
            TRY(exporter->add(job, slice));
        progress_update(progress, profile->files_done, profile->wanted.count);
    }
    TRY(profile_conclude(profile));
    /* The profile cannot tell if it had to read every rank. */
    if (!any_rank)
        return error_new("--rank selects nothing that can be read; --ranks shows the ranks");
    if (!any_thread && profile->selection->threads.count)
        return error_new("--thread selects nothing; --threads shows the threads and their numbers");
    if (!any_time && !exporter->wants_trace)
        return error_new("there is nothing to export: no working thread ran in the selection; "
                         "--threads shows the threads, and which are helpers");
    return NULL;
}

static struct error *fold_and_write(const struct exporter *exporter, struct export_job *job,
                                    struct trace *trace, struct progress *progress)
{
    TRY(fold_ranks(exporter, job, trace, progress));
    if (exporter->wants_trace)
        TRY(trace_conclude(trace, job->profile));
    TRY(code_label(&job->profile->code));
    return exporter->write(job);
}

struct error *export_write(const struct exporter *exporter, struct export_job *job,
                           struct progress *progress)
{
    AUTO(trace) struct trace trace = {0};
    AUTO_FREE void *state = calloc(1, MAX(exporter->state_size, 1));
    if (!state)
        return error_no_memory();
    job->state = state;
    job->trace = exporter->wants_trace ? &trace : NULL;
    struct error *error = fold_and_write(exporter, job, &trace, progress);
    if (exporter->deinit)
        exporter->deinit(state);
    job->state = NULL;
    job->trace = NULL;
    return error;
}

bool export_is_ours(const char *path, size_t offset, const char *start)
{
    static const char name[] = "rankprof ";
    char head[4 * KIB];
    gzFile file = gzopen(path, "re");
    if (!file)
        return false;
    int size = gzread(file, head, sizeof head);
    gzclose(file);
    return size >= (int)(offset + strlen(start)) && !memcmp(head + offset, start, strlen(start)) &&
           memmem(head, (size_t)size, name, strlen(name));
}
