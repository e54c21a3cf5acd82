/* What --trace-filter leaves in a trace. */
#ifndef RANKPROF_RECORD_TRACE_FILTER_H
#define RANKPROF_RECORD_TRACE_FILTER_H

#include <stdbool.h>

#include "base/error.h"
#include "probe/shared.h"

struct trace_filter {
    bool wants_rank;
    bool wants_openmp;
    bool wants_function[MAX_FUNCTIONS];
    bool drops_events; /* and not only ranks */
};

/* `text` can be NULL, for everything. `ranks` is the launch's size, or 0 if that is not known. */
MUST_USE struct error *trace_filter_parse(const char *text, unsigned rank, unsigned ranks,
                                          struct trace_filter *filter);

/* By its name in C. */
bool trace_filter_admits(const struct trace_filter *filter, const char *function);

#endif
