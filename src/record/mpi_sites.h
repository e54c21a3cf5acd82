/* Ties the probe's lanes to the rank: each to a thread, and each return address to a frame. */
#ifndef RANKPROF_RECORD_MPI_SITES_H
#define RANKPROF_RECORD_MPI_SITES_H

#include "record/recording.h"

/* After each drain, while the processes that made the calls are still known. */
MUST_USE struct error *mpi_sites_catch_up(struct recording *recording);

/* Only the sites that one lane has gained since. */
MUST_USE struct error *mpi_sites_read(struct recording *recording, struct lane *lane);

#endif
