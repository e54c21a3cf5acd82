/* Decodes the records of trace_events.h. Each is read whole before it takes effect. */
#include "format/trace_decoder.h"

struct reading {
    struct trace_decoder *decoder;
    struct decoded_stream *stream;
    struct traced_thread *thread;
    struct cursor *in;
    bool is_tail;
};

static uint32_t get_u32(struct cursor *in)
{
    return checked_index(in, cursor_varint(in), (size_t)UINT32_MAX + 1);
}

static uint64_t get_later(struct cursor *in, uint64_t time)
{
    const uint64_t ticks = cursor_varint(in);
    if (ticks >= TRACE_MAX_TICKS - time)
        cursor_fail(in);
    return in->failed ? time : time + ticks;
}

static uint32_t site_of(const struct reading *r, uint64_t number)
{
    number = checked_index(r->in, number, r->stream->sites.count);
    return r->in->failed ? 0 : r->stream->sites.items[number];
}

static uint64_t last_left(const struct traced_thread *thread)
{
    return thread->calls.count ? thread->calls.items[thread->calls.count - 1].left : 0;
}

void operation_apply_end(struct traced_operation *operation, const struct operation_end *end)
{
    operation->ended = end->call;
    operation->is_cancelled = end->outcome == OUTCOME_CANCELLED;
    if (end->outcome >= OUTCOME_IN_SLOT && operation->part == MEETING_RECEIVE) {
        operation->peer = end->shape.peer;
        operation->tag = end->shape.tag;
        operation->received = end->shape.received;
    }
}

static struct error *settle_ends(const struct reading *r, uint32_t call)
{
    vector_for_each (end, &r->stream->ends) {
        end->call = (struct call_index){r->stream->thread, call};
        if (end->name)
            TRY(operation_ends_push(&r->decoder->foreign_ends, *end));
        else
            operation_apply_end(&r->stream->operations.items[end->operation - 1], end);
    }
    r->stream->ends.count = 0;
    return NULL;
}

static struct error *add_call(const struct reading *r, struct traced_call call)
{
    if (r->thread->calls.count >= TRACE_NONE)
        cursor_fail(r->in);
    if (r->in->failed)
        return NULL;
    /* A thread has a second stream after an exec. */
    call.entered = MAX(call.entered, last_left(r->thread));
    call.left = MAX(call.left, call.entered);
    TRY(traced_calls_push(&r->thread->calls, call));
    return settle_ends(r, (uint32_t)r->thread->calls.count - 1);
}

static struct error *read_call(const struct reading *r, uint64_t site)
{
    struct traced_call call = {.site = site_of(r, site), .repeats = 1};
    call.entered = get_later(r->in, r->stream->clock);
    call.left = get_later(r->in, call.entered);
    if (!r->in->failed)
        r->stream->clock = call.left;
    return add_call(r, call);
}

/* The recorder looked at it a little before it took the stream, which may have it by then. */
static struct error *read_under_way(const struct reading *r)
{
    struct traced_call call = {.site = site_of(r, cursor_varint(r->in)), .repeats = 1};
    call.entered = get_later(r->in, 0);
    call.left = get_later(r->in, call.entered);
    if (call.entered < last_left(r->thread))
        return NULL;
    const size_t before = r->thread->calls.count;
    TRY(add_call(r, call));
    r->thread->ends_in_call = r->thread->calls.count > before;
    return NULL;
}

static void read_repeats(const struct reading *r)
{
    const uint32_t more = get_u32(r->in);
    const uint64_t left = get_later(r->in, r->stream->clock);
    if (!r->thread->calls.count)
        cursor_fail(r->in);
    if (r->in->failed)
        return;
    struct traced_call *call = &r->thread->calls.items[r->thread->calls.count - 1];
    call->repeats += MIN(more, UINT32_MAX - call->repeats);
    call->left = MAX(call->left, r->stream->clock = left);
}

