/* What falls to a function or a line of each measure, by the events' own samples. */
#ifndef RANKPROF_ANALYSIS_PORTIONS_H
#define RANKPROF_ANALYSIS_PORTIONS_H

#include "analysis/analysis.h"

struct estimate {
    double above, below; /* as in a reading; below a rate are CPU seconds */
    double above_variance, below_variance, samples;
    uint64_t accounted; /* of the portion's visits, those by threads that leave no gap */
    bool placed;        /* by some rank that visited */
};

DEFINE_VECTOR(estimates, struct estimate);

/* One row's. All zeroes is an empty one. */
struct portion {
    struct estimates estimates; /* by measure */
    uint64_t visits;            /* costs and hits */
};

void portion_deinit(struct portion *portion);

MUST_USE struct error *portion_add_measured_cost(struct portion *portion,
                                                 const struct measures *measures,
                                                 const struct slice *slice,
                                                 const struct cost *cost);

/* Inline, so that a run with no events pays next to nothing. */
MUST_USE static inline struct error *portion_add_cost(struct portion *portion,
                                                      const struct measures *measures,
                                                      const struct slice *slice,
                                                      const struct cost *cost)
{
    if (measures->list.count)
        return portion_add_measured_cost(portion, measures, slice, cost);
    portion->visits++;
    return NULL;
}

MUST_USE struct error *portion_add_hit(struct portion *portion, const struct slice *slice,
                                       const struct hit *hit);

/* What all rows together have, and what of that has no call path. All zeroes is the start. */
struct coverage {
    struct portion all, unsampled;
};

void coverage_deinit(struct coverage *coverage);
MUST_USE struct error *coverage_add(struct coverage *coverage, const struct measures *measures,
                                    const struct slice *slice);

/* Warns of events that largely have no call path. */
MUST_USE struct error *coverage_warn(const struct coverage *coverage, struct profile *profile);

/* Completes the row that was added last, which is of `function`. */
MUST_USE struct error *portion_add_figures(const struct portion *portion, uint32_t function,
                                           const struct coverage *coverage,
                                           const struct analysis *analysis, struct table *table);

#endif
