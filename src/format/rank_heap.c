#include "format/rank_heap.h"

void rank_heap_deinit(struct rank_heap *heap)
{
    (void)heap;
}

void rank_heap_renumber(struct rank_heap *heap, const uint32_t *nodes)
{
    (void)heap, (void)nodes;
}
