/* Which file a descriptor or a path stands for. Signal-safe; keeps errno. */
#ifndef RANKPROF_PROBE_IO_NAMES_H
#define RANKPROF_PROBE_IO_NAMES_H

#include "probe/io/tables.h"

/* A socket, a pipe, a device, or nothing. It is no number of the tables'. */
#define NO_FILE 0xfffe

/* By what the kernel calls it, or IO_FILE_MPI if `is_of_mpi`. `*may_keep` says whether we will get
 * to see it closed. */
unsigned name_descriptor(int fd, bool is_of_mpi, bool *may_keep);

/* By its text alone, since to follow its links would load the file system. `folder` is a descriptor
 * or AT_FDCWD. */
unsigned name_path(int folder, const char *path);

/* The same for a path that a call has just failed on, and which may not even be readable. */
unsigned name_failure(int folder, const char *path, int error);

/* As name_descriptor would, if it were open; NO_FILE if there is no such file. */
unsigned name_by_looking(const char *path);

#endif
