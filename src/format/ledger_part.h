/* Splits a ledger, where a clock has timed a part of it and samples tell what that was made of. */
#ifndef RANKPROF_FORMAT_LEDGER_PART_H
#define RANKPROF_FORMAT_LEDGER_PART_H

#include "format/rank.h"

/* The samples of one metric: how many there are, and the values of all and of the part's. */
struct ledger_witness {
    double samples, all, within;
};

/* The part's nanoseconds in each state. They add up to `total`, as far as the whole has room; if
 * that is NAN, the samples alone decide. No entry of `whole` is negative. */
void ledger_part(const double whole[RANK_STATE_COUNT],
                 const struct ledger_witness witnesses[RANK_METRIC_COUNT], double total,
                 double part[RANK_STATE_COUNT]);

#endif
