/* A simulated run on hosts whose clocks are wrong, so that the truth is known. */
#ifndef RANKPROF_TEST_TRACE_MADE_UP_CLUSTER_H
#define RANKPROF_TEST_TRACE_MADE_UP_CLUSTER_H

#include "made_up_trace.h"

enum talk {
    TALK_NEIGHBOURS, /* each rank with the one before and the one after, in a chain */
    TALK_RING,       /* each to the next only, and the last to the first */
    TALK_PIPELINE,   /* the same without the last */
    TALK_ALLREDUCE,
    TALK_NOTHING,
};

/* Times are seconds. Each host's errors are drawn between plus and minus those here. */
struct cluster {
    uint32_t hosts, ranks_per_host, steps;
    enum talk talk;
    double work, jitter; /* a step's length, and what is added at random */
    double straggle;     /* more work for the last rank */
    double latency;      /* a transfer takes one to two of these */
    double skew, drift;
    double wander; /* of a clock's reading, in one wave over the run */
    double jump;   /* forward, on the last host, half way through */
    bool one_name; /* for all hosts */
};

struct accuracy {
    double worst;      /* between two hosts, at the same step */
    double neighbours; /* the same for ranks next to each other */
    double distortion; /* the largest of a step's length, as a part of it */
    size_t early;      /* parties that left before one that they need had come */
};

/* Saves it, loads it, and compares the trace with the truth. */
const struct trace *run_cluster(struct cluster cluster, struct accuracy *accuracy);

#endif
