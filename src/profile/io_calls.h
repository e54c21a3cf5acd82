/* The I/O of a rank that a selection admits, and whose it is. */
#ifndef RANKPROF_PROFILE_IO_CALLS_H
#define RANKPROF_PROFILE_IO_CALLS_H

#include "profile/slice.h"

enum io_owner {
    IO_OF_PROGRAM,
    IO_OF_MPI,    /* for its own ends, such as the start-up */
    IO_OF_MPI_IO, /* what became of calls that are counted as the program's */
};

struct io_piece {
    const struct rank_io_calls *calls;
    uint32_t thread; /* indexes the slice's */
    enum io_owner owner;
    bool straddles; /* an end of the window of time, so its share of the figures is not known */
};

DEFINE_VECTOR(io_pieces, struct io_piece);

static inline bool rank_io_is_known(const struct rank_io *io)
{
    return io->probe == RANK_IO_COUNTED && !(io->gaps & RANK_IO_NO_PROGRAM);
}

/* Fills an empty list, which the slice must outlive. */
MUST_USE struct error *io_pieces_find(struct io_pieces *pieces, const struct slice *slice,
                                      const struct code *code, const struct selection *selection);

/* Whether the path is in a call of MPI-IO. */
bool io_path_is_mpi_io(const struct code *code, uint32_t path);

/* Where a path is in the I/O probe's own work, the probe's innermost step; otherwise PATH_ROOT. */
uint32_t io_overhead_step(const struct code *code, uint32_t path);

/* A path, or a stand-in such as "[stdout]". It lives as long as the rank. */
const char *io_file_name(const struct rank_io *io, uint32_t file);

#endif
