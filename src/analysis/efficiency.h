/*
 * The POP hybrid hierarchy. A rank's run leaves out MPI_Init and MPI_Finalize, whose cost is fixed:
 * a short run would otherwise look worse than the long one that it stands for.
 */
#ifndef RANKPROF_ANALYSIS_EFFICIENCY_H
#define RANKPROF_ANALYSIS_EFFICIENCY_H

#include "profile/profile.h"

/* Each comes after its parent, and its children multiply to it. */
enum metric {
    METRIC_PARALLEL,
    METRIC_MPI_PARALLEL,
    METRIC_MPI_LOAD_BALANCE,
    METRIC_MPI_COMMUNICATION,
    METRIC_MPI_SERIALISATION,
    METRIC_MPI_TRANSFER,
    METRIC_OPENMP,
    METRIC_OPENMP_SERIAL,
    METRIC_OPENMP_REGION,
    METRIC_OPENMP_LOAD_BALANCE,
    METRIC_OPENMP_LOCKS,
    METRIC_OPENMP_OVERHEAD,
    METRIC_COUNT,
};

/* All zeroes is ready for the first rank. */
struct efficiency {
    size_t ranks;
    bool blind;                   /* some rank had neither samples nor counts */
    double run_s, most_outside_s; /* the longest of a rank; outside is outside MPI */
    uint32_t longest_rank;
    double threads;
    /* Summed over threads. */
    double outside_s, useful_s, losses[LOSS_COUNT];
    double lifetime_s;     /* in MPI_Init and MPI_Finalize */
    double runs_s;         /* summed over ranks, like the one before */
    double serial_start_s; /* likewise: outside MPI, before a rank's first region */
    double no_cpu_s;       /* of the useful time */
};

MUST_USE struct error *efficiency_add(struct efficiency *efficiency, const struct code *code,
                                      const struct slice *slice);

/* Each is 0 to 1, or NAN. `network_s` is what an ideal network would save, or NAN. */
void efficiency_conclude(const struct efficiency *efficiency, double network_s,
                         double metrics[METRIC_COUNT]);

#endif
