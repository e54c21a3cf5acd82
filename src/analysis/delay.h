/* A wait and its cause. MPI's and OpenMP's analyses both yield these. */
#ifndef RANKPROF_ANALYSIS_DELAY_H
#define RANKPROF_ANALYSIS_DELAY_H

#include "profile/code.h"
#include "profile/selection.h"

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_BARRIER,
    WAIT_N_BY_N,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_OPENMP_BARRIER,
    WAIT_OPENMP_LOCK,
    WAIT_OPENMP_IDLE,
    WAIT_KIND_COUNT,
};

static inline bool wait_is_mpi(enum wait_kind kind)
{
    return kind < WAIT_OPENMP_BARRIER;
}

enum verdict {
    VERDICT_UNCLEAR, /* the evidence is too thin */
    VERDICT_CODE,    /* `cause` names it */
    VERDICT_KERNEL,  /* the late ones were in the kernel, where there are no samples */
    VERDICT_NO_CPU,  /* they were waiting for a CPU */
    VERDICT_COUNT,
};

/* Paths are those of the profile's code. Seconds are summed over the threads that waited. */
struct delay {
    enum wait_kind kind;
    const char *call; /* such as "MPI_Allreduce" or "barrier"; lives as long as the code */
    uint32_t site;    /* a path that ends at the line that waits; PATH_ROOT if there is none */
    double wait_s, error_s;
    double chained_s; /* the part that reached this wait through other waits */

    enum verdict verdict;
    uint32_t cause; /* a path that ends at the line to blame; PATH_ROOT unless VERDICT_CODE */
    /* If the cause is itself an MPI call, its function, and `cause` ends at its site; or 0. */
    uint32_t cause_call;
    bool is_carried;    /* its root is time in transfer, which a faster network would save */
    bool cause_is_team; /* at `cause`, the late ranks were waiting for their own threads */
    struct spans ranks, cause_ranks; /* that waited; that were late, whatever the verdict */
    struct spans cause_threads;      /* empty for MPI's waits, unless a team was behind them */
};

static inline bool delay_is_chained(const struct delay *delay)
{
    return delay->chained_s > delay->wait_s / 2;
}

DEFINE_VECTOR(delays, struct delay);

/* Some of one thread's waiting in MPI. */
struct thread_wait {
    uint32_t rank, thread; /* as in --rank and --thread */
    uint32_t call, site;   /* the MPI function, and a path as a delay's */
    enum wait_kind kind;
    double wait_s;
};

DEFINE_VECTOR(thread_waits, struct thread_wait);

void delay_deinit(struct delay *delay);
void delay_list_deinit(struct delays *delays);

MUST_USE struct error *delays_add_copy(struct delays *delays, const struct delay *delay);

/* Leaves one for each wait and function to blame, the costliest first. */
MUST_USE struct error *delays_merge(struct delays *delays, const struct code *code);

#endif
