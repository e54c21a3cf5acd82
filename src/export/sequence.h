/*
 * A thread's costs in order of time. Each keeps its seconds, and is spread over the moments at
 * which the timeline saw it. So sums are the reports', and positions are only near the clock's.
 */
#ifndef RANKPROF_EXPORT_SEQUENCE_H
#define RANKPROF_EXPORT_SEQUENCE_H

#include "profile/profile.h"

struct beat {
    uint64_t order;
    uint32_t path;
    double seconds;
};

DEFINE_VECTOR(beats, struct beat);

/* Fills an empty list from the costs of one thread, of a profile that has a timeline. If they do
 * not fit the clock, the list is by path instead and `*is_timed` is false. */
MUST_USE struct error *sequence_find(struct beats *beats, bool *is_timed, const struct slice *slice,
                                     const struct selection *selection, const struct cost *costs,
                                     size_t count);

#endif
