/*
 * Sorts a run's waits by what is to blame. Placement comes first: a rank that lacked a CPU, or ran
 * on a slow host, is late in whatever code it runs.
 */
#ifndef RANKPROF_ANALYSIS_BLAME_H
#define RANKPROF_ANALYSIS_BLAME_H

#include "analysis/delay.h"
#include "analysis/placement.h"
#include "analysis/slow_hosts.h"

/* Waits that have one remedy. */
enum family {
    FAMILY_MPI,
    FAMILY_BARRIER,
    FAMILY_LOCK,
    FAMILY_IDLE,
    FAMILY_COUNT,
};

/* Waits with one root cause, as one delay that takes its place and kind from the costliest. */
struct merged {
    struct delay delay;
    enum family family;
    bool elsewhere; /* a fair part waited in another place */
    double first_s, variance;
};

struct root_cause {
    uint32_t verdict, family, function, call;
};

DEFINE_MAP(merged_by_cause, struct root_cause, struct merged);

/* All zeroes is empty. Seconds are summed over threads. */
struct blame {
    double fault_s[FAULT_COUNT]; /* the wait for a CPU, and the waits that it caused */
    double slow_hosts_s;         /* likewise */
    struct merged_by_cause causes;
};

/* The delays come costliest first. */
MUST_USE struct error *blame_assign(struct blame *blame, const struct delays *delays,
                                    const struct placement *placement,
                                    const struct slow_hosts *slow, const struct code *code);
void blame_deinit(struct blame *blame);

#endif
