/* The ranks' resident sizes and heaps in the timeline's bins, as --memory has them in its steps. */
#ifndef RANKPROF_PAGE_MEMORY_H
#define RANKPROF_PAGE_MEMORY_H

#include "page/track.h"
#include "page/uneven.h"

/* All zeroes is an empty one. */
struct memory {
    struct extremes resident[MOST_BINS], heap[MOST_BINS];
};

void memory_add(struct memory *memory, const struct bins *bins, const struct slice *slice,
                const struct selection *selection);
json_t *memory_value(const struct memory *memory, const struct bins *bins);

#endif
