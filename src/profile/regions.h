/* A rank's named regions, as views and --region see them. */
#ifndef RANKPROF_PROFILE_REGIONS_H
#define RANKPROF_PROFILE_REGIONS_H

#include "profile/quality.h"

/* Whether what the user typed names a region, whose name has been trimmed and cut. */
bool region_is_named(const char *name, const char *typed);

/* Those of the selected region in this rank: enum rank_region_trait. */
uint64_t slice_region_traits(const struct slice *slice);

/* A thread's seconds in a region, which lie somewhere in its life. */
struct region_turn {
    double seconds, from, to;
};

DEFINE_VECTOR(region_turns, struct region_turn);

/* `thread` can be RANK_NO_THREAD. */
MUST_USE struct error *region_turns_add(struct region_turns *turns, const struct rank *rank,
                                        size_t thread, double seconds);

/*
 * The least time for which any thread must have been in the region: that of the longest, or the
 * sum of some that lived one after another. Reorders and overwrites the turns.
 */
double region_turns_elapsed(struct region_turns *turns);

MUST_USE struct error *regions_quality_add_rank(struct quality *quality, const struct slice *slice);

/* Says what pauses have left out. Fails if no rank had the selected region. */
MUST_USE struct error *regions_quality_conclude(struct quality *quality,
                                                const struct selection *selection);

/* Of ends that did not match, and limits that were passed. */
MUST_USE struct error *regions_quality_warn(struct quality *quality);

#endif
