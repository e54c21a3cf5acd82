/* What each live request stands for. The table is the process's, since any thread may wait. */
#ifndef RANKPROF_PROBE_REQUESTS_H
#define RANKPROF_PROBE_REQUESTS_H

#include "probe/handles.h"
#include "probe/meetings_collective.h"

/* To keep the table small, only this many requests say what they wait for. Beyond them it has just
 * the flags of those with bytes to come. */
#define REQUESTS_DESCRIBED 2048

enum request_flag {
    REQUEST_RECEIVES = 1, /* its status has bytes */
    REQUEST_READS = 2,    /* likewise, from a file */
    REQUEST_PERSISTENT = 4,
    REQUEST_INACTIVE = 8,
    REQUEST_CANCELLED = 16,
    REQUEST_UNRELIABLE = 32, /* its status may not have been filled in */
};

struct request {
    uint64_t sequence; /* of a collective */
    int32_t peer, tag; /* of a message */
    uint16_t communicator, generation;
    uint8_t awaited; /* enum awaited_kind */
    uint8_t flags;   /* at first; the table's `flags` has the current ones */
    struct meeting meeting;
};

/* What each start of a persistent request moves. */
struct request_load {
    uint64_t sent, received;
    int32_t peer; /* of a message */
    uint8_t stream;
    bool is_message, is_collective;
};

struct requests {
    struct handles handles;
    uint8_t flags[HANDLES_MAX + 1];
    struct request entries[REQUESTS_DESCRIBED + 1];
    struct request_load loads[HANDLES_MAX + 1];
};

extern INTERNAL struct requests requests;

static inline struct request request_on(const struct communicator *communicator,
                                        enum awaited_kind kind)
{
    return (struct request){.communicator = communicator ? communicator->number : 0,
                            .generation = communicator ? communicator->generation : 0,
                            .awaited = (uint8_t)kind};
}

/* A sequence of 0 is that of a communicator that was not known. */
static inline struct request request_for_collective(const struct communicator *communicator,
                                                    uint64_t sequence)
{
    struct request request =
        request_on(communicator, sequence ? AWAITED_COLLECTIVE : AWAITED_UNKNOWN);
    request.sequence = sequence;
    return request;
}

/* By fields. A whole copy goes through the stack, and its wide loads wait for the narrow stores. */
static inline void request_store(struct request *to, const struct request *from)
{
    to->sequence = from->sequence;
    to->peer = from->peer;
    to->tag = from->tag;
    to->communicator = from->communicator;
    to->generation = from->generation;
    to->awaited = from->awaited;
    to->flags = from->flags;
    to->meeting.opened = from->meeting.opened;
    to->meeting.since = from->meeting.since;
    to->meeting.posted = from->meeting.posted;
    to->meeting.number = from->meeting.number;
    to->meeting.part = from->meeting.part;
    to->meeting.size_class = from->meeting.size_class;
    to->meeting.stream = from->meeting.stream;
    to->meeting.is_numbered = from->meeting.is_numbered;
}

/* Whether what the call has started is over: it blocks, or MPI has finished it at once. */
static inline bool call_has_finished(const struct call *call)
{
    return !call_has(call, ROLE_REQUEST) ||
           abi_request_is_idle(abi_handle_at(call_word(call, ROLE_REQUEST), 0));
}

/* `on` can be NULL, and `sequence` 0. */
static inline void trace_collective(const struct call *call, const struct communicator *on,
                                    uint64_t sequence, struct request_load load)
{
    struct event_shape shape = {
        .sent = load.sent,
        .received = load.received,
        .peer =
            call_has(call, ROLE_ROOT) ? ranks_in_world(on, call_int(call, ROLE_ROOT)) : PEER_OTHER,
        .part = (uint16_t)(on ? meeting_part_of(call, on) : MEETING_LOOSE),
        .blocks = !call_is(call, TRAIT_PERSISTENT) && call_has_finished(call),
    };
    if (call_is(call, TRAIT_PERSISTENT))
        tracer_prepare(call->tracer, on, &shape);
    else
        tracer_start(call->tracer, on, &shape, sequence);
}

