/*
 * Does a host take longer than the others in every function? That is how a slow node looks. So do
 * ranks with more of all the work, and samples cannot tell the two apart.
 */
#ifndef RANKPROF_ANALYSIS_SLOW_HOSTS_H
#define RANKPROF_ANALYSIS_SLOW_HOSTS_H

#include "profile/profile.h"

struct host_work {
    uint32_t ranks, threads;
    double seconds, least_rank_s; /* computing */
    double period_s;
};

struct host_function {
    uint32_t host, function;
};

DEFINE_MAP(work_by_host, const char *, struct host_work);
DEFINE_MAP(seconds_by_host_function, struct host_function, double);

/* All zeroes is ready for the first rank. */
struct slow_hosts {
    struct work_by_host hosts;
    struct seconds_by_host_function functions;
    struct u32_vector latest; /* by function: its last entry there, which spares most look-ups */

    /* Set by slow_hosts_conclude. */
    uint32_t count;      /* of slow hosts */
    struct spans ranks;  /* on them */
    double excess_s;     /* their computing beyond the usual host's */
    double late_s;       /* the most of that for one thread */
    const char *slowest; /* lives as long as the profile's code */
    double ratio;        /* of its time to the usual host's */
    uint32_t compared;   /* functions */
};

MUST_USE struct error *slow_hosts_add(struct slow_hosts *slow, struct profile *profile,
                                      const struct slice *slice);
MUST_USE struct error *slow_hosts_conclude(struct slow_hosts *slow, const struct profile *profile);
void slow_hosts_deinit(struct slow_hosts *slow);

#endif
