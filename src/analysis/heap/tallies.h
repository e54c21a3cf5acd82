/* Heap sites, summed by the line or function that they are charged to. */
#ifndef RANKPROF_ANALYSIS_HEAP_TALLIES_H
#define RANKPROF_ANALYSIS_HEAP_TALLIES_H

#include "analysis/heap/sums.h"
#include "analysis/requesters.h"

struct heap_key {
    struct place place;
    uint32_t call;  /* the MPI function that allocated on its behalf, or 0 */
    uint32_t route; /* the path of as many of its callers as were asked for */
};

struct heap_tally {
    uint32_t caller; /* one of its paths; PATH_ROOT for the sites beyond a full table */
    struct heap_sums sums;
    uint32_t last_rank; /* plus 1 */
    double last_bytes[HEAP_MEASURE_COUNT], last_untouched, last_peak_variance;
    double max_peak_bytes, max_peak_variance;
    uint32_t max_rank;
    const char *max_host;
};

DEFINE_MAP(heap_tally_map, struct heap_key, struct heap_tally);

/* All zeroes is the start. */
struct heap_tallies {
    struct requesters callers;
    struct heap_tally_map all;
    struct u32_vector last; /* those that the last rank had */
};

void heap_tallies_deinit(struct heap_tallies *tallies);

/* `host` must outlive them. */
MUST_USE struct error *heap_tallies_add(struct heap_tallies *tallies, struct analysis *analysis,
                                        const struct slice *slice, const struct heap_slice *heap,
                                        const char *host);

/* "build (mesh.c:40)", or "MPI_Init in main (app.c:12)". */
MUST_USE struct error *heap_place_describe(struct table *table, const struct code *code,
                                           uint32_t caller, uint32_t call, const char **cell);

#endif
