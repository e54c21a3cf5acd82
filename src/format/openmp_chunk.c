#include "format/openmp_chunk.h"

#define TAG_FIELDS 8

#define PUT_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        buffer_add_varint(out, row->field);
#define GET_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        row->field = cursor_varint(in);

/* Stored plus 1, so that none is 0. */
static uint32_t get_construct(struct cursor *in, const struct rank *rank)
{
    return get_index(in, rank->openmp.constructs.count + 1) - 1;
}

static void encode_totals(const struct rank_openmp_totals *list, struct buffer *out)
{
    uint64_t construct = 0;
    buffer_add_varint(out, list->count);
    vector_for_each (row, list)
        put_step(out, &construct, row->construct);
    TOTAL_COLUMNS(PUT_COLUMN)
}

static struct error *decode_totals(struct cursor *in, const struct rank *rank,
                                   struct rank_openmp_totals *list)
{
    uint64_t construct = 0;
    TRY(rank_openmp_totals_resize(list, get_count(in, TOTAL_FIELDS)));
    vector_for_each (row, list)
        row->construct = checked_index(in, get_step(in, &construct), rank->openmp.constructs.count);
    TOTAL_COLUMNS(GET_COLUMN)
    return NULL;
}

static void encode_tags(const struct rank_openmp_tags *list, uint64_t period_ns, struct buffer *out)
{
    uint64_t node = 0;
    buffer_add_varint(out, list->count);
    vector_for_each (row, list)
        put_step(out, &node, row->node);
    PUT_COLUMN(metric)
    PUT_COLUMN(state)
    PUT_COLUMN(construct + 1)
    PUT_COLUMN(barrier + 1)
    PUT_COLUMN(lateness)
    PUT_COLUMN(samples)
    vector_for_each (row, list)
        put_step(out, &(uint64_t){row->samples * period_ns}, row->value);
}

static struct error *decode_tags(struct cursor *in, const struct rank *rank,
                                 struct rank_openmp_tags *list)
{
    uint64_t node = 0;
    TRY(rank_openmp_tags_resize(list, get_count(in, TAG_FIELDS)));
    vector_for_each (row, list)
        row->node = checked_index(in, get_step(in, &node), rank->nodes.count);
    vector_for_each (row, list)
        row->metric = get_index(in, RANK_METRIC_COUNT);
    vector_for_each (row, list)
        row->state = get_index(in, OPENMP_STATE_COUNT);
    vector_for_each (row, list) {
        row->construct = get_construct(in, rank);
        if ((row->construct == RANK_NO_CONSTRUCT) == openmp_state_is_timed(row->state))
            cursor_fail(in);
    }
    vector_for_each (row, list)
        row->barrier = get_construct(in, rank);
    vector_for_each (row, list)
        row->lateness = get_index(in, LATENESS_COUNT);
    GET_COLUMN(samples)
    vector_for_each (row, list)
        row->value = get_step(in, &(uint64_t){row->samples * rank->info.period_ns});
    return NULL;
}

void encode_constructs(const struct rank_constructs *list, struct buffer *out)
{
    buffer_add_varint(out, list->count);
    vector_for_each (construct, list) {
        buffer_add_varint(out, construct->kind);
        buffer_add_varint(out, construct->frame);
        buffer_add_varint(out, construct->body);
        buffer_add_varint(out, construct->least_team);
        buffer_add_varint(out, construct->largest_team);
        buffer_add_varint(out, construct->region);
        buffer_add_varint(out, construct->lock);
    }
}

void encode_openmp(const struct rank *rank, struct buffer *out)
{
    const struct rank_openmp *openmp = &rank->openmp;
    if (openmp->probe == RANK_OPENMP_ABSENT)
        return;
    buffer_add_varint(out, openmp->probe);
    buffer_add_varint(out, openmp->unobserved);
    buffer_add_string(out, openmp->detail);
    encode_constructs(&openmp->constructs, out);
    encode_totals(&openmp->others, out);
    vector_for_each (thread, &rank->threads) {
        buffer_add_varint(out, thread->openmp.is_worker);
        encode_totals(&thread->openmp.totals, out);
        encode_tags(&thread->openmp.tags, rank->info.period_ns, out);
    }
}

struct error *decode_constructs(struct cursor *in, size_t frames, struct rank_constructs *list)
{
    TRY(rank_constructs_resize(list, get_count(in, 7)));
    vector_for_each (construct, list) {
        const size_t index = (size_t)(construct - list->items);
        const uint64_t kind = cursor_varint(in);
        construct->kind = kind < CONSTRUCT_KIND_COUNT ? (uint32_t)kind : CONSTRUCT_OTHER;
        construct->frame = get_index(in, frames);
        construct->body = get_index(in, frames);
        construct->least_team = get_index(in, UINT32_MAX);
        construct->largest_team = get_index(in, UINT32_MAX);
        construct->region = get_index(in, index + 1);
        construct->lock = get_index(in, UINT32_MAX);
        if (list->items[construct->region].kind != CONSTRUCT_REGION ||
            (construct->kind == CONSTRUCT_REGION && construct->region != index))
            cursor_fail(in);
    }
    return NULL;
}

struct error *decode_openmp(struct cursor *in, struct rank *rank)
{
    struct rank_openmp *openmp = &rank->openmp;
    openmp->probe = cursor_varint(in);
    if (openmp->probe >= RANK_OPENMP_PROBE_COUNT)
        openmp->probe = RANK_OPENMP_ABSENT;
    openmp->unobserved = cursor_varint(in);
    TRY(get_string(in, &openmp->detail));
    TRY(decode_constructs(in, rank->frames.count, &openmp->constructs));
    TRY(decode_totals(in, rank, &openmp->others));
    vector_for_each (thread, &rank->threads) {
        thread->openmp.is_worker = get_index(in, 2);
        TRY(decode_totals(in, rank, &thread->openmp.totals));
        TRY(decode_tags(in, rank, &thread->openmp.tags));
    }
    return NULL;
}
