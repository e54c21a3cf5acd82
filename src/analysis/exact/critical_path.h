/* The chain of work and calls that ends the run, and that no wait is part of. */
#ifndef RANKPROF_ANALYSIS_EXACT_CRITICAL_PATH_H
#define RANKPROF_ANALYSIS_EXACT_CRITICAL_PATH_H

#include "analysis/exact/course.h"
#include "analysis/rank_seconds.h"

/* A function, or else the calls or the lock at a station. */
struct stage_key {
    uint32_t function, station;
};

/* Stations beyond those of the course. */
#define STAGE_UNSELECTED UINT32_MAX
#define STAGE_UNSTARTED (UINT32_MAX - 1)

struct stage {
    double path_s, variance;
    double all_s;                   /* of all selected threads, on the path or not; without waits */
    struct seconds_by_rank strands; /* on the path */
    struct seconds_by_rank places;  /* likewise */
};

DEFINE_MAP(stages, struct stage_key, struct stage);

/* All zeroes is empty. */
struct critical_path {
    struct stages stages; /* their `path_s` add up to the length */
    double length_s;
    size_t ranks, threads; /* that are selected; the second without those that only stand by */
};

MUST_USE struct error *critical_path_find(struct critical_path *path, const struct course *course,
                                          const struct code *code);
void critical_path_deinit(struct critical_path *path);

#endif
