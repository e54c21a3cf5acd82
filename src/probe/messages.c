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
    return call_has(call, role) && LIKELY(call_int(call, role) != abi.proc_null);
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

static inline uint8_t stream_of(const struct call *call, const struct communicator *on,
                                enum role tag)
{
    return meeting_stream(on, call_int(call, tag));
}

/* For a receive that starts and ends in this call. */
static inline void meet_sender(const struct call *call, const struct communicator *on, word status)
{
    const int32_t peer = source_in_world(call, on);
    meeting_end_receive(call, meeting_start_receive(call, peer, stream_of(call, on, ROLE_RTAG)), on,
                        peer, status);
}

static inline uint64_t sent_bytes(const struct call *call)
{
    if (!call_has(call, ROLE_PARTITIONS))
        return call_bytes(call, ROLE_SCOUNT, ROLE_STYPE);
    /* The count has 64 bits, though the function's name does not say so. */
    return abi_bytes((int64_t)call_word(call, ROLE_SCOUNT) * call_int(call, ROLE_PARTITIONS),
                     call_handle(call, ROLE_STYPE));
}

/* What a call sends. The meeting has not begun if it is persistent. */
struct sending {
    int32_t peer;
    uint64_t bytes;
    struct meeting meeting;
};

static inline void note_request(const struct call *call, const struct communicator *on,
                                const struct sending *sends, bool receives)
{
    struct request request = request_on(on, AWAITED_UNKNOWN);
    if (sends && !receives) {
        request.awaited = AWAITED_SEND;
        request.peer = sends->peer;
        request.meeting = sends->meeting;
        request.tag = call_int(call, ROLE_STAG);
    } else if (receives && !sends && call_has(call, ROLE_SOURCE)) {
        request.awaited = AWAITED_RECEIVE;
        request.peer = source_in_world(call, on);
        request.tag = call_int(call, ROLE_RTAG);
        request.meeting.stream = stream_of(call, on, ROLE_RTAG);
        if (!call_is(call, TRAIT_PERSISTENT))
            request.meeting = meeting_start_receive(call, request.peer, request.meeting.stream);
    }
    if (receives)
        request.flags = REQUEST_RECEIVES;
    /* MPICH leaves the status of MPI_Isendrecv as it finds it. */
    if (receives && call_has(call, ROLE_DEST) && !abi.is_open_mpi)
        request.flags |= REQUEST_UNRELIABLE;

    if (call_is(call, TRAIT_PERSISTENT)) {
        struct request_load load = {.sent = sends ? sends->bytes : 0,
                                    .peer = request.peer,
                                    .stream = request.meeting.stream,
                                    .is_message = sends};
        requests_add(call, request, &load);
    } else {
        call->thread->tally.lane->open_receives += receives;
        meetings_begin_exchange(call);
        if (!sends && !receives)
            request.flags = REQUEST_INACTIVE;
        if (!requests_add(call, request, NULL))
            request_end_early(call, &request);
    }
}

/* A matched receive has nothing to add to its probe. `sends` can be NULL. */
static inline void trace_message(const struct call *call, const struct communicator *on,
                                 const struct sending *sends, word status)
{
    const bool receives = names_peer(call, ROLE_SOURCE), persists = call_is(call, TRAIT_PERSISTENT);
    if (sends) {
        struct event_shape shape = {.sent = sends->bytes,
                                    .peer = sends->peer,
                                    .tag = call_int(call, ROLE_STAG),
                                    .part = MEETING_SEND,
                                    .blocks = !persists && call_has_finished(call)};
        if (persists)
            tracer_prepare(call->tracer, on, &shape);
        else
            tracer_start(call->tracer, on, &shape, 0);
    }
    if (receives && status) {
        tracer_receive(call->tracer, on, source_in_world(call, on), status);
    } else if (receives) {
        struct event_shape shape = {.peer = source_in_world(call, on),
                                    .tag = call_int(call, ROLE_RTAG),
                                    .part = MEETING_RECEIVE};
        if (persists)
            tracer_prepare(call->tracer, on, &shape);
        else
            tracer_start(call->tracer, on, &shape, 0);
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
        if (receives)
            status = call_want_status(call, &own_status);
    }

    int result;
    if (!call_forward(call, &result)) {
        /* A message that was too long has been taken all the same. */
        if (status)
            meetings_lose_count();
        return result;
    }

    if (!on && call_has(call, ROLE_COMM))
        on = communicator_adopt(call_handle(call, ROLE_COMM), false, &room);
    if (status && call->site)
        call->site->bytes_received += abi_status_bytes(status);
    struct sending sending = {0};
    if (sends && (call->position || !blocks))
        sending = (struct sending){
            dest_in_world(call, on), sent_bytes(call), {.stream = stream_of(call, on, ROLE_STAG)}};
    if (sends && !call_is(call, TRAIT_PERSISTENT)) {
        if (call->site)
            call_count_message(call, sending.peer, sending.bytes);
        sending.meeting =
            meeting_start_send(call, sending.peer, sending.meeting.stream, sending.bytes);
    }
    /* A request has room for one meeting, so MPI_Isendrecv's two end here. */
    if (blocks || (sends && receives)) {
        if (sends)
            meeting_end_send(call, &sending.meeting, sending.peer);
        if (names_peer(call, ROLE_SOURCE))
            meet_sender(call, on, status);
    }
    if (call_is_traced(call))
        trace_message(call, on, sends ? &sending : NULL, status);
    if (!blocks)
        note_request(call, on, sends ? &sending : NULL, receives);
    return result;
}

int measure_probe(const struct call *call)
{
    struct communicator *on = NULL, room;
    struct status own_status;
    word status = 0;
    if (call->position && names_peer(call, ROLE_SOURCE)) {
        await_receive(call, on = call_communicator(call));
        if (call_has(call, ROLE_MATCHED))
            status = call_want_status(call, &own_status);
    }
    int result;
    if (!call_forward(call, &result))
        return result;
    const bool found = !call_has(call, ROLE_FLAG) || call_output(call, ROLE_FLAG);
    call_note_found(call, found);
    /* A matched probe takes the message, and only here is its communicator known. */
    if (found && status) {
        on = on ? on : communicator_adopt(call_handle(call, ROLE_COMM), false, &room);
        meet_sender(call, on, status);
        if (call->tracer)
            tracer_receive(call->tracer, on, source_in_world(call, on), status);
    }
    return result;
}

DEFINE_HOT(Send, measure_message)
DEFINE_HOT(Isend, measure_message)
DEFINE_HOT(Recv, measure_message)
DEFINE_HOT(Irecv, measure_message)
DEFINE_HOT(Sendrecv, measure_message)

DEFINE_HOT(Iprobe, measure_probe)
DEFINE_HOT(Improbe, measure_probe)
