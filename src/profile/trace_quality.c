#include "profile/trace_quality.h"

#include "base/scope.h"
#include "format/rank_trace.h"

struct error *trace_quality_add_rank(struct quality *quality, const struct slice *slice,
                                     const struct launch *launch)
{
    const struct rank_info *info = &slice->rank.info;
    const struct trace_size estimate = trace_size_estimate(&slice->rank);
    quality->trace.estimate.least += estimate.least;
    quality->trace.estimate.most += estimate.most;
    /* Whoever removes all traces to make room wants to hear no more of them. */
    if (!launch->traced.count)
        return NULL;
    if (!launch_has_trace(launch, slice->number))
        return info->is_traced ? spans_add(&quality->trace.missing, slice->number) : NULL;
    AUTO(launch_trace) struct launch_trace file = {0};
    AUTO_ERROR struct error *error = launch_open_trace(launch, slice->number, &file);
    if (error)
        return spans_add(&quality->trace.missing, slice->number);
    quality->trace.ranks++;
    quality->trace.bytes += file.size;
    quality->trace.is_limited |= info->trace_ending == TRACE_LIMITED;
    quality->trace.is_stopped |= info->trace_ending == TRACE_STOPPED;
    quality->trace.is_unfinished |= info->trace_ending == TRACE_CUT;
    return file.size < info->trace_bytes ? spans_add(&quality->trace.cut, slice->number) : NULL;
}

static struct error *warn(struct quality *quality, const struct spans *ranks, const char *what)
{
    AUTO_FREE char *names = NULL;
    if (!ranks->count)
        return NULL;
    TRY(spans_name_ranks(ranks, &names));
    return text_list_add(&quality->warnings, "%s: %s", names, what);
}

/* The recorder's notes tell why a trace was limited or stopped, and a killed rank has a warning. */
struct error *trace_quality_conclude(struct quality *quality)
{
    TRY(warn(quality, &quality->trace.missing,
             "the trace file is missing or cannot be read; the profile is not affected"));
    return warn(quality, &quality->trace.cut,
                "the trace file is cut short (an unfinished copy?); the profile is not affected");
}

const char *trace_quality_ending(const struct quality *quality)
{
    if (!quality->trace.ranks)
        return NULL;
    if (quality->trace.is_unfinished || quality->trace.cut.count || quality->trace.missing.count)
        return "cut";
    return quality->trace.is_stopped   ? "stopped"
           : quality->trace.is_limited ? "limited"
                                       : "complete";
}
