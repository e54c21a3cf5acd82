/* Traces the waits of OpenMP threads, at barriers, for locks and while idle, to their causes. */
#ifndef RANKPROF_ANALYSIS_OPENMP_WAITS_H
#define RANKPROF_ANALYSIS_OPENMP_WAITS_H

#include "analysis/delay.h"
#include "profile/profile.h"

struct openmp_waits;

/* `*waits` starts as NULL. A rank that is not selected, or was not timed, adds nothing. */
MUST_USE struct error *openmp_waits_add(struct openmp_waits **waits, struct profile *profile,
                                        const struct slice *slice);

/* Appends in no order, and warns of ranks that were not timed. Both accept NULL for `waits`. */
MUST_USE struct error *openmp_waits_conclude(struct openmp_waits *waits, struct profile *profile,
                                             struct delays *delays);
void openmp_waits_destroy(struct openmp_waits *waits);

#endif
