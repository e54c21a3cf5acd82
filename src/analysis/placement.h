/* Which ranks lacked a CPU, and who had it: their own threads, other ranks or another process? */
#ifndef RANKPROF_ANALYSIS_PLACEMENT_H
#define RANKPROF_ANALYSIS_PLACEMENT_H

#include "profile/profile.h"

enum fault_kind {
    FAULT_THREAD_BINDING, /* a rank is bound to fewer CPUs than it has threads */
    FAULT_RANK_BINDING,   /* ranks are bound to the same CPUs */
    FAULT_OPENMP_BINDING, /* threads were bound more tightly than their rank */
    FAULT_OVERSUBSCRIBED, /* a host has fewer CPUs than threads */
    FAULT_OTHER_PROCESS,
    FAULT_COUNT,
};

/* Threads that had only these CPUs between them. Texts live as long as the profile's code. */
struct crowd {
    const char *host, *cpus;
    uint32_t cpu_count, host_cpus; /* the latter is 0 if not known */
    uint32_t threads, ranks;
    uint32_t rank_threads; /* the most of one rank, wherever they ran */
    double lost_s;
};

struct fault {
    double lost_s;      /* ready to run and with no CPU, summed over threads; 0 if no fault */
    struct spans ranks; /* that lost it */
    struct crowd worst;
    bool several_hosts;
};

/* A thread, or several on the same CPUs that ran one after another. */
struct seat {
    uint32_t rank; /* indexes `ranks` */
    const char *host, *cpus;
    double cpu_s, end_s;
    double lost_s;   /* 0 for a helper, or outside the selection */
    double waking_s; /* how much of that can be the time that it takes to wake a thread */
    bool busy;
};

struct placed_rank {
    uint32_t number, host_cpus, threads, busy_threads;
    const char *cpus;
    double wall_s;
    double no_cpu_s, no_cpu_in_waits; /* the second is a share of its MPI and OpenMP time */
    double unseen_s;    /* CPU time of its recorder, and of processes too short to follow */
    double cpus_busy_s; /* by anybody; NAN if not known */

    double lost_s[FAULT_COUNT];
    double late_s; /* the most that one of its threads lost to a fault */
};

DEFINE_VECTOR(seats, struct seat);
DEFINE_VECTOR(placed_ranks, struct placed_rank);

/* All zeroes is ready for the first rank. */
struct placement {
    struct seats seats;
    struct placed_ranks ranks;
    struct fault faults[FAULT_COUNT]; /* set by placement_conclude */
};

/* Ranks come in ascending order. Those that are left out look like other processes. */
MUST_USE struct error *placement_add(struct placement *placement, struct profile *profile,
                                     const struct slice *slice);
MUST_USE struct error *placement_conclude(struct placement *placement);
void placement_deinit(struct placement *placement);

/* NULL if it was not added. */
const struct placed_rank *placement_rank(const struct placement *placement, uint32_t number);

/* As in JSON, such as "thread_binding". */
const char *fault_name(enum fault_kind kind);

/*
 * For people, set as text_set does.
 *
 *     what:   "lost because 4 threads share CPU 0 (rank 0)"
 *     advice: "give each rank 4 cores: mpirun --map-by slot:PE=4, or --bind-to none"
 */
MUST_USE struct error *fault_describe(const struct placement *placement, enum fault_kind kind,
                                      const struct profile *profile, char **what, char **advice);

/* All of a thread's wait for a CPU, whichever part it is counted in. */
static inline double thread_no_cpu_s(const struct slice_thread *thread)
{
    return thread->parts[PART_RUNQUEUE] + thread->mpi_runqueue_s + thread->openmp.runqueue_s;
}

#endif
