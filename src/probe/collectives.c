/* The bytes of collective calls, from those arguments alone that are significant at this rank. */
#include <errno.h>

#include "probe/requests.h"
#include "probe/shapes.h"

/* The roles that describe one direction's blocks. A function has a count or counts, and a type or
 * types. */
struct side {
    enum role buffer, count, counts, type, types;
};

static const struct side SEND = {ROLE_SBUF, ROLE_SCOUNT, ROLE_SCOUNTS, ROLE_STYPE, ROLE_STYPES};
static const struct side RECEIVE = {ROLE_RBUF, ROLE_RCOUNT, ROLE_RCOUNTS, ROLE_RTYPE, ROLE_RTYPES};

static int64_t count_at(const struct call *call, const struct side *side, int index)
{
    if (!call_has(call, side->counts))
        return call_count(call, side->count);
    word counts = call_word(call, side->counts);
    return call_is(call, TRAIT_LARGE) ? ((const int64_t *)counts)[index]
                                      : ((const int *)counts)[index];
}

/* The bytes of `count` blocks, from the one at `first`. */
static uint64_t blocks(const struct call *call, const struct side *side, int first, int count)
{
    if (call_has(call, side->types)) {
        uint64_t bytes = 0;
        for (int i = first; i < first + count; i++) {
            int64_t elements = count_at(call, side, i);
            if (elements)
                bytes +=
                    abi_bytes(elements, abi_handle_at(call_word(call, side->types), (size_t)i));
        }
        return bytes;
    }
    int64_t elements = 0;
    if (call_has(call, side->counts))
        for (int i = first; i < first + count; i++)
            elements += count_at(call, side, i);
    else
        elements = call_count(call, side->count) * count;
    return abi_bytes(elements, call_handle(call, side->type));
}

/* This rank's one block on `side`. In place, it is described among the other side's. */
static uint64_t own_block(const struct call *call, const struct communicator *on,
                          const struct side *side, const struct side *other)
{
    if (call_word(call, side->buffer) == abi.in_place)
        return blocks(call, other, on->rank, 1);
    return blocks(call, side, 0, 1);
}

static struct request_load rooted_load(const struct call *call, const struct communicator *on)
{
    int root = call_int(call, ROLE_ROOT);
    bool is_root = root == (on->is_inter ? abi.root : on->rank);
    /* In an intercommunicator, the root's group has no blocks of its own. */
    bool has_block = root >= 0;
    struct request_load load = {0};
    switch (call->function->shape) {
    case SHAPE_BCAST:
        load.sent = is_root ? blocks(call, &SEND, 0, 1) : 0;
        load.received = has_block && !is_root ? blocks(call, &SEND, 0, 1) : 0;
        break;
    case SHAPE_REDUCE:
        load.sent = has_block ? blocks(call, &SEND, 0, 1) : 0;
        load.received = is_root ? blocks(call, &SEND, 0, 1) : 0;
        break;
    case SHAPE_GATHER:
        load.sent = has_block ? own_block(call, on, &SEND, &RECEIVE) : 0;
        load.received = is_root ? blocks(call, &RECEIVE, 0, on->peer_count) : 0;
        break;
    default:
        load.sent = is_root ? blocks(call, &SEND, 0, on->peer_count) : 0;
        load.received = has_block ? own_block(call, on, &RECEIVE, &SEND) : 0;
    }
    return load;
}

/* Adds the blocks for `in` and `out` neighbours, from the one at `first`. */
static void add_neighbors(const struct call *call, int first, int in, int out,
                          struct request_load *load)
{
    load->received += blocks(call, &RECEIVE, first, in);
    if (call->function->shape == SHAPE_NEIGHBOR_ALLTOALL)
        load->sent += blocks(call, &SEND, first, out);
    else if (out)
        load->sent = blocks(call, &SEND, 0, 1);
}

static struct request_load neighborhood_load(const struct call *call, const struct communicator *on)
{
    struct request_load load = {0};
    int saved = errno, topology = 0, in = 0, out = 0, dimensions = 0, is_weighted;
    pmpi.Topo_test(on->handle, &topology);
    if (topology == abi.cart) {
        pmpi.Cartdim_get(on->handle, &dimensions);
    } else if (topology == abi.graph) {
        pmpi.Graph_neighbors_count(on->handle, on->rank, &in);
        add_neighbors(call, 0, in, in, &load);
    } else if (topology == ABI_DIST_GRAPH) {
        pmpi.Dist_graph_neighbors_count(on->handle, &in, &out, &is_weighted);
        add_neighbors(call, 0, in, out, &load);
    }
    /* Beyond the edge of a grid there is a block but no neighbour. */
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int neighbors[2] = {abi.proc_null, abi.proc_null};
        pmpi.Cart_shift(on->handle, dimension, 1, &neighbors[0], &neighbors[1]);
        for (int i = 0; i < 2; i++)
            if (neighbors[i] != abi.proc_null)
                add_neighbors(call, 2 * dimension + i, 1, 1, &load);
    }
    errno = saved;
    return load;
}

static struct request_load load_of(const struct call *call, const struct communicator *on)
{
    struct request_load load = {0};
    switch (call->function->shape) {
    case SHAPE_BARRIER:
        break;
    case SHAPE_ALLREDUCE:
    case SHAPE_SCAN:
        load.sent = load.received = blocks(call, &SEND, 0, 1);
        break;
    case SHAPE_EXSCAN:
        load.sent = blocks(call, &SEND, 0, 1);
        load.received = on->rank ? load.sent : 0;
        break;
    case SHAPE_REDUCE_SCATTER:
        load.sent = blocks(call, &RECEIVE, 0, on->size);
        load.received = blocks(call, &RECEIVE, on->rank, 1);
        break;
    case SHAPE_ALLGATHER:
        load.sent = own_block(call, on, &SEND, &RECEIVE);
        load.received = blocks(call, &RECEIVE, 0, on->peer_count);
        break;
    case SHAPE_ALLTOALL:
        load.sent = load.received = blocks(call, &RECEIVE, 0, on->peer_count);
        if (call_word(call, ROLE_SBUF) != abi.in_place)
            load.sent = blocks(call, &SEND, 0, on->peer_count);
        break;
    case SHAPE_NEIGHBOR_ALLGATHER:
    case SHAPE_NEIGHBOR_ALLTOALL:
        load = neighborhood_load(call, on);
        break;
    default:
        load = rooted_load(call, on);
    }
    load.is_collective = true;
    return load;
}

int measure_collective(const struct call *call)
{
    struct communicator *on = call_communicator(call), room;
    uint64_t sequence = communicator_enter(on, call);
    int result;
    if (!call_forward(call, &result))
        return result;
    if (!on)
        on = communicator_adopt(call_handle(call, ROLE_COMM), false, &room);

    if (call_is(call, TRAIT_PERSISTENT)) {
        /* Its starts have no sequence, since members may make them in different orders. */
        struct request_load load = load_of(call, on);
        if (call_is_traced(call))
            trace_collective(call, on, 0, load);
        requests_add(call, request_on(on, AWAITED_UNKNOWN), &load);
        return result;
    }
    if (call->site) {
        struct request_load load = load_of(call, on);
        call_count_transfer(call, TRAFFIC_COLLECTIVE, load.sent, load.received);
        if (call->tracer)
            trace_collective(call, on, sequence, load);
    }
    requests_leave(call, on, request_for_collective(on, sequence));
    return result;
}

DEFINE_HOT(Barrier, measure_collective)
DEFINE_HOT(Bcast, measure_collective)
DEFINE_HOT(Reduce, measure_collective)
DEFINE_HOT(Allreduce, measure_collective)
