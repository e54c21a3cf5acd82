/* The summary's findings about the heap. */
#ifndef RANKPROF_ANALYSIS_HEAP_FINDINGS_H
#define RANKPROF_ANALYSIS_HEAP_FINDINGS_H

#include "analysis/heap/overview.h"
#include "analysis/heap/tallies.h"

/* An amount of one rank's, and the place that has most of it. */
struct heap_case {
    uint32_t rank;
    const char *host; /* NULL if there is no such rank */
    double bytes, untouched_bytes;
    uint32_t caller, call;
    double caller_bytes;
};

/* All zeroes is the start. */
struct heap_findings {
    struct heap_overview overview;
    struct heap_tallies tallies;
    struct heap_case peak;
    /* The rank that looks most like it ran out of memory. */
    struct heap_case end;
    double refused_bytes;
    uint32_t refused_caller;
    bool was_killed; /* as opposed to last seen */
};

void heap_findings_deinit(struct heap_findings *findings);

MUST_USE struct error *heap_findings_add(struct heap_findings *findings, struct analysis *analysis,
                                         const struct slice *slice);

/* Adds rows to a table of findings. */
MUST_USE struct error *heap_findings_find(struct heap_findings *findings, struct analysis *analysis,
                                          struct table *table);

#endif
