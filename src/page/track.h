/* Lanes over time: what --time works from, summed in bins. The model shares it out as slice.c. */
#ifndef RANKPROF_PAGE_TRACK_H
#define RANKPROF_PAGE_TRACK_H

#include "page/cells.h"

#define MOST_BINS 200

/* Their edges are round numbers of seconds, but for the first and the last. */
struct bins {
    double edges[MOST_BINS + 1];
    size_t count;
};

void bins_lay_out(struct bins *bins, const struct profile *profile, size_t most);
json_t *bins_value(const struct bins *bins);

/* All zeroes is an empty one. */
struct track {
    double ledger[MOST_BINS][RANK_STATE_COUNT];
    double left_out[MOST_BINS]; /* of the threads' lives, by pauses or by --region */
};

/* The thread's moments go to that row of `moments`. */
MUST_USE struct error *track_add(struct track *track, struct cell_sums *moments, uint32_t row,
                                 const struct bins *bins, const struct code *code,
                                 const struct slice *slice, const struct slice_thread *thread);

/* As the model's Track. */
json_t *track_value(const struct track *track, const struct cells *moments, const struct bins *bins,
                    double threads);

#endif
