/* How the ranks of a group differ, so that one straggler does not vanish in their sum. */
#ifndef RANKPROF_PAGE_UNEVEN_H
#define RANKPROF_PAGE_UNEVEN_H

#include "page/values.h"

/* All zeroes is that of no ranks. */
struct extremes {
    double min, max, sum;
    uint32_t min_rank, max_rank, ranks;
};

void extremes_add(struct extremes *extremes, uint32_t rank, double value);

/* Null if a rank had NAN. */
json_t *extremes_value(const struct extremes *extremes);

/* A twig is a call path without its lines. */
struct twig_key {
    uint32_t parent, function;
};

struct twig {
    double rank_s; /* with all that it calls */
    struct extremes extremes;
    uint32_t absent; /* a rank without it, plus 1; or 0 */
};

DEFINE_MAP(twigs, struct twig_key, struct twig);

/* All zeroes is the start. */
struct uneven {
    struct twigs twigs;
    struct u32_vector by_path; /* its twig */
    struct u32_vector visited; /* twigs, by the current rank */
    struct u32_vector ranks;   /* of the current group */
};

struct outlier {
    uint32_t twig;
    struct extremes extremes;
};

DEFINE_VECTOR(outliers, struct outlier);

void uneven_deinit(struct uneven *uneven);
MUST_USE struct error *uneven_add(struct uneven *uneven, const struct code *code,
                                  const struct slice *slice);

/* Ends a group, and fills empty `outliers` with the twigs where it differs most, those first. */
MUST_USE struct error *uneven_close(struct uneven *uneven, struct outliers *outliers);

#endif
