/* Point-to-point calls that send, receive or look for a message. */
#include "probe/ranks.h"
#include "probe/requests.h"
#include "probe/shapes.h"

static inline int32_t source_in_world(const struct call *call, const struct communicator *on)
{
    int source = call_int(call, ROLE_SOURCE);
    return source == abi.any_source ? PEER_ANY : ranks_in_world(on, source);
}

static inline int32_t dest_in_world(const struct call *call, const struct communicator *on)
{
    return ranks_in_world(on, call_int(call, ROLE_DEST));
}

static inline bool names_peer(const struct call *call, enum role role)
{
    return call_has(call, role) && call_int(call, role) != abi.proc_null;
}

_Static_assert((int)ABI_ANY_TAG == (int)TAG_ANY, "tags are published as they are");

static inline void await_receive(const struct call *call, const struct communicator *on)
{
    call_await(call, (struct awaited){.communicator = on ? on->id : 0,
                                      .kind = AWAITED_RECEIVE,
                                      .peer = source_in_world(call, on),
                                      .tag = call_int(call, ROLE_RTAG)});
}

static inline void await_send(const struct call *call, const struct communicator *on)
{
    call_await(call, (struct awaited){.communicator = on ? on->id : 0,
                                      .kind = AWAITED_SEND,
                                      .peer = dest_in_world(call, on),
                                      .tag = call_int(call, ROLE_STAG)});
}

static inline uint64_t sent_bytes(const struct call *call)
{
    if (!call_has(call, ROLE_PARTITIONS))
        return call_bytes(call, ROLE_SCOUNT, ROLE_STYPE);
    /* The count has 64 bits, though the function's name does not say so. */
    return abi_bytes((int64_t)call_word(call, ROLE_SCOUNT) * call_int(call, ROLE_PARTITIONS),
                     call_handle(call, ROLE_STYPE));
}

static inline void note_request(const struct call *call, const struct communicator *on, bool sends,
                                bool receives)
{
    struct request request = request_on(on, AWAITED_UNKNOWN);
    if (sends && !receives) {
        request.awaited = AWAITED_SEND;
        request.peer = dest_in_world(call, on);
        request.tag = call_int(call, ROLE_STAG);
    } else if (receives && !sends && call_has(call, ROLE_SOURCE)) {
        request.awaited = AWAITED_RECEIVE;
        request.peer = source_in_world(call, on);
        request.tag = call_int(call, ROLE_RTAG);
    }
    if (receives)
        request.flags = REQUEST_RECEIVES;
    /* MPICH leaves the status of MPI_Isendrecv as it finds it. */
    if (receives && call_has(call, ROLE_DEST) && !abi.is_open_mpi)
        request.flags |= REQUEST_UNRELIABLE;

    if (call_is(call, TRAIT_PERSISTENT)) {
        struct request_load load = {
            .sent = sends ? sent_bytes(call) : 0, .peer = request.peer, .is_message = sends};
        requests_add(call, request, &load);
    } else {
        call->thread->tally.lane->open_receives += receives;
        if (!sends && !receives)
            request.flags = REQUEST_INACTIVE;
        requests_add(call, request, NULL);
    }
}

int measure_message(const struct call *call)
{
    struct communicator *on = call_communicator(call), room;
    bool sends = names_peer(call, ROLE_DEST), blocks = !call_has(call, ROLE_REQUEST);
    bool receives = names_peer(call, ROLE_SOURCE) || call_has(call, ROLE_MATCHED);
    struct status own_status;
    word status = 0;
    if (blocks && call->position) {
        if (receives && call_has(call, ROLE_SOURCE))
            await_receive(call, on);
        if (sends)
            await_send(call, on);
        if (receives && call->site)
            status = call_want_status(call, &own_status);
    }

    int result;
    if (!call_forward(call, &result))
        return result;

    if (!on && call_has(call, ROLE_COMM))
        on = communicator_adopt(call_handle(call, ROLE_COMM), false, &room);
    if (status)
        call->site->bytes_received += abi_status_bytes(status);
    if (sends && call->site && !call_is(call, TRAIT_PERSISTENT))
        call_count_message(call, dest_in_world(call, on), sent_bytes(call));
    if (!blocks)
        note_request(call, on, sends, receives);
    return result;
}

int measure_probe(const struct call *call)
{
    if (call->position && names_peer(call, ROLE_SOURCE))
        await_receive(call, call_communicator(call));
    int result;
    if (call_forward(call, &result) && call_has(call, ROLE_FLAG))
        call_note_found(call, call_output(call, ROLE_FLAG));
    return result;
}

DEFINE_HOT(Send, measure_message)
DEFINE_HOT(Isend, measure_message)
DEFINE_HOT(Recv, measure_message)
DEFINE_HOT(Irecv, measure_message)
DEFINE_HOT(Sendrecv, measure_message)

DEFINE_HOT(Iprobe, measure_probe)
DEFINE_HOT(Improbe, measure_probe)
