/* The summary's finding of hot loops in the user's code that compute one number at a time. */
#ifndef RANKPROF_ANALYSIS_LOOPS_SCALAR_H
#define RANKPROF_ANALYSIS_LOOPS_SCALAR_H

#include "analysis/finding.h"
#include "analysis/loops/census.h"

#define SCALAR_LOOP_KIND "scalar_loop"

/* All zeroes is the start. */
struct scalar_loops {
    struct census census;
    struct costs costs; /* of the current rank */
};

void scalar_loops_deinit(struct scalar_loops *loops);

/* It needs no costs by address. */
MUST_USE struct error *scalar_loops_add(struct scalar_loops *loops, struct code *code,
                                        const struct slice *slice);

/* Adds rows to a table of findings. */
MUST_USE struct error *scalar_loops_find(struct scalar_loops *loops, const struct code *code,
                                         const struct whole *whole, struct table *table);

#endif
