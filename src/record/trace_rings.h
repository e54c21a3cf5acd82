/* The recorder's end of the probe's rings. The program can write anything there. */
#ifndef RANKPROF_RECORD_TRACE_RINGS_H
#define RANKPROF_RECORD_TRACE_RINGS_H

#include "base/buffer.h"
#include "base/vector.h"
#include "probe/trace_shared.h"

struct recording;

/* Appends the records up to `written`, an earlier reading of the ring's, and frees their room.
 * Returns false if the counts make no sense. */
bool trace_ring_take(struct trace_ring *ring, const uint8_t *bytes, size_t size, uint64_t written,
                     struct buffer *out);

struct mpi_ring {
    struct trace_mpi_ring *memory; /* NULL until its lane has a call */
    uint32_t stream;
};
DEFINE_VECTOR(mpi_rings, struct mpi_ring); /* by lane */

void mpi_rings_unmap(struct mpi_rings *rings);

/* Moves what all of MPI's rings hold into the trace's streams. With an `until` other than 0, also
 * what is under way up to then. */
MUST_USE struct error *mpi_rings_take(struct recording *recording, uint64_t until);

#endif
