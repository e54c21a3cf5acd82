/* The time of one row in one launch, with what is needed to say how far it can be trusted. */
#ifndef RANKPROF_ANALYSIS_DIFF_AMOUNT_H
#define RANKPROF_ANALYSIS_DIFF_AMOUNT_H

#include "profile/slice.h"

#define AMOUNT_STRETCHES 8

/* All zeroes is none. Every member is a sum. */
struct amount {
    double seconds, parts[PART_COUNT];
    double samples, variance; /* as if samples came at random */
    /* From the timeline: how often a thread came to the row, and how often it would have if its
     * moments were shuffled; and the row's moments in each equal stretch of the run. */
    double visits, shuffled_visits;
    double moments[AMOUNT_STRETCHES];
};

void amount_add_cost(struct amount *amount, const struct cost *cost);
void amount_add(struct amount *sum, const struct amount *more);
void amount_scale(struct amount *amount, double factor);

/* The variance for each of its seconds, or `otherwise` if it has none. */
double amount_grain(const struct amount *amount, double otherwise);

/* How much of a change in the machine's speed, from one stretch to the next, falls on the row and
 * not on all rows alike: 0 if it runs all the time, and about 1 if it has one stretch alone. */
double amount_apartness(const struct amount *amount, const struct amount *all);

#endif
