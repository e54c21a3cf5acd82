/*
 * Values by call path, in buckets. When there are too many, they are thinned: large ones stay as
 * they are, and of the small ones a fair draw stands for all. A bucket keeps its sum.
 */
#ifndef RANKPROF_PAGE_CELLS_H
#define RANKPROF_PAGE_CELLS_H

#include "page/values.h"

/* A row is a lane, or whatever else has cells of its own. */
struct cell_key {
    uint32_t row, bucket, path;
};

struct amount {
    double value;
    float samples;
    bool drawn; /* it stands for others too */
};

DEFINE_MAP(cell_sums, struct cell_key, struct amount);
DEFINE_VECTOR(cells, struct cell_sums_entry);

MUST_USE struct error *cell_sums_add(struct cell_sums *sums, struct cell_key key, double value,
                                     double samples);

/* Numbers a tree's paths so that each is followed by all those under it. */
MUST_USE struct error *paths_order(const struct code *code, struct u32_vector *order);

/* Empties `sums` into `cells`, which gains about `most` at the most. */
MUST_USE struct error *cells_take(struct cells *cells, struct cell_sums *sums,
                                  const struct code *code, size_t most);

/* Fills empty `copy` with about `most` at the most, sorted by key. A path becomes its item in
 * `numbers`, where those under it follow it. */
MUST_USE struct error *cells_renumber(struct cells *copy, const struct cells *cells,
                                      const struct u32_vector *numbers, size_t most);

/* A part of the sorted `cells`, which it does not own. */
struct cells cells_of_row(const struct cells *cells, uint32_t row);

bool cells_thinned(const struct cells *row);

/* As the model's Cells, for buckets that are metrics. */
json_t *cells_value(const struct cells *row, int digits);

/* Just their runs, all in one unit. */
json_t *cells_runs_value(const struct cells *row, double unit);

#endif