static struct event_shape shape_in(const struct reading *r, uint64_t slot)
{
    slot = checked_index(r->in, slot, EVENT_SLOTS);
    return r->stream->slots ? r->stream->slots[slot] : (struct event_shape){0};
}

static struct error *read_shape(const struct reading *r)
{
    struct cursor *in = r->in;
    struct decoded_stream *stream = r->stream;
    const uint32_t slot = get_index(in, EVENT_SLOTS),
                   kind = get_index(in, 2UL * MEETING_PART_COUNT);
    const struct u32_map_entry *known = u32_map_find(&stream->communicators, get_u32(in));
    struct event_shape shape = {.communicator = known ? known->value + 1 : 0,
                                .part = (uint16_t)(kind / 2),
                                .blocks = (uint16_t)(kind % 2)};
    shape.peer = get_signed(in);
    shape.tag = get_signed(in);
    shape.sent = cursor_varint(in);
    shape.received = cursor_varint(in);
    if (shape.peer >= RANK_MAX_RANKS ||
        (!stream->slots && r->decoder->calling_streams++ >= TRACE_MAX_CALLING_STREAMS))
        cursor_fail(in);
    if (in->failed)
        return NULL;
    if (!stream->slots && !(stream->slots = calloc(EVENT_SLOTS, sizeof *stream->slots)))
        return error_no_memory();
    stream->slots[slot] = shape;
    return NULL;
}

static struct error *read_communicator(const struct reading *r)
{
    struct traced_communicators *all = &r->decoder->trace->communicators;
    const uint32_t key = get_u32(r->in);
    struct traced_communicator made = {.id = cursor_varint(r->in)};
    made.size = get_index(r->in, RANK_MAX_RANKS + 1);
    made.rank = get_index(r->in, MAX(made.size, 1));
    const uint64_t flags = cursor_varint(r->in);
    made.is_inter = flags & 1;
    made.is_window = flags & 2;
    if (r->in->failed)
        return NULL;
    const struct communicator_key name = {made.id, made.id ? 0 : r->thread->pid, made.id ? 0 : key};
    struct communicator_index_entry *entry;
    TRY(communicator_index_insert(&r->decoder->communicators, name, &entry));
    const size_t index = (size_t)(entry - r->decoder->communicators.items);
    if (index == all->count)
        TRY(traced_communicators_push(all, made));
    struct u32_map_entry *own;
    TRY(u32_map_insert(&r->stream->communicators, key, &own));
    own->value = (uint32_t)index;
    return NULL;
}

static struct error *read_start(const struct reading *r, uint64_t slot)
{
    const struct event_shape shape = shape_in(r, slot);
    const struct call_index next = {r->stream->thread, (uint32_t)r->thread->calls.count};
    struct traced_operation operation = {
        .sent = shape.sent,
        .received = shape.received,
        .started = next,
        .ended = {next.thread, shape.blocks ? next.call : TRACE_NONE},
        .communicator = shape.communicator - 1,
        .peer = shape.peer,
        .tag = shape.tag,
        .part = (uint8_t)shape.part,
    };
    if (meeting_is_collective(shape.part))
        operation.sequence = ++r->stream->sequence;
    return r->in->failed ? NULL : traced_operations_push(&r->stream->operations, operation);
}

static struct error *read_outcome(const struct reading *r, uint32_t name, uint64_t operation)
{
    struct operation_end end = {name, get_u32(r->in), operation, {0}, {0}};
    if (end.outcome >= OUTCOME_IN_SLOT)
        end.shape = shape_in(r, end.outcome - OUTCOME_IN_SLOT);
    return r->in->failed ? NULL : operation_ends_push(&r->stream->ends, end);
}

static struct error *read_foreign_end(const struct reading *r)
{
    const uint32_t name = get_u32(r->in);
    if (!name)
        cursor_fail(r->in);
    return read_outcome(r, name, cursor_varint(r->in));
}

