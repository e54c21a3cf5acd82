/* The words in which the probe and the rank file describe I/O. The numbers are stored: add only. */
#ifndef RANKPROF_FORMAT_IO_KINDS_H
#define RANKPROF_FORMAT_IO_KINDS_H

#include <stdbool.h>

enum io_operation {
    IO_OTHER, /* truncating, renaming, removing, setting a view; and what a reader does not know */
    IO_READ,
    IO_WRITE,
    IO_OPEN,
    IO_CLOSE,
    IO_STAT,
    IO_SYNC,
    IO_SEEK,
    IO_MAP, /* what is then read or written through the mapping is not seen */
    IO_OPERATION_COUNT,
};

static inline bool io_moves_bytes(unsigned operation)
{
    return operation == IO_READ || operation == IO_WRITE;
}

enum io_layer {
    IO_SYSTEM,  /* a system call */
    IO_MPI,     /* a call of MPI-IO */
    IO_BENEATH, /* a system call that carries out MPI-IO, and so is counted there already */
    IO_LAYER_COUNT,
};

/* Stand-ins for what has no path, or none that is kept. Files with paths follow them. */
enum io_file {
    IO_FILE_OTHER,     /* beyond a full table */
    IO_FILE_MPI,       /* what the MPI library uses for itself */
    IO_FILE_NOT_FOUND, /* every name that led to no file */
    IO_FILE_UNKNOWN,   /* named by a call that never returned */
    IO_FILE_STDIN,     /* these three where they are no files, but pipes or terminals */
    IO_FILE_STDOUT,
    IO_FILE_STDERR,
    IO_FILE_FIRST_NAMED = 16,
};

#define IO_MAX_FILES 16384  /* with paths, in a rank */
#define IO_SMALL_BYTES 4096 /* less than a page, and than any library's buffer */

#endif
