/* One rank's counts: exact by thread, and estimated by call path. */
#ifndef RANKPROF_PROFILE_READINGS_H
#define RANKPROF_PROFILE_READINGS_H

#include "profile/measures.h"

/* A measure over some threads. A ratio takes only the threads that have both of its sides. All
 * zeroes is one over no threads. */
struct reading {
    double above, below; /* an event's count is `above`; negative weights can take it below 0 */
    double per_second;   /* `above` over wall time, summed over ranks */
    double enabled_s, running_s; /* of each thread's counter that ran least */
    uint64_t measured;           /* threads */
    uint64_t accounted;          /* those, and threads whose absence takes nothing from a sum */
    bool placed;                 /* samples tell where in the rank it arose, or it never did */
    const char *problem;         /* why some of it was not measured, or NULL */
};

DEFINE_VECTOR(reading_list, struct reading);

/* By measure. Those past the end of the list were not measured. */
struct readings {
    struct reading_list list;
    uint64_t threads;
};

void readings_deinit(struct readings *readings);
MUST_USE struct error *readings_add(struct readings *sum, const struct readings *more);

static inline struct reading readings_get(const struct readings *readings, size_t measure)
{
    return measure < readings->list.count ? readings->list.items[measure] : (struct reading){0};
}

/* The part of a counter's total that fell to a call path. A path can occur several times. */
struct hit {
    uint32_t path, counter;
    const struct readings *source; /* its thread's, or its rank's if it belongs to no thread */
    double count, variance, samples;
    uint32_t node; /* the rank's */
};

/* What one of a counter's events adds to the two sides of a measure. */
struct factor {
    double above, below;
};

DEFINE_VECTOR(hits, struct hit);
DEFINE_VECTOR(factors, struct factor);

struct slice;
struct code;

/* Fills in the readings, hits and factors of a slice that has its threads. `paths` is from
 * code_add_rank. The problems live as long as the measures. */
MUST_USE struct error *slice_count(struct slice *slice, struct measures *measures,
                                   const struct code *code, const struct u32_vector *paths,
                                   const struct selection *selection);

#endif