/* Of a sample, a region or a wait. */
static uint64_t get_end(const struct reading *r)
{
    uint64_t end = r->is_tail ? 0 : r->stream->spans.clock;
    if (get_step(r->in, &end) >= TRACE_MAX_TICKS)
        cursor_fail(r->in);
    return r->in->failed ? 0 : (r->stream->spans.clock = end);
}

static struct error *read_sample(const struct reading *r)
{
    struct traced_sample sample = {.time = get_end(r)};
    sample.node = get_index(r->in, r->decoder->trace->names.nodes.count);
    const uint64_t value = get_step(r->in, &r->stream->spans.value);
    sample.value_us = value >> 4 & 0xfffffff;
    sample.metric = checked_index(r->in, value & 15, RANK_METRIC_COUNT) & 15;
    return r->in->failed ? NULL : traced_samples_push(&r->thread->samples, sample);
}

static struct error *read_span(const struct reading *r, enum event_other kind)
{
    const struct rank *names = &r->decoder->trace->names;
    const uint64_t left = get_end(r), length = cursor_varint(r->in);
    const uint32_t construct = get_index(r->in, names->openmp.constructs.count);
    const uint32_t node = kind == EVENT_REGION ? get_index(r->in, names->nodes.count) : 0;
    if (length > left)
        cursor_fail(r->in);
    if (r->in->failed)
        return NULL;
    if (kind == EVENT_WAIT)
        return traced_waits_push(&r->thread->waits,
                                 (struct traced_wait){left - length, left, construct});
    const struct span_coder *spans = &r->stream->spans;
    return traced_regions_push(&r->thread->regions,
                               (struct traced_region){left - length, left, construct, node,
                                                      spans->opener - 1, spans->team});
}

static struct error *read_other(const struct reading *r, uint64_t kind)
{
    switch (kind) {
    case EVENT_SHAPE:
        return read_shape(r);
    case EVENT_COMMUNICATOR:
        return read_communicator(r);
    case EVENT_SEQUENCE:
        r->stream->sequence = get_u32(r->in) - 1;
        return NULL;
    case EVENT_FOREIGN_END:
        return read_foreign_end(r);
    case EVENT_REPEATS:
        read_repeats(r);
        return NULL;
    case EVENT_NO_CALL:
        return settle_ends(r, TRACE_NONE);
    case EVENT_UNDER_WAY:
        return read_under_way(r);
    case EVENT_SAMPLE:
        return read_sample(r);
    case EVENT_TEAM:
        r->stream->spans.opener = get_index(r->in, r->decoder->trace->threads.count + 1);
        r->stream->spans.team = get_u32(r->in);
        return NULL;
    case EVENT_REGION:
    case EVENT_WAIT:
        return read_span(r, (enum event_other)kind);
    default:
        cursor_fail(r->in);
        return NULL;
    }
}

static bool ends_in(uint64_t head, unsigned code, unsigned bits)
{
    return (head & ((1U << bits) - 1)) == code;
}

struct error *trace_decode_records(struct trace_decoder *decoder, struct decoded_stream *stream,
                                   struct cursor *in, bool is_tail)
{
    const struct reading r = {decoder, stream, &decoder->trace->threads.items[stream->thread], in,
                              is_tail};
    while (in->left) {
        const uint64_t head = cursor_varint(in), started = stream->operations.count;
        const uint64_t clock = stream->spans.clock;
        if (ends_in(head, EVENT_CALL, EVENT_CALL_BITS))
            TRY(read_call(&r, head >> EVENT_CALL_BITS));
        else if (ends_in(head, EVENT_START, EVENT_START_BITS))
            TRY(read_start(&r, head >> EVENT_START_BITS));
        else if (ends_in(head, EVENT_END, EVENT_END_BITS))
            TRY(read_outcome(&r, 0, started - checked_index(in, head >> EVENT_END_BITS, started)));
        else
            TRY(read_other(&r, head >> EVENT_OTHER_BITS));
        if (in->failed)
            stream->spans.clock = clock;
    }
    return NULL;
}
