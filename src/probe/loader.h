/* Questions to the dynamic loader. Each takes its lock, so none is asked during an MPI call. */
#ifndef RANKPROF_PROBE_LOADER_H
#define RANKPROF_PROBE_LOADER_H

#include <dlfcn.h>

/* musl has none, and would refuse to start the program. The probe stays idle there. */
#pragma weak dladdr1

/* The path of the library that holds the address; empty for the executable, or for none. It lives
 * as long as the library. */
const char *loader_path(void *address);

/* The same without its folder. */
const char *loader_file_name(void *address);

/* A handle that keeps a loaded library loaded until it is closed. NULL for an empty path. */
void *loader_open(const char *path);

/* Gives that handle back. Unlike dlclose, it does not make call paths start afresh. */
void loader_close(void *handle);

#endif
