/* The HEAP chunk's parts of random_rank, ranks_equal and rank_is_sound. */
#ifndef RANKPROF_TEST_FORMAT_FILL_HEAP_H
#define RANKPROF_TEST_FORMAT_FILL_HEAP_H

#include "ranks.h"

/* It needs the rank's tree and threads, and sometimes leaves the chunk out. */
void fill_heap(uint64_t *seed, uint64_t scale, struct rank *rank);
bool heaps_equal(const struct rank_heap *a, const struct rank_heap *b);
bool heap_is_sound(const struct rank *rank);

#endif
