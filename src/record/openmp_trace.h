/* OpenMP's regions and waits, on their way into the trace. */
#ifndef RANKPROF_RECORD_OPENMP_TRACE_H
#define RANKPROF_RECORD_OPENMP_TRACE_H

#include "record/recording.h"

/* Empties the rings. */
MUST_USE struct error *openmp_trace_take(struct recording *recording);

/* Follows that, before a batch: adds what is under way up to `until`. */
MUST_USE struct error *openmp_trace_settle(struct recording *recording, uint64_t until);

#endif
