/* Whether a run's MPI calls were counted, and if not all of them, why. A part of `struct quality`.
 */
#ifndef RANKPROF_PROFILE_MPI_QUALITY_H
#define RANKPROF_PROFILE_MPI_QUALITY_H

#include "profile/quality.h"

MUST_USE struct error *mpi_quality_add_rank(struct quality *quality, const struct slice *slice,
                                            const struct code *code);

/* Warns of ranks that used MPI and were not counted, or were paused. With `in_depth`, also of what
 * only a table of calls would get wrong. */
MUST_USE struct error *mpi_quality_conclude(struct quality *quality, const struct launch *launch,
                                            bool in_depth, bool timed);

/* 1 if every rank that used MPI was counted, 0 if not, NAN if none used it. */
double mpi_quality_counted(const struct quality *quality);

#endif
