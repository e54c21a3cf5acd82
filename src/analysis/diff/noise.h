/*
 * Which differences between two launches are more than noise. docs/diff.md has the model:
 *
 *     log(new / old) = what all functions share + a row's own change + errors
 */
#ifndef RANKPROF_ANALYSIS_DIFF_NOISE_H
#define RANKPROF_ANALYSIS_DIFF_NOISE_H

#include "analysis/diff/side.h"

#define DRIFT_LIMIT 3 /* times the drift: a machine's speed is taken to change by no more */

/* A row of the comparison. Start with the first two members, and zeroes. */
struct change {
    struct amount amounts[SIDES];
    bool untested; /* it says nothing about the program */

    double weight, log_ratio; /* of its vote on what all share; 0 if it has none */

    double expected_s; /* in the new launch, if it had changed only as the rest did */
    double excess_s;   /* beyond that */
    double noise_s;    /* the least excess that is significant */
    bool significant;
    bool unclear; /* it parted from the rest, but only because they moved */
};

DEFINE_VECTOR(changes, struct change);

/* Start with the first three members, and zeroes. */
struct noise {
    struct amount all[SIDES];
    double ranks;
    double drift; /* the standard deviation of the machine's speed, as a log */

    double weight, weighted_sum; /* of the votes */
    size_t voters;
    double common;  /* the log of the ratio that functions share */
    double scatter; /* of their ratios about it, beyond the known errors */
};

/* Finds what the functions share. Without this, nothing is taken as shared. */
MUST_USE struct error *noise_fit(struct noise *noise, struct changes *functions);

/* `function` is the one that the row is, or is part of; or NULL. */
void noise_judge(const struct noise *noise, struct change *change, const struct change *function);

/* Whether several functions changed alike by more than chance, and also by more than drift. */
bool noise_common_is_seen(const struct noise *noise);
bool noise_common_is_real(const struct noise *noise);

/* Whether it is so large that it counts as each row's own. */
bool noise_common_counts(const struct noise *noise);

/* The kind of time that a row mostly is. */
enum part change_part(const struct change *change);

/* Its value at that quantile. Sorts the numbers, of which there is at least one. */
double numbers_quantile(struct numbers *numbers, double quantile);

#endif
