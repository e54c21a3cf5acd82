/* Sorts the stretches between MPI calls into classes, and gives each class its samples. */
#ifndef RANKPROF_RECORD_MPI_STRETCHES_H
#define RANKPROF_RECORD_MPI_STRETCHES_H

#include "record/recording.h"

/* Reads the lane's log up to `count` into its history, and uses the samples that it covers. */
MUST_USE struct error *mpi_stretches_read(struct recording *recording, struct lane *lane,
                                          uint64_t count);

/* The number of entries in the history whose calls were entered before `ticks`. */
size_t lane_history_before(const struct lane_history *history, uint64_t ticks);

#endif
