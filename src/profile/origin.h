/* Whose code is it? Judged by the names of libraries, functions and source files. */
#ifndef RANKPROF_PROFILE_ORIGIN_H
#define RANKPROF_PROFILE_ORIGIN_H

#include <stdbool.h>

enum origin {
    ORIGIN_OTHER,   /* the program and the libraries that work for it */
    ORIGIN_POOL,    /* such a library that starts threads of its own, needed or not */
    ORIGIN_LIBC,    /* serves whoever calls it */
    ORIGIN_SUPPORT, /* MPI's when a thread starts in it, otherwise anybody's */
    ORIGIN_MPI,
    ORIGIN_OPENMP,
};

static inline bool origin_is_runtime(enum origin origin)
{
    return origin != ORIGIN_OTHER && origin != ORIGIN_POOL;
}

/* By a file's name without folders. */
enum origin origin_of_module(const char *name);

/* Whether it is our own probe. Only its wrappers of MPI's functions count as a part of MPI. */
bool origin_is_probe(const char *module_name);

/* For runtimes that were linked statically. */
enum origin origin_of_function(const char *name, bool shared_mpi);

/* Whether this library defines MPI's C functions, which is what `shared_mpi` means. */
bool origin_is_mpi_interface(const char *module_name);

/* A loop that reads the clock is not the runtime's overhead. */
bool origin_is_openmp_clock(const char *function_name);

/* Whether a source file belongs to the system, a compiler or an MPI. */
bool origin_is_system_source(const char *path);

#endif
