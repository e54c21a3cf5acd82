#include "format/heap_chunk.h"

#define SITE_FIELDS (6 + 2 * HEAP_MEASURE_COUNT)

static void encode_sites(const struct rank_heap_sites *sites, struct buffer *out)
{
    uint64_t node = 0;
    buffer_add_varint(out, sites->count);
    vector_for_each (site, sites)
        put_step(out, &node, site->node);
    vector_for_each (site, sites)
        buffer_add_varint(out, (uint32_t)(site->thread + 1));
    vector_for_each (site, sites)
        buffer_add_varint(out, site->calls);
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        vector_for_each (site, sites)
            buffer_add_varint(out, site->amounts[measure].bytes);
        vector_for_each (site, sites)
            buffer_add_varint(out, site->amounts[measure].error);
    }
    vector_for_each (site, sites)
        buffer_add_varint(out, site->mapped_bytes);
    vector_for_each (site, sites)
        buffer_add_varint(out, site->reserved_bytes);
    vector_for_each (site, sites)
        buffer_add_varint(out, site->untouched_bytes);
}

static struct error *decode_sites(struct cursor *in, const struct rank *rank,
                                  struct rank_heap_sites *sites)
{
    uint64_t node = 0;
    TRY(rank_heap_sites_resize(sites, get_count(in, SITE_FIELDS)));
    vector_for_each (site, sites)
        site->node = checked_index(in, get_step(in, &node), rank->nodes.count);
    vector_for_each (site, sites)
        site->thread = get_index(in, rank->threads.count + 1) - 1;
    vector_for_each (site, sites)
        site->calls = cursor_varint(in);
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        vector_for_each (site, sites)
            site->amounts[measure].bytes = cursor_varint(in);
        vector_for_each (site, sites)
            site->amounts[measure].error = cursor_varint(in);
    }
    vector_for_each (site, sites)
        site->mapped_bytes = cursor_varint(in);
    vector_for_each (site, sites)
        site->reserved_bytes = cursor_varint(in);
    vector_for_each (site, sites)
        site->untouched_bytes = cursor_varint(in);
    return NULL;
}

void encode_heap(const struct rank *rank, struct buffer *out)
{
    const struct rank_heap *heap = &rank->heap;
    if (heap->probe == RANK_HEAP_ABSENT)
        return;
    buffer_add_varint(out, heap->probe);
    buffer_add_string(out, heap->problem);
    buffer_add_string(out, heap->allocator);
    const uint64_t numbers[] = {heap->peak.bytes,  heap->peak.error,    heap->peak_ns,
                                heap->has_exited,  heap->has_untouched, heap->failed_bytes,
                                heap->failed_node, heap->step_ns,       heap->highs.count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_add_varint(out, numbers[i]);
    uint64_t previous = 0;
    vector_for_each (high, &heap->highs)
        put_step(out, &previous, *high);
    encode_sites(&heap->sites, out);
}

struct error *decode_heap(struct cursor *in, struct rank *rank)
{
    struct rank_heap *heap = &rank->heap;
    heap->probe = cursor_varint(in);
    if (heap->probe >= RANK_HEAP_PROBE_COUNT)
        heap->probe = RANK_HEAP_ABSENT;
    TRY(get_string(in, &heap->problem));
    TRY(get_string(in, &heap->allocator));
    heap->peak.bytes = cursor_varint(in);
    heap->peak.error = cursor_varint(in);
    heap->peak_ns = cursor_varint(in);
    heap->has_exited = get_index(in, 2);
    heap->has_untouched = get_index(in, 2);
    heap->failed_bytes = cursor_varint(in);
    heap->failed_node = get_index(in, rank->nodes.count);
    heap->step_ns = cursor_varint(in);
    TRY(u64_vector_resize(&heap->highs, get_count(in, 1)));
    uint64_t previous = 0;
    vector_for_each (high, &heap->highs)
        *high = get_step(in, &previous);
    return decode_sites(in, rank, &heap->sites);
}
