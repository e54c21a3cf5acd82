/* Ranks in few enough blocks to draw: neighbours together, and whole hosts where that can be. */
#ifndef RANKPROF_PAGE_AXIS_H
#define RANKPROF_PAGE_AXIS_H

#include "profile/profile.h"

#define MOST_BLOCKS 128

/* Fills empty `blocks` from ascending ranks. */
MUST_USE struct error *axis_divide(struct spans *blocks, const struct u32_vector *ranks,
                                   const struct host_list *hosts);

/* The index of the first block that does not end before the rank; their count if all do. */
size_t axis_find(const struct spans *blocks, uint32_t rank);

/* NULL if it is not known. */
static inline const char *host_of(const struct host_list *hosts, uint32_t rank)
{
    return rank < hosts->count ? hosts->items[rank] : NULL;
}

#endif
