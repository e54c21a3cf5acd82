/* In which code did the late ones spend longer than those that waited for them? */
#ifndef RANKPROF_ANALYSIS_EXCESS_H
#define RANKPROF_ANALYSIS_EXCESS_H

#include "profile/code.h"

/* Both sides' time, scaled to stand for the same number of stretches of work. */
struct contrast {
    double late_s, early_s;
    double variance; /* of their difference, from sampling */
};

/* By call path. All zeroes is empty. */
DEFINE_MAP(excess, uint32_t, struct contrast);

MUST_USE struct error *excess_add(struct excess *excess, uint32_t path, struct contrast contrast);

/* A function in which they did, beyond chance. */
struct suspect {
    uint32_t path; /* ends at its line with the most excess */
    double excess_s, error_s;
};

DEFINE_VECTOR(suspects, struct suspect);

/*
 * Fills an empty list, largest first. It names the user's code where a path has any, and the caller
 * of a helper that takes no longer when others call it. With thin evidence the list stays empty.
 */
MUST_USE struct error *suspects_find(const struct excess *excess, const struct code *code,
                                     struct suspects *suspects);

/* For up to 32 suspects. Fills an empty list, by path, with a bit for each one that it is in. */
MUST_USE struct error *suspects_cover(const struct suspects *suspects, const struct code *code,
                                      struct u32_vector *covers);

/*
 * What to multiply each suspect's excess by, to get its part of the wait. They get all of it if
 * they explain it within their error, and otherwise only their excess.
 */
double suspects_scale(const struct suspects *suspects, double wait_s);

#endif
