/* The heaps of whole ranks and hosts: the worst of each, the totals, and what they leave out. */
#ifndef RANKPROF_ANALYSIS_HEAP_OVERVIEW_H
#define RANKPROF_ANALYSIS_HEAP_OVERVIEW_H

#include "analysis/heap/sums.h"

#define HOST_HEAP_STEPS 256

/* The sum of its ranks' highs in each step of the selected time. */
struct host_heap {
    double steps[HOST_HEAP_STEPS];
    uint32_t ranks;
    double first_peak_bytes, first_peak_s; /* of its first rank */
};

DEFINE_MAP(host_heaps, const char *, struct host_heap);

struct heap_rank {
    double number; /* NAN if there is none */
    const char *host;
    double peak_bytes, peak_error, peak_s, max_rss_bytes;
};

/* All zeroes is the start. */
struct heap_overview {
    size_t observed_ranks, paused_ranks;
    size_t summed_ranks; /* with --time, only those whose peak is within it */
    struct heap_known known;
    struct heap_sums sums;
    struct heap_rank worst;  /* once a rank has been observed */
    struct host_heaps hosts; /* only if the profile has a timeline */
    struct window span;
    struct ranks_by_text warnings;
};

void heap_overview_deinit(struct heap_overview *overview);

/* Also fills the empty `heap` and `rank` for this slice. */
MUST_USE struct error *heap_overview_add(struct heap_overview *overview, struct analysis *analysis,
                                         const struct slice *slice, struct heap_slice *heap,
                                         struct heap_rank *rank);

/* Of the host with that interned name; NAN if it is not known. */
double heap_overview_host_peak(const struct heap_overview *overview, const char *name,
                               double *at_s);

MUST_USE struct error *heap_overview_warn(const struct heap_overview *overview,
                                          struct analysis *analysis);

/* Warns, and gives the table its headline and its totals. */
MUST_USE struct error *heap_overview_describe(const struct heap_overview *overview,
                                              struct analysis *analysis, struct table *table);

#endif
