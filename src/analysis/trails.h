/* The steps that led a party to a meeting, and which of them compare with another's. */
#ifndef RANKPROF_ANALYSIS_TRAILS_H
#define RANKPROF_ANALYSIS_TRAILS_H

#include "analysis/meetings.h"

/* Some steps of one party, going back in time. */
struct trail {
    const struct step *steps;
    size_t count;
};

struct trail trail_of(const struct meetings *all, const struct meeting *meeting, size_t skip);
double trail_length(struct trail trail);

/* Two that set out on the same stretch at the same time were level, whatever had gone before. */
void trails_cut_where_level(const struct meetings *all, struct trail *early, struct trail *late,
                            double behind_s);

/* One side can have met the other a moment ago, and so lack the work that both did before. */
bool trails_are_lopsided(struct trail early, struct trail late, double behind_s);

#endif
