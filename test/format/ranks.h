/* Made-up ranks, and the means to compare them. Lack of memory aborts. */
#ifndef RANKPROF_TEST_FORMAT_RANKS_H
#define RANKPROF_TEST_FORMAT_RANKS_H

#include "format/reader.h"

/* A valid rank whose lists have at most `scale` items. One seed always gives the same rank. */
struct rank random_rank(uint64_t seed, uint64_t scale);

/* Field by field, without the encoder, over what a reading of that extent holds. */
bool ranks_equal(const struct rank *a, const struct rank *b, enum rank_extent extent);

/* Whether it keeps what rank.h promises of a rank that was read from a file. */
bool rank_is_sound(const struct rank *rank);

#endif
