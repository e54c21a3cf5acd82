#include "format/mpi_chunk.h"

#define MPI_NUMBERS(X)                                                                             \
    X(probe)                                                                                       \
    X(world_rank)                                                                                  \
    X(world_size) X(paused) X(finalized) X(uncounted_calls) X(unmeasured_calls) X(open_receives)

/* A later release can add kinds, which are this one's first: "other" or "unknown". */
static uint32_t get_kind(struct cursor *in, uint32_t count)
{
    uint64_t kind = cursor_varint(in);
    return kind < count ? (uint32_t)kind : 0;
}

static void encode_calls(const struct rank_call_list *list, struct buffer *out)
{
    uint64_t site = 0;
    buffer_add_varint(out, list->count);
    vector_for_each (row, list)
        put_step(out, &site, row->site);
#define PUT_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        buffer_add_varint(out, row->field);
    CALLS_COLUMNS(PUT_COLUMN)
}

static struct error *decode_calls(struct cursor *in, size_t sites, struct rank_call_list *list)
{
    uint64_t site = 0;
    TRY(rank_call_list_resize(list, get_count(in, 7)));
    vector_for_each (row, list)
        row->site = checked_index(in, get_step(in, &site), sites);
#define GET_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        row->field = cursor_varint(in);
    CALLS_COLUMNS(GET_COLUMN)
    return NULL;
}

static void encode_traffic(const struct rank_traffic_list *list, struct buffer *out)
{
    uint64_t key = 0;
    buffer_add_varint(out, list->count);
    PUT_COLUMN(kind)
    vector_for_each (row, list)
        put_step(out, &key, (uint64_t)(int64_t)row->key);
    PUT_COLUMN(messages)
    PUT_COLUMN(bytes)
}

/* Leaves out the rows of kinds that it does not know. */
static struct error *decode_traffic(struct cursor *in, uint32_t kinds, int32_t least_key,
                                    int32_t keys_end, struct rank_traffic_list *list)
{
    uint64_t key = 0;
    TRY(rank_traffic_list_resize(list, get_count(in, 4)));
    vector_for_each (row, list)
        row->kind = get_index(in, UINT32_MAX);
    vector_for_each (row, list) {
        row->key = (int32_t)get_step(in, &key);
        if (row->key < least_key || row->key >= keys_end)
            cursor_fail(in);
    }
    GET_COLUMN(messages)
    GET_COLUMN(bytes)
    size_t kept = 0;
    vector_for_each (row, list)
        if (row->kind < kinds)
            list->items[kept++] = *row;
    list->count = kept;
    return NULL;
}

static void encode_position(const struct rank_position *position, struct buffer *out)
{
    buffer_add_varint(out, position->whereabouts);
    buffer_add_varint(out, position->site);
    buffer_add_varint(out, position->node);
    buffer_add_varint(out, position->since_ns);
    buffer_add_varint(out, position->awaited_count);
    buffer_add_varint(out, position->awaited.count);
    vector_for_each (awaited, &position->awaited) {
        buffer_add_varint(out, awaited->kind);
        buffer_add_varint(out, awaited->communicator);
        buffer_add_varint(out, awaited->sequence);
        put_signed(out, awaited->peer);
        put_signed(out, awaited->tag);
    }
}

static struct error *decode_position(struct cursor *in, const struct rank *rank,
                                     struct rank_position *position)
{
    position->whereabouts = get_kind(in, RANK_WHEREABOUTS_COUNT);
    position->site = get_index(in, position->whereabouts ? rank->mpi.sites.count : UINT32_MAX);
    position->node = get_index(in, rank->nodes.count);
    position->since_ns = cursor_varint(in);
    position->awaited_count = cursor_varint(in);
    TRY(rank_awaited_resize(&position->awaited, get_count(in, 5)));
    vector_for_each (awaited, &position->awaited) {
        awaited->kind = get_kind(in, AWAITED_KIND_COUNT);
        awaited->communicator = cursor_varint(in);
        awaited->sequence = cursor_varint(in);
        awaited->peer = get_signed(in);
        awaited->tag = get_signed(in);
        if (awaited->peer < PEER_ANY || awaited->peer >= RANK_MAX_RANKS)
            cursor_fail(in);
    }
    return NULL;
}

void encode_mpi(const struct rank *rank, struct buffer *out)
{
    const struct rank_mpi *mpi = &rank->mpi;
    if (mpi->probe == RANK_PROBE_ABSENT)
        return;
#define PUT_NUMBER(field) buffer_add_varint(out, mpi->field);
    MPI_NUMBERS(PUT_NUMBER)
    buffer_add_string(out, mpi->detail);
    buffer_add_varint(out, mpi->sites.count);
    vector_for_each (site, &mpi->sites) {
        buffer_add_string(out, site->function);
        buffer_add_varint(out, site->kind);
        buffer_add_varint(out, site->frame);
    }
    buffer_add_varint(out, mpi->communicators.count);
    vector_for_each (communicator, &mpi->communicators) {
        buffer_add_varint(out, communicator->id);
        buffer_add_varint(out, communicator->size);
        buffer_add_varint(out, communicator->collectives);
    }
    vector_for_each (thread, &rank->threads) {
        encode_calls(&thread->mpi.calls, out);
        encode_traffic(&thread->mpi.sizes, out);
        encode_traffic(&thread->mpi.peers, out);
        encode_position(&thread->mpi.position, out);
    }
}

struct error *decode_mpi(struct cursor *in, struct rank *rank)
{
    struct rank_mpi *mpi = &rank->mpi;
#define GET_NUMBER(field) mpi->field = cursor_varint(in);
    MPI_NUMBERS(GET_NUMBER)
    if (mpi->probe >= RANK_PROBE_COUNT)
        mpi->probe = RANK_PROBE_ABSENT;
    if (mpi->world_size > RANK_MAX_RANKS || mpi->world_rank >= MAX(mpi->world_size, 1))
        cursor_fail(in);
    TRY(get_string(in, &mpi->detail));
    TRY(rank_sites_resize(&mpi->sites, get_count(in, 3)));
    vector_for_each (site, &mpi->sites) {
        TRY(get_string(in, &site->function));
        site->kind = get_kind(in, CALL_KIND_COUNT);
        site->frame = get_index(in, rank->frames.count);
    }
    TRY(rank_communicators_resize(&mpi->communicators, get_count(in, 3)));
    vector_for_each (communicator, &mpi->communicators) {
        communicator->id = cursor_varint(in);
        communicator->size = cursor_varint(in);
        communicator->collectives = cursor_varint(in);
    }
    vector_for_each (thread, &rank->threads) {
        TRY(decode_calls(in, mpi->sites.count, &thread->mpi.calls));
        TRY(decode_traffic(in, TRAFFIC_KIND_COUNT, 0, SIZE_CLASS_COUNT, &thread->mpi.sizes));
        TRY(decode_traffic(in, FLOW_COUNT, PEER_OTHER, RANK_MAX_RANKS, &thread->mpi.peers));
        TRY(decode_position(in, rank, &thread->mpi.position));
    }
    return NULL;
}
