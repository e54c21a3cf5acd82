/* Keeps the meetings that the probe has logged, each with the steps that led to it. */
#ifndef RANKPROF_RECORD_MPI_MEETINGS_H
#define RANKPROF_RECORD_MPI_MEETINGS_H

#include "record/recording.h"

/* Reads the lane's log up to `count`. Its history must be up to date. */
MUST_USE struct error *mpi_meetings_read(struct recording *recording, struct lane *lane,
                                         uint64_t count);

/* Before a save. */
MUST_USE struct error *mpi_meetings_settle(struct recording *recording);

#endif
