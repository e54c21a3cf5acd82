/* The MPIC chunk, written and read. */
#ifndef RANKPROF_FORMAT_MPI_CHUNK_H
#define RANKPROF_FORMAT_MPI_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

#define CALLS_COLUMNS(X) X(calls) X(ns) X(min_ns) X(max_ns) X(bytes_sent) X(bytes_received)

void encode_mpi(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_mpi(struct cursor *in, struct rank *rank);

#endif
