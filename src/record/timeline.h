/* A rank's history in bounded space: each part halves its resolution when it fills up. */
#ifndef RANKPROF_RECORD_TIMELINE_H
#define RANKPROF_RECORD_TIMELINE_H

#include "format/rank.h"

#define TIMELINE_MOMENTS 8192           /* per rank */
#define TIMELINE_MOMENTS_PER_THREAD 128 /* more for each of its threads */
#define TIMELINE_MARKS 128              /* per thread */
#define TIMELINE_MEMORY_POINTS 256
#define TIMELINE_FIRST_STEP (100 * MILLISECOND)

/* Start with a rank, which is borrowed, and zeroes. */
struct timeline {
    struct rank *rank;
    size_t moments;
    uint64_t moment_us; /* neighbours merge while their sum is no more than this */
    uint64_t memory_step_ms;
    uint64_t random;
};

MUST_USE struct error *timeline_add_moment(struct timeline *timeline, struct rank_thread *thread,
                                           struct rank_moment moment);

/* Marks the thread's ledger, unless its last mark is too recent. */
MUST_USE struct error *timeline_add_mark(struct rank_thread *thread, uint64_t time_ns);

/* The same however recent that is. */
MUST_USE struct error *timeline_force_mark(struct rank_thread *thread, uint64_t time_ns);

MUST_USE struct error *timeline_add_memory(struct timeline *timeline, uint64_t time_ns,
                                           uint64_t rss_bytes);

#endif
