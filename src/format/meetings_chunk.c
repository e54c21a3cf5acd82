#include "format/meetings_chunk.h"

#define NUMBERS(X) X(beats_per_ks) X(started) X(threshold) X(unnumbered)

#define PUT(list, field)                                                                           \
    vector_for_each (row, list)                                                                    \
    buffer_add_varint(out, row->field)
#define GET(list, field)                                                                           \
    vector_for_each (row, list)                                                                    \
    row->field = cursor_varint(in)
#define GET_BELOW(list, field, end)                                                                \
    vector_for_each (row, list)                                                                    \
    row->field = get_index(in, end)

#define ANY ((size_t)UINT32_MAX + 1)

static void encode_stretches(const struct rank_meetings *all, struct buffer *out)
{
    buffer_add_varint(out, all->stretches.count);
    PUT(&all->stretches, thread);
    PUT(&all->stretches, site);
    PUT(&all->stretches, count);
    PUT(&all->stretches, time);
}

static struct error *decode_stretches(struct cursor *in, struct rank *rank)
{
    struct rank_stretch_list *list = &rank->meetings.stretches;
    TRY(rank_stretch_list_resize(list, get_count(in, 4)));
    GET_BELOW(list, thread, rank->threads.count);
    GET_BELOW(list, site, rank->mpi.sites.count);
    GET(list, count);
    GET(list, time);
    return NULL;
}

static void encode_hits(const struct rank_stretch_hits *hits, uint64_t period, struct buffer *out)
{
    uint64_t node = 0;
    buffer_add_varint(out, hits->count);
    vector_for_each (hit, hits)
        put_step(out, &node, hit->node);
    PUT(hits, stretches);
    PUT(hits, metric);
    PUT(hits, samples);
    vector_for_each (hit, hits)
        put_step(out, &(uint64_t){hit->samples * period}, hit->value);
}

static struct error *decode_hits(struct cursor *in, struct rank *rank)
{
    struct rank_stretch_hits *hits = &rank->meetings.hits;
    uint64_t node = 0;
    TRY(rank_stretch_hits_resize(hits, get_count(in, 5)));
    vector_for_each (hit, hits)
        hit->node = checked_index(in, get_step(in, &node), rank->nodes.count);
    GET_BELOW(hits, stretches, rank->meetings.stretches.count);
    GET_BELOW(hits, metric, RANK_METRIC_COUNT);
    GET(hits, samples);
    vector_for_each (hit, hits)
        hit->value = get_step(in, &(uint64_t){hit->samples * rank->info.period_ns});
    return NULL;
}

static void encode_list(const struct rank_meeting_list *list, struct buffer *out)
{
    uint64_t left = 0, number = 0;
    buffer_add_varint(out, list->count);
    PUT(list, part);
    PUT(list, thread);
    PUT(list, site);
    PUT(list, partner);
    PUT(list, members);
    vector_for_each (meeting, list)
        put_step(out, &number, meeting->number);
    PUT(list, size_class);
    PUT(list, operations);
    vector_for_each (meeting, list)
        put_step(out, &left, meeting->left);
    PUT(list, lasted);
    vector_for_each (meeting, list)
        put_step(out, &(uint64_t){meeting->lasted}, meeting->posted);
    PUT(list, interval);
    PUT(list, steps);
    PUT(list, steps_after_start);
    PUT(list, roughness);
}

static struct error *decode_list(struct cursor *in, struct rank *rank)
{
    struct rank_meeting_list *list = &rank->meetings.list;
    uint64_t left = 0, number = 0;
    TRY(rank_meeting_list_resize(list, get_count(in, 15)));
    GET_BELOW(list, part, ANY);
    GET_BELOW(list, thread, rank->threads.count);
    GET_BELOW(list, site, rank->mpi.sites.count);
    GET(list, partner);
    GET_BELOW(list, members, ANY);
    vector_for_each (meeting, list)
        meeting->number = (uint32_t)get_step(in, &number);
    GET_BELOW(list, size_class, SIZE_CLASS_COUNT);
    GET_BELOW(list, operations, ANY);
    vector_for_each (meeting, list)
        meeting->left = get_step(in, &left);
    GET(list, lasted);
    vector_for_each (meeting, list)
        meeting->posted = get_step(in, &(uint64_t){meeting->lasted});
    GET(list, interval);
    GET_BELOW(list, steps, MEETING_MAX_STEPS + 1);
    GET_BELOW(list, steps_after_start, (size_t)row->steps + 1);
    GET_BELOW(list, roughness, ANY);
    return NULL;
}

static void encode_steps(const struct rank_steps *steps, struct buffer *out)
{
    buffer_add_varint(out, steps->count);
    PUT(steps, stretches);
    PUT(steps, count);
    PUT(steps, outside);
    PUT(steps, inside);
}

static struct error *decode_steps(struct cursor *in, struct rank_meetings *all)
{
    size_t expected = 0;
    vector_for_each (meeting, &all->list)
        expected += meeting->steps;
    TRY(rank_steps_resize(&all->steps, get_count(in, 4)));
    if (all->steps.count != expected)
        cursor_fail(in);
    GET_BELOW(&all->steps, stretches, all->stretches.count);
    GET_BELOW(&all->steps, count, ANY);
    GET_BELOW(&all->steps, outside, ANY);
    GET_BELOW(&all->steps, inside, ANY);
    return NULL;
}

void encode_meetings(const struct rank *rank, struct buffer *out)
{
    const struct rank_meetings *all = &rank->meetings;
    if (!all->beats_per_ks)
        return;
#define PUT_NUMBER(field) buffer_add_varint(out, all->field);
    NUMBERS(PUT_NUMBER)
    encode_stretches(all, out);
    encode_hits(&all->hits, rank->info.period_ns, out);
    encode_list(&all->list, out);
    encode_steps(&all->steps, out);
}

struct error *decode_meetings(struct cursor *in, struct rank *rank)
{
    struct rank_meetings *all = &rank->meetings;
#define GET_NUMBER(field) all->field = cursor_varint(in);
    NUMBERS(GET_NUMBER)
    if (!all->beats_per_ks)
        cursor_fail(in);
    TRY(decode_stretches(in, rank));
    TRY(decode_hits(in, rank));
    TRY(decode_list(in, rank));
    return decode_steps(in, all);
}
