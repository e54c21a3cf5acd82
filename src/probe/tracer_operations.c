/* The tracer's messages and collectives. */
#include "probe/tracer.h"

#include "probe/handles.h"
#include "probe/ranks.h"

_Static_assert(3 * EVENT_MOST_BYTES <= TRACE_RING_SLACK, "an end writes up to three records");

/* By number. Whoever holds a request may use its entry. */
static struct traced_request traced_requests[HANDLES_MAX + 1];

/* Messages are paired by their order, which one that is missing would upset. */
static void lose_message(void)
{
    if (!(atomic_load_explicit(&process.header->news, memory_order_relaxed) & PROBE_UNPAIRED))
        process.header->news |= PROBE_UNPAIRED;
}

RARE __attribute__((noinline)) static void introduce(struct tracer *tracer,
                                                     const struct communicator *it)
{
    const int size = it->size + (it->is_inter ? it->peer_count : 0);
    tracer->told[it->number] = it->key;
    ring_writer_advance(&tracer->writer,
                        event_put_communicator(tracer->writer.at, it->key, it->id, (uint32_t)size,
                                               (uint32_t)it->rank, it->is_inter, it->is_window));
}

static inline uint32_t key_of(struct tracer *tracer, const struct communicator *on)
{
    if (UNLIKELY(!on || !on->number))
        return 0;
    if (on->key != tracer->latest_key && UNLIKELY(tracer->told[on->number] != on->key))
        introduce(tracer, on);
    return tracer->latest_key = on->key;
}

void tracer_tell(struct tracer *tracer, const struct communicator *communicator)
{
    if (tracer->is_recording)
        key_of(tracer, communicator);
}

/* NULL if it has been freed. */
static const struct communicator *communicator_of(const struct traced_request *request)
{
    const struct communicator *on = &communicators[request->communicator];
    return request->communicator && on->generation == request->generation ? on : NULL;
}

/* Returns its number, or 0. */
static inline uint64_t put_start(struct tracer *tracer, struct event_shape *shape,
                                 uint64_t sequence)
{
    if (UNLIKELY(!tracer->is_recording)) {
        if (!meeting_is_collective(shape->part))
            lose_message();
        return 0;
    }
    if (UNLIKELY(tracer->loop_count))
        tracer_end_loop(tracer);
    ring_writer_advance(&tracer->writer, event_put_start(tracer->writer.at, &tracer->coder, shape,
                                                         (uint32_t)sequence));
    return tracer->coder.operations;
}

static inline void make(struct tracer *tracer, const struct communicator *on,
                        struct event_shape *shape, uint64_t operation)
{
    struct traced_request *made = &tracer->made;
    event_shape_store(&made->shape, shape);
    made->follows_send = made->operation && operation;
    made->operation = operation;
    made->communicator = on ? on->number : 0;
    made->generation = on ? on->generation : 0;
}

__attribute__((flatten)) void tracer_start(struct tracer *tracer, const struct communicator *on,
                                           struct event_shape *shape, uint64_t sequence)
{
    shape->communicator = tracer->is_recording ? key_of(tracer, on) : 0;
    const uint64_t operation = put_start(tracer, shape, sequence);
    if (!shape->blocks)
        make(tracer, on, shape, operation);
}

void tracer_prepare(struct tracer *tracer, const struct communicator *on, struct event_shape *shape)
{
    shape->communicator = key_of(tracer, on);
    make(tracer, on, shape, 0);
}

static inline struct event_shape shape_received(const struct communicator *on, int32_t peer,
                                                word status)
{
    if (UNLIKELY(peer == PEER_ANY && !on))
        lose_message();
    else if (peer == PEER_ANY)
        peer = ranks_in_world(on, abi_status_source(status));
    return (struct event_shape){.received = abi_status_bytes(status),
                                .peer = peer,
                                .tag = abi_status_tag(status),
                                .part = MEETING_RECEIVE,
                                .blocks = true};
}

