/* --export perfetto: a process for each rank. Each thread has a row for what was timed, and one for
 * what was sampled, so that neither bends to the other. */
#include "base/scope.h"
#include "export/timeline/perfetto_stream.h"
#include "export/timeline/traffic.h"
#include "export/timeline/walk.h"

/* The page's reader has a few GB of memory. */
#define MOST_SLICES 4000000

/* Beyond any that Linux gives. */
#define FIRST_MADE_UP_ID (UINT32_C(1) << 22)

DEFINE_MAP(taken_ids, uint32_t, bool);
DEFINE_MAP(construct_names, uint64_t, char *);

struct painter {
    const struct stage *stage;
    struct stream stream;
    struct taken_ids ids;
    uint32_t made_up_ids;
    struct construct_names names;
    struct memory_steps memory;
    struct agenda agenda;

    const struct trace_rank *rank;
    uint32_t thread;
    uint64_t track;
};

static void painter_deinit(struct painter *painter)
{
    stream_deinit(&painter->stream);
    taken_ids_deinit(&painter->ids);
    vector_for_each (name, &painter->names)
        free(name->value);
    construct_names_deinit(&painter->names);
    memory_steps_deinit(&painter->memory);
    agenda_deinit(&painter->agenda);
}

/* A real pid or tid, unless it is 0 or another host's process has it. */
static struct error *take_id(struct painter *painter, uint64_t real, uint32_t *id)
{
    struct taken_ids_entry *entry;
    *id = (uint32_t)real;
    if (real && real < FIRST_MADE_UP_ID && !taken_ids_find(&painter->ids, *id))
        return taken_ids_insert(&painter->ids, *id, &entry);
    *id = FIRST_MADE_UP_ID + painter->made_up_ids++;
    return NULL;
}

/* An arrow joins two instants. Between the calls it would point back in time whenever the receiver
 * was the first to come. */
static struct error *paint_message(struct painter *painter, uint32_t index, uint64_t time)
{
    const struct trace *trace = painter->stage->trace;
    const struct traced_operation *operation = &painter->rank->operations.items[index];
    const bool sends = operation->part == MEETING_SEND;
    struct stream *stream = &painter->stream;
    stream_event_open(stream, painter->track, time, EVENT_INSTANT);
    stream_event_name(stream, CATEGORY_MESSAGE, sends ? "send" : "receive");
    if (operation->peer >= 0)
        stream_event_argument(stream, ARGUMENT_PEER, operation->peer);
    stream_event_argument(stream, ARGUMENT_TAG, operation->tag);
    stream_event_argument(stream, ARGUMENT_BYTES,
                          (int64_t)(sends ? operation->sent : operation->received));

    const uint32_t meeting = traffic_whole_message(painter->stage, painter->rank, index);
    if (meeting != TRACE_NONE) {
        struct trace_party from = traffic_party(trace, meeting, MEETING_SEND);
        struct trace_party to = traffic_party(trace, meeting, MEETING_RECEIVE);
        uint64_t sent =
            trace_call(&trace->ranks.items[from.rank], traffic_operation(trace, from)->started)
                ->entered;
        uint64_t received =
            trace_call(&trace->ranks.items[to.rank], traffic_operation(trace, to)->ended)->left;
        /* In a tie the reader may meet the receipt first, which must then not be an end. */
        if (sent <= received)
            stream_event_flow(stream, meeting + 1, !sends && sent < received);
    }
    return stream_event_close(stream);
}

static void describe_collective(struct painter *painter, const struct traced_operation *operation)
{
    const struct trace *trace = painter->stage->trace;
    if (operation->peer >= 0)
        stream_event_argument(&painter->stream, ARGUMENT_ROOT, operation->peer);
    if (operation->communicator != TRACE_NONE)
        stream_event_argument(
            &painter->stream, ARGUMENT_RANKS,
            (int64_t)trace->communicators.items[operation->communicator].members.count);
}

