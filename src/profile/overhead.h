/* An estimate of what recording cost: measured CPU time, and counts times unit costs. */
#ifndef RANKPROF_PROFILE_OVERHEAD_H
#define RANKPROF_PROFILE_OVERHEAD_H

#include "profile/slice.h"

/*
 * Sums over whole ranks, whatever threads or time are selected, since the recorder's time cannot be
 * divided. A figure is NAN if any rank's is not known. All zeroes is the start.
 */
struct overhead {
    double thread_s; /* without helpers' */
    double recorder_s;
    double ends_s; /* what the recorder cannot count: loading prof-run, and the last write */
    double samples_s, mpi_s, openmp_s, named_regions_s, io_heap_s;
    double copied_bytes;
    uint64_t samples; /* of the timer and of counters, in helpers too */
    uint64_t mpi_calls, openmp_entries, openmp_region_entries;
    uint64_t longest_wall_ns;
};

void overhead_add_rank(struct overhead *overhead, const struct slice *slice,
                       const struct code *code);

double overhead_seconds(const struct overhead *overhead);

/* Of the thread time. */
double overhead_share(const struct overhead *overhead);

#endif
