/*
 * How the MPI probe tells the I/O probe, which is in another library, of MPI-IO and of MPI's
 * start-up. The functions are null without --io. All keep errno.
 */
#ifndef RANKPROF_PROBE_IO_MPI_H
#define RANKPROF_PROBE_IO_MPI_H

#include "probe/io/count.h"

/* In the frame of the MPI probe's that makes the real call. */
struct io_mpi_call {
    word seal;
    uint32_t
        opener; /* for descriptors.h; 0 if this call is inside another, or nothing is counted */
    struct count count;
    word handle;
    const char *name;
};

#define IO_HOOK EXPORTED __attribute__((weak))

IO_HOOK void rankprof_io_begin_start_up(struct io_mpi_call *call);

/* For a call on the file with that handle or, if it is not NULL, that name. */
IO_HOOK void rankprof_io_begin_mpi(struct io_mpi_call *call, enum io_operation operation,
                                   word handle, const char *name);

/* Ends either, as count_add does. An IO_OPEN that succeeded must have set `handle`. */
IO_HOOK void rankprof_io_end_mpi(struct io_mpi_call *call, int64_t bytes);

/* For the I/O probe itself: the `opener` of the call that this thread is in, or 0. */
uint32_t io_mpi_opener(void);

#endif