static void describe_call(struct painter *painter, uint32_t index)
{
    const struct code *code = painter->stage->code;
    const struct call_index at = {painter->thread, index};
    const struct traced_call *call = trace_call(painter->rank, at);
    const struct trace_site *site = &painter->stage->trace->sites.items[call->site];
    stream_event_name(&painter->stream, CATEGORY_MPI, code_function(code, site->function)->name);
    stream_event_place(&painter->stream, *code_place(code, code_site_step(code, site->path)));
    if (call->repeats > 1)
        stream_event_argument(&painter->stream, ARGUMENT_CALLS, call->repeats);

    /* MPI_Startall can start several. A copy of the agenda leaves the messages for later. */
    struct agenda agenda = painter->agenda;
    const struct traced_operation *last = NULL;
    uint64_t collectives = 0, sent = 0, received = 0;
    for (uint32_t next; (next = agenda_next(&agenda, at, false)) != TRACE_NONE;) {
        if (operation_is_message(&painter->rank->operations.items[next]))
            continue;
        last = &painter->rank->operations.items[next];
        collectives++;
        sent += last->sent;
        received += last->received;
    }
    if (collectives == 1)
        describe_collective(painter, last);
    if (sent || received) {
        stream_event_argument(&painter->stream, ARGUMENT_SENT, (int64_t)sent);
        stream_event_argument(&painter->stream, ARGUMENT_RECEIVED, (int64_t)received);
    }
}

static struct error *paint_begin(struct painter *painter, struct walk_span span)
{
    const struct stage *stage = painter->stage;
    const struct traced_thread *thread = &painter->rank->threads.items[painter->thread].events;
    struct stream *stream = &painter->stream;
    stream_event_open(stream, painter->track, span.entered, EVENT_BEGIN);
    if (span.kind == SPAN_CALL) {
        describe_call(painter, span.index);
    } else {
        const bool waits = span.kind == SPAN_WAIT;
        const uint32_t construct = waits ? thread->waits.items[span.index].construct
                                         : thread->regions.items[span.index].construct;
        struct construct_names_entry *name;
        TRY(construct_names_insert(&painter->names, (uint64_t)construct << 1 | waits, &name));
        if (!name->value)
            TRY(stage_name_construct(stage, construct, waits, &name->value));
        stream_event_name(stream, CATEGORY_OPENMP, name->value);
        stream_event_place(stream,
                           *code_place(stage->code, stage_construct_step(stage, construct)));
        if (!waits)
            stream_event_argument(stream, ARGUMENT_TEAM, thread->regions.items[span.index].team);
    }
    if (span.is_clipped)
        stream_event_argument(stream, ARGUMENT_CLIPPED, 1);
    return stream_event_close(stream);
}

/* Sends are at a call's start, and receipts at its end. */
static struct error *paint_messages(struct painter *painter, const struct step *step)
{
    const struct call_index at = {painter->thread, step->span.index};
    const bool is_end = step->kind == STEP_LEAVE;
    for (uint32_t next; (next = agenda_next(&painter->agenda, at, is_end)) != TRACE_NONE;) {
        const struct traced_operation *operation = &painter->rank->operations.items[next];
        if (is_end ? operation->part == MEETING_RECEIVE &&
                         traffic_has_end(painter->stage, painter->rank, operation)
                   : operation->part == MEETING_SEND &&
                         traffic_has_start(painter->stage, painter->rank, operation))
            TRY(paint_message(painter, next, step->time));
    }
    return NULL;
}

static struct error *paint_events(struct painter *painter)
{
    const struct trace_thread *thread = &painter->rank->threads.items[painter->thread];
    AUTO(walk) struct walk walk = {.stage = painter->stage, .thread = &thread->events};
    for (struct step step;;) {
        TRY(walk_next(&walk, &step));
        if (step.kind == STEP_DONE)
            break;
        if (step.kind == STEP_ENTER)
            TRY(paint_begin(painter, step.span));
        if (step.kind != STEP_SAMPLE && step.span.kind == SPAN_CALL)
            TRY(paint_messages(painter, &step));
        if (step.kind == STEP_LEAVE) {
            stream_event_open(&painter->stream, painter->track, step.time, EVENT_END);
            TRY(stream_event_close(&painter->stream));
        }
    }
    uint64_t time;
    const char *ending = stage_early_end(painter->stage, painter->rank, thread, &time);
    if (!ending)
        return NULL;
    stream_event_open(&painter->stream, painter->track, time, EVENT_INSTANT);
    stream_event_name(&painter->stream, CATEGORY_TRACE, ending);
    return stream_event_close(&painter->stream);
}

