/* Made-up content for the HEAP chunk, and the means to check it. */
#include "fill_heap.h"

#include "fill.h"

static void fill_site(uint64_t *seed, const struct rank *rank, struct rank_heap_site *site)
{
    site->node = any_index(seed, rank->nodes.count);
    site->thread = any_index(seed, rank->threads.count + 1) - 1;
    site->calls = any_number(seed);
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        site->amounts[measure].bytes = any_number(seed);
        site->amounts[measure].error = any_number(seed);
    }
    site->mapped_bytes = any_number(seed);
    site->reserved_bytes = any_number(seed);
    site->untouched_bytes = any_number(seed);
}

void fill_heap(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_heap *heap = &rank->heap;
    if (!(heap->probe = any_index(seed, RANK_HEAP_PROBE_COUNT)))
        return;
    heap->problem = any_text(seed);
    heap->allocator = any_text(seed);
    heap->peak.bytes = any_number(seed);
    heap->peak.error = any_number(seed);
    heap->peak_ns = any_number(seed);
    heap->has_exited = any_index(seed, 2);
    heap->has_untouched = any_index(seed, 2);
    heap->failed_bytes = any_number(seed);
    heap->failed_node = any_index(seed, rank->nodes.count);
    heap->step_ns = any_number(seed);
    need(u64_vector_resize(&heap->highs, random_below(seed, scale + 1)));
    vector_for_each (high, &heap->highs)
        *high = any_number(seed);
    need(rank_heap_sites_resize(&heap->sites, random_below(seed, scale + 1)));
    vector_for_each (site, &heap->sites)
        fill_site(seed, rank, site);
}

bool heaps_equal(const struct rank_heap *a, const struct rank_heap *b)
{
    bool equal = a->probe == b->probe && a->peak.bytes == b->peak.bytes &&
                 a->peak.error == b->peak.error && a->peak_ns == b->peak_ns &&
                 a->has_exited == b->has_exited && a->has_untouched == b->has_untouched &&
                 a->failed_bytes == b->failed_bytes && a->failed_node == b->failed_node &&
                 a->step_ns == b->step_ns && a->highs.count == b->highs.count &&
                 a->sites.count == b->sites.count;
    if (equal && a->probe)
        equal = !strcmp(a->problem, b->problem) && !strcmp(a->allocator, b->allocator);
    for (size_t i = 0; equal && i < a->highs.count; i++)
        equal = a->highs.items[i] == b->highs.items[i];
    for (size_t i = 0; equal && i < a->sites.count; i++)
        equal = !memcmp(&a->sites.items[i], &b->sites.items[i], sizeof *a->sites.items);
    return equal;
}

bool heap_is_sound(const struct rank *rank)
{
    const struct rank_heap *heap = &rank->heap;
    bool sound = heap->probe < RANK_HEAP_PROBE_COUNT && heap->failed_node < rank->nodes.count;
    sound &= !heap->probe || (heap->problem && heap->allocator);
    vector_for_each (site, &heap->sites) {
        sound &= site->node < rank->nodes.count;
        sound &= site->thread < rank->threads.count || site->thread == RANK_HEAP_NO_THREAD;
    }
    return sound;
}
