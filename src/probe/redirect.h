/*
 * Puts the wrappers between the program and its MPI or OpenMP runtime, in the slots that the loader
 * has filled.
 *
 * Exporting them under MPI's names would be simpler, but would change what the loader binds: a weak
 * reference to a function that this MPI lacks would stop being null, which is how mpi4py asks, and
 * a serial stand-in or a namesake would be cut off. This way a module that is missed only goes
 * uncounted.
 */
#ifndef RANKPROF_PROBE_REDIRECT_H
#define RANKPROF_PROBE_REDIRECT_H

/* For the modules loaded since the last time. `opened` is the handle that dlopen has just returned,
 * or NULL. Must not run inside a dlopen. Keeps errno. */
void redirect_new_modules(void *opened);

#endif
