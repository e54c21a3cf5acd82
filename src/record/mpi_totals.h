/* Copies what the probe has counted into the rank. */
#ifndef RANKPROF_RECORD_MPI_TOTALS_H
#define RANKPROF_RECORD_MPI_TOTALS_H

#include "record/preload.h"
#include "record/recording.h"

/* A failure is noted in the rank, and the recording goes on. */
MUST_USE struct error *mpi_totals_begin(struct recording *recording, const struct preload *preload);

/* Before a save, once the threads' records are up to date. */
MUST_USE struct error *mpi_totals_settle(struct recording *recording);

/* Takes this rank's place in the world from the probe, once that is known. */
void mpi_note_world(const struct probe_header *header, struct rank_mpi *mpi);

#endif