/* Notes the request that the call has made. A persistent one comes with its load. Returns whether
 * its end will be seen with all that `request` says. */
static inline bool requests_add(const struct call *call, struct request request,
                                const struct request_load *load)
{
    word handle = abi_handle_at(call_word(call, ROLE_REQUEST), 0);
    bool is_needed = load || (request.flags & (REQUEST_RECEIVES | REQUEST_READS));
    if (!is_needed && abi_request_is_idle(handle))
        return false;
    if (load)
        request.flags |= REQUEST_PERSISTENT | REQUEST_INACTIVE;
    handles_lock(&requests.handles);
    uint16_t number = handles_add(&requests.handles, handle,
                                  is_needed || call->tracer ? HANDLES_MAX : REQUESTS_DESCRIBED);
    if (call->tracer)
        tracer_keep(call->tracer, number);
    if (LIKELY(number)) {
        requests.flags[number] = request.flags;
        if (LIKELY(number <= REQUESTS_DESCRIBED))
            request_store(&requests.entries[number], &request);
        if (load)
            requests.loads[number] = *load;
    }
    handles_unlock(&requests.handles);
    /* A persistent request that is missing is noticed at each start. */
    if (!number && is_needed && !load)
        call_note_unmeasured(call);
    return number && number <= REQUESTS_DESCRIBED;
}

/* After a collective call: ends its meeting, or leaves that to its request. `on` can be NULL. */
static inline void requests_leave(const struct call *call, const struct communicator *on,
                                  struct request request)
{
    /* Those with bytes see to it themselves. */
    if (call_is_traced(call) &&
        (call_is(call, TRAIT_TOGETHER) || call->function->shape == SHAPE_FINALIZE))
        trace_collective(call, on, request.sequence, (struct request_load){0});
    request.meeting = meeting_start_collective(call, on, request.sequence);
    if (!call_has(call, ROLE_REQUEST) || !requests_add(call, request, NULL))
        meeting_end_collective(call, &request.meeting, on);
}

/* For a message that has been started, but whose end will not be seen. */
static inline void request_end_early(const struct call *call, const struct request *request)
{
    if (request->meeting.part == MEETING_SEND)
        meeting_end_send(call, &request->meeting, request->peer);
    else
        meeting_end_receive(call, request->meeting, NULL, request->peer, 0);
}

/* `status` is 0 if there is none. */
static inline void request_end(const struct call *call, struct request *request, word status)
{
    const struct communicator *on = &communicators[request->communicator];
    if (UNLIKELY(!request->communicator || on->generation != request->generation))
        on = NULL;
    if (request->meeting.part == MEETING_SEND)
        meeting_end_send(call, &request->meeting, request->peer);
    else if (UNLIKELY(request->meeting.part != MEETING_RECEIVE))
        meeting_end_collective(call, &request->meeting, on);
    else if (LIKELY(!status || !abi_status_is_cancelled(status)))
        meeting_end_receive(call, request->meeting, on, request->peer, status);
    else
        meeting_cancel(&request->meeting, request->peer);
    request->meeting.part = MEETING_NONE;
}

/* Says that the call waits for the request of this number, which can be 0. Needs the lock. */
static inline void requests_await(const struct call *call, uint16_t number)
{
    const struct request *request = &requests.entries[number <= REQUESTS_DESCRIBED ? number : 0];
    if (!call->position || (requests.flags[number] & REQUEST_INACTIVE))
        return;
    struct awaited awaited = {.kind = request->awaited};
    if (awaited.kind != AWAITED_UNKNOWN)
        awaited.communicator = communicator_id(request->communicator, request->generation);
    if (awaited.kind == AWAITED_COLLECTIVE) {
        awaited.sequence = request->sequence;
    } else if (awaited.kind != AWAITED_UNKNOWN) {
        awaited.peer = request->peer;
        awaited.tag = request->tag;
    }
    call_await(call, awaited);
}

/* Lists again what an abandoned call held. */
void requests_put_back(struct level *level);

#endif
