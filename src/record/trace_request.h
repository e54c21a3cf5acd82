/* What the options ask of a trace. */
#ifndef RANKPROF_RECORD_TRACE_REQUEST_H
#define RANKPROF_RECORD_TRACE_REQUEST_H

#include "record/identity.h"
#include "record/trace_filter.h"

/* All zeroes is no trace. */
struct trace_request {
    bool is_wanted;                       /* of this rank, once the request is resolved */
    const char *limit_text, *filter_text; /* as they were given, or NULL */
    uint64_t limit;                       /* of this rank's file, in bytes */
    struct trace_filter filter;
};

/* Fills in the rest from the first three. */
MUST_USE struct error *trace_request_resolve(struct trace_request *request,
                                             const struct identity *identity);

#endif
