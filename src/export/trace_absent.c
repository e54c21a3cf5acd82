/* Stands in until src/trace has its code. */
#include "trace/trace.h"

bool trace_exists(const struct launch *launch)
{
    (void)launch;
    return false;
}

struct error *trace_add(struct trace *trace, struct profile *profile, const struct slice *slice)
{
    (void)slice;
    return trace_conclude(trace, profile);
}

struct error *trace_conclude(struct trace *trace, struct profile *profile)
{
    (void)trace, (void)profile;
    return error_new("this build cannot read timelines");
}

void trace_deinit(struct trace *trace)
{
    (void)trace;
}
