/* Copies what the OpenMP probe has summed, and the samples' tags, into the rank. */
#ifndef RANKPROF_RECORD_OPENMP_TOTALS_H
#define RANKPROF_RECORD_OPENMP_TOTALS_H

#include "record/preload.h"
#include "record/recording.h"

MUST_USE struct error *openmp_totals_begin(struct recording *recording,
                                           const struct preload *preload);

/* Before a save, and after the threads' ends are brought up to date. */
MUST_USE struct error *openmp_totals_settle(struct recording *recording);

#endif
