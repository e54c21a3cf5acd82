/* The part of struct waiting that a trace fills. */
#ifndef RANKPROF_ANALYSIS_EXACT_FROM_TRACE_H
#define RANKPROF_ANALYSIS_EXACT_FROM_TRACE_H

#include "analysis/waiting.h"

/* A trace that cannot be used is no error: it is dropped, and conclude warns of it. */
MUST_USE struct error *waiting_add_trace(struct waiting *waiting, struct profile *profile,
                                         const struct slice *slice);

/* If it sets `from_trace`, it has filled in MPI's figures, and added the delays of the kinds for
 * which it sets a bit in `*kinds`. */
MUST_USE struct error *waiting_conclude_trace(struct waiting *waiting, struct profile *profile,
                                              unsigned *kinds);
void waiting_drop_trace(struct waiting *waiting);

#endif