static struct error *paint_thread(struct painter *painter, uint32_t pid)
{
    const struct trace_thread *thread = &painter->rank->threads.items[painter->thread];
    const struct traced_thread *events = &thread->events;
    char name[64];
    uint32_t tid = pid;
    const bool is_timed = events->calls.count || events->regions.count;
    if (thread->role != ROLE_MAIN)
        TRY(take_id(painter, events->tid, &tid));
    if (is_timed) {
        snprintf(name, sizeof name, "thread %u", thread->number);
        painter->track = stream_thread(&painter->stream, pid, tid, name);
        TRY(paint_events(painter));
    }
    if (!events->samples.count)
        return NULL;
    if (is_timed)
        TRY(take_id(painter, 0, &tid));
    snprintf(name, sizeof name, "thread %u, samples", thread->number);
    return stream_samples(&painter->stream, painter->stage, thread,
                          stream_thread(&painter->stream, pid, tid, name));
}

static struct error *paint_memory(struct painter *painter, uint64_t process)
{
    TRY(stage_memory(painter->stage, painter->rank, &painter->memory));
    if (!painter->memory.count)
        return NULL;
    uint64_t track = stream_byte_counter(&painter->stream, process, "Resident memory");
    vector_for_each (step, &painter->memory) {
        stream_event_open(&painter->stream, track, step->from, EVENT_COUNTER);
        stream_event_value(&painter->stream, step->bytes);
        TRY(stream_event_close(&painter->stream));
    }
    return NULL;
}

static struct error *paint_rank(struct painter *painter)
{
    const struct trace_rank *rank = painter->rank;
    AUTO_FREE char *name = NULL;
    uint32_t pid;
    TRY(text_set(&name, "rank %u on %s", rank->number, rank->host));
    TRY(take_id(painter, rank->threads.items[0].events.pid, &pid));
    TRY(paint_memory(painter, stream_process(&painter->stream, pid, name)));
    TRY(agenda_fill(&painter->agenda, rank));
    for (painter->thread = 0; painter->thread < rank->threads.count; painter->thread++)
        if (stage_shows_thread(painter->stage, rank, painter->thread))
            TRY(paint_thread(painter, pid));
    return NULL;
}

static struct error *write_perfetto(struct export_job *job)
{
    struct stage *stage;
    TRY(stage_open(job, &stage));
    TRY(traffic_warn(stage, &job->profile->quality));
    AUTO(painter)
    struct painter painter = {.stage = stage, .stream = {.file = job->file, .code = stage->code}};
    TRY(stream_start(&painter.stream));
    vector_for_each (index, &stage->ranks) {
        painter.rank = &stage->trace->ranks.items[*index];
        TRY(paint_rank(&painter));
        if (ferror(job->file))
            return NULL; /* for the caller to report */
    }
    TRY(stream_flush(&painter.stream));
    if (painter.stream.slices <= MOST_SLICES)
        return NULL;
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning,
                 "the export has %.1f million slices, which may be too many for a browser; "
                 "export a part with --time or --rank",
                 (double)painter.stream.slices / 1e6));
    return quality_warn(&job->profile->quality, warning);
}

static bool recognises(const char *path)
{
    /* The first packet's sequence, its flags, and the start of its names. */
    return export_is_ours(path, 3, "\x50\x01\x68\x01\x62");
}

const struct exporter perfetto_exporter = {
    .name = "perfetto",
    .suffix = ".pftrace",
    .hint = "open %s at https://ui.perfetto.dev",
    .wants_trace = true,
    .state_size = sizeof(struct stage),
    .recognises = recognises,
    .add = stage_add,
    .write = write_perfetto,
    .deinit = stage_deinit,
};
