/* MPI's waits, each followed through other waits to its root. */
#ifndef RANKPROF_ANALYSIS_MPI_WAITS_H
#define RANKPROF_ANALYSIS_MPI_WAITS_H

#include "analysis/meetings.h"

/* Appends the delays of the selected posts. Waits under `least_s` are not looked into.
 * `*estimated_s` is as for holdups_find. */
MUST_USE struct error *mpi_waits_trace(struct meetings *meetings, const struct code *code,
                                       double least_s, struct delays *delays,
                                       struct thread_waits *by_thread, double *estimated_s);

#endif
