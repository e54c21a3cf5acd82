/* The anonymous mappings that are live, as blocks that can be cut. It all needs the lock. */
#ifndef RANKPROF_PROBE_HEAP_MAPPINGS_H
#define RANKPROF_PROBE_HEAP_MAPPINGS_H

#include "probe/heap/books.h"

/* The part of the highest one that lies in the range, if any does. */
bool mappings_find(uintptr_t start, uintptr_t end, struct block *part);

/* Forgets whatever lies in the range. */
void mappings_cut(uintptr_t start, uintptr_t end);

/* Into a free range. It leaves the sums to the caller. False if there is no room. */
bool mappings_add(const struct block *mapping);

#endif
