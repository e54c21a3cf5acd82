/* A process's OpenMP workers, and what the thread that leads them does between its regions. */
#ifndef RANKPROF_PROFILE_CREWS_H
#define RANKPROF_PROFILE_CREWS_H

#include "profile/roles.h"

struct serial_call {
    uint32_t function; /* of MPI */
    uint32_t frame;    /* the rank's, of its site */
};

DEFINE_MAP(serial_calls, struct serial_call, double);

struct crew {
    uint32_t leader; /* the number of the thread that spent longest in regions of its own */
    double serial_s; /* its time outside regions while there were workers */
    double mpi_s;    /* the part of that in MPI */
    struct serial_calls calls; /* which add up to that */
};

/* By process id. */
DEFINE_MAP(crews, uint64_t, struct crew);

/* A step of slice_fill. */
struct slice;
MUST_USE struct error *crews_gather(struct slice *slice, struct code *code);
void crew_list_deinit(struct crews *crews);

/* All of a thread's time in regions. */
uint64_t thread_region_ns(const struct rank_thread *thread);

#endif
