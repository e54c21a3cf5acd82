/* Where in MPI each thread is, and whether it is waiting there. */
#ifndef RANKPROF_RECORD_MPI_POSITION_H
#define RANKPROF_RECORD_MPI_POSITION_H

#include "record/recording.h"

/* After each look: tells the threads that only poll from those that test now and then as they work.
 */
void mpi_review_polls(struct recording *recording);

/* Stores a copy of the lane's position in its thread's record. */
MUST_USE struct error *mpi_position_settle(const struct recording *recording,
                                           const struct lane *lane,
                                           const struct probe_position *live,
                                           struct rank_thread *record);

/* How long the thread that has waited longest has been in one call, or polling. */
uint64_t mpi_longest_wait(const struct recording *recording);

#endif
