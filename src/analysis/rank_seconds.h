/* Seconds by rank, to tell which ranks are worth naming. */
#ifndef RANKPROF_ANALYSIS_RANK_SECONDS_H
#define RANKPROF_ANALYSIS_RANK_SECONDS_H

#include "base/map.h"
#include "profile/selection.h"

DEFINE_MAP(seconds_by_rank, uint32_t, double);

MUST_USE struct error *seconds_by_rank_add(struct seconds_by_rank *ranks, uint32_t rank,
                                           double seconds);

/* Fills empty spans with the ranks that have at least `share` of the most seconds. */
MUST_USE struct error *seconds_by_rank_foremost(const struct seconds_by_rank *ranks, double share,
                                                struct spans *spans);

bool spans_overlap(const struct spans *one, const struct spans *other);

/* Adds the numbers of `more`. Both are in order. */
MUST_USE struct error *spans_unite(struct spans *spans, const struct spans *more);

#endif
