#include "format/regions_chunk.h"

#include "format/mpi_chunk.h"
#include "format/openmp_chunk.h"

#define PAUSE_NUMBERS(X)                                                                           \
    X(count) X(ns) X(cpu_ns) X(split_mpi_ns) X(started_paused) X(delay_ns) X(duration_ns)

#define PUT_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        buffer_add_varint(out, row->field);
#define GET_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        row->field = cursor_varint(in);
#define GET_INDEXES(field, limit)                                                                  \
    vector_for_each (row, list)                                                                    \
        row->field = get_index(in, limit);

#define PUT_KEYS                                                                                   \
    buffer_add_varint(out, list->count);                                                           \
    PUT_COLUMN(thread + 1)                                                                         \
    PUT_COLUMN(context)
#define GET_KEYS                                                                                   \
    vector_for_each (row, list)                                                                    \
        row->thread = get_index(in, rank->threads.count + 1) - 1;                                  \
    GET_INDEXES(context, rank->regions.contexts.count)

static void encode_totals(const struct rank_region_totals *list, struct buffer *out)
{
    PUT_KEYS
    PUT_COLUMN(calls)
    PUT_COLUMN(open)
    PUT_COLUMN(ns)
    PUT_COLUMN(prelude_ns)
}

static struct error *decode_totals(struct cursor *in, struct rank *rank)
{
    struct rank_region_totals *list = &rank->regions.totals;
    TRY(rank_region_totals_resize(list, get_count(in, 6)));
    GET_KEYS
    GET_COLUMN(calls)
    GET_COLUMN(open)
    GET_COLUMN(ns)
    GET_COLUMN(prelude_ns)
    return NULL;
}

static void encode_calls(const struct rank_region_call_list *list, struct buffer *out)
{
    PUT_KEYS
    PUT_COLUMN(calls.site)
#define PUT_OF_CALLS(field) PUT_COLUMN(calls.field)
    CALLS_COLUMNS(PUT_OF_CALLS)
}

static struct error *decode_calls(struct cursor *in, struct rank *rank)
{
    struct rank_region_call_list *list = &rank->regions.calls;
    TRY(rank_region_call_list_resize(list, get_count(in, 9)));
    GET_KEYS
    GET_INDEXES(calls.site, rank->mpi.sites.count)
#define GET_OF_CALLS(field) GET_COLUMN(calls.field)
    CALLS_COLUMNS(GET_OF_CALLS)
    return NULL;
}

static void encode_teams(const struct rank_region_openmp_list *list, struct buffer *out)
{
    PUT_KEYS
    PUT_COLUMN(total.construct)
#define PUT_OF_TOTAL(field) PUT_COLUMN(total.field)
    TOTAL_COLUMNS(PUT_OF_TOTAL)
}

static struct error *decode_teams(struct cursor *in, struct rank *rank)
{
    struct rank_region_openmp_list *list = &rank->regions.openmp;
    TRY(rank_region_openmp_list_resize(list, get_count(in, 2 + TOTAL_FIELDS)));
    GET_KEYS
    GET_INDEXES(total.construct, rank->openmp.constructs.count)
#define GET_OF_TOTAL(field) GET_COLUMN(total.field)
    TOTAL_COLUMNS(GET_OF_TOTAL)
    return NULL;
}

void encode_regions(const struct rank *rank, struct buffer *out)
{
    const struct rank_regions *regions = &rank->regions;
    if (!regions->contexts.count)
        return;
    buffer_add_varint(out, regions->overflows);
    buffer_add_varint(out, regions->list.count);
    vector_for_each (region, &regions->list) {
        buffer_add_string(out, region->name);
        buffer_add_varint(out, region->traits);
        buffer_add_varint(out, region->stray_ends);
        buffer_add_varint(out, region->cut_short);
    }
    buffer_add_varint(out, regions->contexts.count - 1);
    for (size_t i = 1; i < regions->contexts.count; i++) {
        buffer_add_varint(out, regions->contexts.items[i].parent);
        buffer_add_varint(out, regions->contexts.items[i].region);
    }
    for (uint32_t i = 1; i < rank->nodes.count; i++)
        if (rank->nodes.items[i].parent == RANK_ROOT_NODE)
            buffer_add_varint(out, rank_node_context(regions, i));
    encode_totals(&regions->totals, out);
    encode_calls(&regions->calls, out);
    encode_teams(&regions->openmp, out);
    buffer_add_varint(out, rank->meetings.list.count);
    vector_for_each (meeting, &rank->meetings.list)
        buffer_add_varint(out, meeting->context);
}

struct error *decode_regions(struct cursor *in, struct rank *rank)
{
    struct rank_regions *regions = &rank->regions;
    regions->overflows = cursor_varint(in);
    TRY(rank_region_list_resize(&regions->list, get_count(in, 4)));
    vector_for_each (region, &regions->list) {
        TRY(get_string(in, &region->name));
        region->traits = cursor_varint(in);
        region->stray_ends = cursor_varint(in);
        region->cut_short = cursor_varint(in);
    }
    TRY(rank_contexts_resize(&regions->contexts, get_count(in, 2) + 1));
    for (size_t i = 1; i < regions->contexts.count; i++) {
        regions->contexts.items[i].parent = get_index(in, i);
        regions->contexts.items[i].region = get_index(in, regions->list.count);
    }
    TRY(u32_vector_resize(&regions->node_contexts, rank->nodes.count));
    uint32_t *contexts = regions->node_contexts.items;
    for (size_t i = 1; i < rank->nodes.count; i++) {
        const uint32_t parent = rank->nodes.items[i].parent;
        contexts[i] =
            parent == RANK_ROOT_NODE ? get_index(in, regions->contexts.count) : contexts[parent];
    }
    TRY(decode_totals(in, rank));
    TRY(decode_calls(in, rank));
    TRY(decode_teams(in, rank));
    /* The meetings are not always read. */
    if (cursor_varint(in) == rank->meetings.list.count)
        vector_for_each (meeting, &rank->meetings.list)
            meeting->context = get_index(in, regions->contexts.count);
    return NULL;
}

void encode_pauses(const struct rank *rank, struct buffer *out)
{
    if (!rank->pauses.count)
        return;
#define PUT_NUMBER(field) buffer_add_varint(out, rank->pauses.field);
    PAUSE_NUMBERS(PUT_NUMBER)
}

struct error *decode_pauses(struct cursor *in, struct rank *rank)
{
#define GET_NUMBER(field) rank->pauses.field = cursor_varint(in);
    PAUSE_NUMBERS(GET_NUMBER)
    if (!rank->pauses.count)
        cursor_fail(in);
    return NULL;
}
