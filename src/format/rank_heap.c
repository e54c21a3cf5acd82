#include "format/rank_heap.h"

void rank_heap_deinit(struct rank_heap *heap)
{
    free(heap->problem);
    free(heap->allocator);
    u64_vector_deinit(&heap->highs);
    rank_heap_sites_deinit(&heap->sites);
}

static int compare_sites(const void *one, const void *other)
{
    const struct rank_heap_site *a = one, *b = other;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->node, b->node);
}

void rank_heap_renumber(struct rank_heap *heap, const uint32_t *nodes)
{
    heap->failed_node = nodes[heap->failed_node];
    vector_for_each (site, &heap->sites)
        site->node = nodes[site->node];
    rank_heap_sites_sort(&heap->sites, compare_sites);
}