__attribute__((flatten)) void tracer_receive(struct tracer *tracer, const struct communicator *on,
                                             int32_t peer, word status)
{
    struct event_shape shape = shape_received(on, peer, status);
    shape.communicator = tracer->is_recording ? key_of(tracer, on) : 0;
    put_start(tracer, &shape, 0);
}

static bool has_wildcard(const struct traced_request *request)
{
    return request->shape.part == MEETING_RECEIVE &&
           (request->shape.peer == PEER_ANY || request->shape.tag == TAG_ANY);
}

void tracer_keep(struct tracer *tracer, uint16_t number)
{
    const struct traced_request *made = &tracer->made;
    struct traced_request *kept = &traced_requests[number];
    if (LIKELY(number)) {
        event_shape_store(&kept->shape, &made->shape);
        kept->operation = made->operation;
        kept->stream = tracer->name;
        kept->communicator = made->communicator;
        kept->generation = made->generation;
        kept->follows_send = made->follows_send;
    } else if (has_wildcard(made)) {
        lose_message();
    }
    tracer->made.operation = 0;
    tracer->made.shape.part = MEETING_NONE;
}

void tracer_restart(struct tracer *tracer, uint16_t number)
{
    struct traced_request *request = &traced_requests[number];
    if (!request->shape.part)
        return;
    tracer_tell(tracer, communicator_of(request));
    request->operation = put_start(tracer, &request->shape, 0);
    request->stream = tracer->name;
}

static inline uint8_t *put_end(struct tracer *tracer, uint8_t *at, uint16_t stream,
                               uint64_t operation, uint32_t outcome)
{
    return LIKELY(stream == tracer->name) ? event_put_end(at, &tracer->coder, operation, outcome)
                                          : event_put_foreign_end(at, stream, operation, outcome);
}

static inline void end_request(struct tracer *tracer, uint8_t *at, struct traced_request *request,
                               uint32_t outcome)
{
    if (UNLIKELY(request->follows_send))
        at = put_end(tracer, at, request->stream, request->operation - 1, OUTCOME_AS_STARTED);
    ring_writer_advance(&tracer->writer,
                        put_end(tracer, at, request->stream, request->operation, outcome));
    tracer->has_ends = !tracer->is_recording;
    request->operation = 0;
}

__attribute__((flatten)) void tracer_complete(struct tracer *tracer, uint16_t number, word status,
                                              bool may_be_cancelled)
{
    struct traced_request *request = &traced_requests[number];
    if (!request->operation)
        return;
    if (UNLIKELY(tracer->loop_count))
        tracer_end_loop(tracer);
    uint8_t *at = tracer->writer.at;
    uint32_t outcome = OUTCOME_AS_STARTED;
    const bool receives = request->shape.part == MEETING_RECEIVE;
    if (status && (receives || may_be_cancelled) && UNLIKELY(abi_status_is_cancelled(status))) {
        outcome = OUTCOME_CANCELLED;
    } else if (status && receives) {
        const struct event_shape shape =
            shape_received(communicator_of(request), request->shape.peer, status);
        at = event_put_shape(tracer->writer.at, &tracer->coder, &shape, &outcome);
        outcome += OUTCOME_IN_SLOT;
    } else if (UNLIKELY(!status && (may_be_cancelled || has_wildcard(request)))) {
        lose_message();
    }
    end_request(tracer, at, request, outcome);
}

void tracer_forget(struct tracer *tracer, uint16_t number, bool is_cancelled)
{
    struct traced_request *request = &traced_requests[number];
    if (!request->operation)
        return;
    if (UNLIKELY(tracer->loop_count))
        tracer_end_loop(tracer);
    /* A receive is cancelled because nothing will come, but a send may have gone already. */
    if (is_cancelled && request->shape.part == MEETING_RECEIVE)
        end_request(tracer, tracer->writer.at, request, OUTCOME_CANCELLED);
    else if (is_cancelled || has_wildcard(request))
        lose_message();
}
