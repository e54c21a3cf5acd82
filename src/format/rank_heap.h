/* A rank's heap, in memory. */
#ifndef RANKPROF_FORMAT_RANK_HEAP_H
#define RANKPROF_FORMAT_RANK_HEAP_H

#include "base/text.h"

struct rank_heap {
    uint64_t probe;
};

void rank_heap_deinit(struct rank_heap *heap);

/* `nodes` has the new number for each old one. */
void rank_heap_renumber(struct rank_heap *heap, const uint32_t *nodes);

#endif
