/* Who sends how much to whom: what --mpi-matrix counts, by blocks of ranks. */
#ifndef RANKPROF_PAGE_MATRIX_H
#define RANKPROF_PAGE_MATRIX_H

#include "page/axis.h"
#include "page/values.h"

/* Blocks. `to` is -1 for peers that are not known. */
struct route {
    int32_t from, to;
};

struct load {
    uint64_t messages[FLOW_COUNT], bytes[FLOW_COUNT];
};

DEFINE_MAP(loads, struct route, struct load);

/* Start with the profile, which needs hosts, and zeroes. */
struct matrix {
    const struct profile *profile;
    struct spans blocks;
    struct loads loads;
};

void matrix_deinit(struct matrix *matrix);
MUST_USE struct error *matrix_add(struct matrix *matrix, const struct slice *slice);

/* As the model's Matrix. `table` is the view's, from which the totals come. */
json_t *matrix_value(const struct matrix *matrix, const json_t *table);

#endif
