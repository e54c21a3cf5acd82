/* Pairs the sends and receives that streams.c has numbered. */
#include "base/scope.h"
#include "trace/builder.h"

/* A stream's sends that are in memory, by their numbers. */
struct run {
    size_t slot;
    uint32_t first, end;
    uint32_t safe; /* the numbers below this can be paired */
};

DEFINE_VECTOR(runs, struct run);

struct pairing {
    struct trace *trace;
    struct runs runs;
    struct u32_vector slots; /* the senders' operations */
};

static void pairing_deinit(struct pairing *pairing)
{
    runs_deinit(&pairing->runs);
    u32_vector_deinit(&pairing->slots);
}

static bool is_finished(const struct trace *trace, const struct stream_end *end)
{
    return trace->builder->notes.items[end->rank].is_finished;
}

static uint32_t count_safe(const struct trace *trace, const struct streams_entry *entry)
{
    const struct stream_end *sends = &entry->value.sends, *receives = &entry->value.receives;
    if (!sends->count || !receives->count)
        return 0;
    const struct trace_rank *sender = &trace->ranks.items[sends->rank];
    const struct trace_rank *receiver = &trace->ranks.items[receives->rank];
    const bool all_sends = is_finished(trace, sends) && sends->sure == sends->count;
    /* Then no receive that was left open can have taken a message. */
    const bool adds_up =
        all_sends && is_finished(trace, receives) && sends->count == receives->count;
    if (!sender->is_matched || !receiver->is_matched)
        return 0;
    if (entry->key.communicator == TRACE_NONE)
        return adds_up && sends->local != TRACE_NONE && receives->local != TRACE_NONE ? sends->count
                                                                                      : 0;
    if (trace->builder->communicators.items[entry->key.communicator].value)
        return 0;
    return adds_up ? sends->count : MIN(sends->sure, receives->sure);
}

/* One message of a rank's, as streams.c left it. */
struct numbered {
    struct trace_party party;
    const struct traced_operation *operation;
    struct run *run;
    uint32_t stream, number;
};

static void visit(struct pairing *pairing, enum meeting_part part,
                  void (*step)(struct pairing *pairing, struct numbered message))
{
    const struct trace *trace = pairing->trace;
    for (uint32_t index = 0; index < trace->ranks.count; index++) {
        const struct trace_rank *rank = &trace->ranks.items[index];
        const uint32_t *streams = trace->builder->notes.items[index].streams.items;
        for (uint32_t i = 0; i < rank->operations.count; i++)
            if (streams[i] != TRACE_NONE && rank->operations.items[i].part == part)
                step(pairing, (struct numbered){{index, i},
                                                &rank->operations.items[i],
                                                &pairing->runs.items[streams[i]],
                                                streams[i],
                                                rank->meetings.items[i]});
    }
}

static void measure_run(UNUSED_OK struct pairing *pairing, struct numbered send)
{
    if (!send.run->end)
        send.run->first = send.number;
    send.run->end = send.number + 1;
}

static void file_send(struct pairing *pairing, struct numbered send)
{
    pairing->slots.items[send.run->slot + send.number - send.run->first] = send.party.operation;
}

static bool find_send(const struct pairing *pairing, struct numbered receive,
                      struct trace_party *send)
{
    const struct run *run = receive.run;
    if (receive.number < run->first || receive.number >= MIN(run->end, run->safe))
        return false;
    send->rank = pairing->trace->builder->streams.items[receive.stream].value.sends.rank;
    send->operation = pairing->slots.items[run->slot + receive.number - run->first];
    return send->operation != TRACE_NONE;
}

/* Calls that went past the probe put a stream out of step, and nothing tells where. It shows in a
 * receive that got more than was sent, or got a message that never was. */
static void check_receive(struct pairing *pairing, struct numbered receive)
{
    const struct trace *trace = pairing->trace;
    const struct stream_end *sends = &trace->builder->streams.items[receive.stream].value.sends;
    const struct trace_rank *sender = &trace->ranks.items[sends->rank];
    struct trace_party send;
    if (!operation_completion(&trace->ranks.items[receive.party.rank], receive.operation))
        return;
    if (find_send(pairing, receive, &send)
            ? receive.operation->received > sender->operations.items[send.operation].sent
            : receive.number >= sends->count && is_finished(trace, sends) &&
                  sends->sure == sends->count)
        receive.run->safe = 0;
}

/* There is room for it. */
static void add_meeting(struct pairing *pairing, struct numbered receive)
{
    struct trace *trace = pairing->trace;
    struct trace_party send;
    if (!find_send(pairing, receive, &send))
        return;
    /* The probe saw no bytes if it had no status to believe, as of MPICH's MPI_Isendrecv. */
    struct traced_operation *own =
        &trace->ranks.items[receive.party.rank].operations.items[receive.party.operation];
    if (!own->received && own->ended.call != TRACE_NONE)
        own->received = trace->ranks.items[send.rank].operations.items[send.operation].sent;
    trace->meetings.items[trace->meetings.count++] =
        (struct trace_meeting){(uint32_t)trace->parties.count, 2, true};
    trace->parties.items[trace->parties.count++] = send;
    trace->parties.items[trace->parties.count++] = receive.party;
}

struct error *messages_pair(struct trace *trace)
{
    AUTO(pairing) struct pairing pairing = {.trace = trace};
    const struct streams *streams = &trace->builder->streams;
    size_t slots = 0;
    TRY(runs_resize(&pairing.runs, streams->count));
    visit(&pairing, MEETING_SEND, measure_run);
    for (size_t i = 0; i < streams->count; i++) {
        struct run *run = &pairing.runs.items[i];
        run->safe = count_safe(trace, &streams->items[i]);
        run->slot = slots;
        slots += run->end - run->first;
    }
    TRY(u32_vector_resize(&pairing.slots, slots));
    vector_for_each (slot, &pairing.slots)
        *slot = TRACE_NONE;
    TRY(trace_meetings_reserve(&trace->meetings, trace->meetings.count + slots));
    TRY(trace_parties_reserve(&trace->parties, trace->parties.count + 2 * slots));
    visit(&pairing, MEETING_SEND, file_send);
    visit(&pairing, MEETING_RECEIVE, check_receive);
    visit(&pairing, MEETING_RECEIVE, add_meeting);
    return NULL;
}
