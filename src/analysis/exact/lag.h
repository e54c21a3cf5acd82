/* What a late strand and its waiter did before one stall, by the clock. */
#ifndef RANKPROF_ANALYSIS_EXACT_LAG_H
#define RANKPROF_ANALYSIS_EXACT_LAG_H

#include "analysis/exact/course.h"

/* The late one's seconds less the waiter's. */
struct surplus {
    double work_s, transfer_s, stalled_s;
};

struct surplus_at {
    double transfer_s, stalled_s;
    double late_stalled_s; /* without the waiter's taken off */
    bool is_met;
};

DEFINE_VECTOR(surpluses, struct surplus_at);

/* All zeroes is ready, and one can be used again and again. */
struct lag {
    uint64_t since;
    double late_work_s;
    struct surplus net;
    struct surplus gross;      /* of the stations that have a surplus, so without work */
    struct surpluses stations; /* all the course's */
    struct u32_vector met;     /* those that either strand came by */
};

/* Goes back to `since`, but by no more than `reach` calls or stalls of either strand. */
MUST_USE struct error *lag_measure(struct lag *lag, const struct course *course, uint32_t waiter,
                                   const struct stall *stall, uint64_t since, size_t reach);
void lag_deinit(struct lag *lag);

#endif
