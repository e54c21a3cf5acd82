/* A tree of functions with times: what the top-down and the bottom-up view both build. */
#ifndef RANKPROF_ANALYSIS_BRANCHES_H
#define RANKPROF_ANALYSIS_BRANCHES_H

#include "analysis/analysis.h"

/* A branch's id is its index plus 1. The parent of those at depth 0 is 0. */
struct branch_key {
    uint32_t parent, function;
};

struct branch {
    struct tally total;
    double self_s;
};

DEFINE_MAP(branches, struct branch_key, struct branch);

extern const struct column branch_columns[];

/* Moves `*id` to its child for a function, and adds the cost to that child's total. */
MUST_USE struct error *branches_descend(struct branches *branches, uint32_t *id, uint32_t function,
                                        uint32_t rank, const struct cost *cost);

MUST_USE struct error *branches_tabulate(const struct branches *branches,
                                         const struct analysis *analysis, struct table *table);

/* Replaces the content of `steps` by the path and all its prefixes, the longest first. */
MUST_USE struct error *path_unroll(const struct code *code, uint32_t path,
                                   struct u32_vector *steps);

#endif
