/* Which function of the old launch is which of the new one, across a rebuild. */
#ifndef RANKPROF_ANALYSIS_DIFF_PAIRING_H
#define RANKPROF_ANALYSIS_DIFF_PAIRING_H

#include "analysis/diff/side.h"

struct pair {
    uint32_t functions[SIDES]; /* 0 where the launch was not seen to run it */
    /* NULL, or the name of a sum of functions that cannot be paired one by one. `functions` are
     * then any of them. */
    const char *sum_name;
};

DEFINE_VECTOR(pairs, struct pair);

/* All zeroes is empty. */
struct pairing {
    struct pairs pairs;
    struct u32_vector pair_of[SIDES]; /* by function */
    struct text_pool texts;
};

MUST_USE struct error *pairing_init(struct pairing *pairing, const struct side sides[SIDES]);
void pairing_deinit(struct pairing *pairing);

/* The newer of the launches that has it. */
static inline int pair_side(const struct pair *pair)
{
    return pair->functions[NEW] ? NEW : OLD;
}

struct function_cells pair_cells(const struct pair *pair, const struct side sides[SIDES]);

#endif
