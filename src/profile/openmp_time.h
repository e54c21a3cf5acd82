/* What a thread's or a rank's time in PART_OPENMP was spent on. */
#ifndef RANKPROF_PROFILE_OPENMP_TIME_H
#define RANKPROF_PROFILE_OPENMP_TIME_H

#include "format/rank.h"

enum openmp_loss {
    LOSS_BARRIER,  /* waiting for the rest of the team, or for tasks */
    LOSS_LOCK,     /* waiting for a lock, a critical section or an ordered one */
    LOSS_OVERHEAD, /* in the runtime, and waiting for nobody */
    LOSS_SERIAL,   /* idle between regions, with the main thread outside MPI */
    LOSS_MPI,      /* idle between regions, with the main thread in MPI */
    LOSS_COUNT,
};

/* Seconds. All are 0 without OpenMP, and NAN where the probe did not time it. */
struct openmp_time {
    double losses[LOSS_COUNT]; /* they add up to PART_OPENMP */
    double work_s;             /* in regions' bodies and tasks, their MPI calls included */
    double runqueue_s;         /* the wait for a CPU that is in PART_OPENMP; 0 if not timed */
};

/* One thread's time at one of the rank's constructs. */
void openmp_time_add_total(struct openmp_time *time, const struct rank *rank,
                           const struct rank_openmp_total *total);

static inline double openmp_time_lost(const struct openmp_time *time)
{
    double sum = 0;
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        sum += time->losses[loss];
    return sum;
}

static inline void openmp_time_add(struct openmp_time *sum, const struct openmp_time *time)
{
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        sum->losses[loss] += time->losses[loss];
    sum->work_s += time->work_s;
    sum->runqueue_s += time->runqueue_s;
}

#endif
