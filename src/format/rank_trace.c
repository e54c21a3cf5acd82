#include "format/rank_trace.h"

#include <errno.h>

#include "base/scope.h"
#include "base/sort.h"
#include "format/trace_events.h"
#include "format/trace_writer.h"

#define BATCH_SIZE (4 * MIB)

void traced_thread_deinit(struct traced_thread *thread)
{
    traced_calls_deinit(&thread->calls);
    traced_regions_deinit(&thread->regions);
    traced_waits_deinit(&thread->waits);
    traced_samples_deinit(&thread->samples);
}

size_t traced_regions_begun_by(const struct traced_regions *regions, uint64_t time)
{
    size_t low = 0;
    for (size_t high = regions->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (regions->items[middle].entered <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rank_trace_deinit(struct rank_trace *trace)
{
    rank_deinit(&trace->names);
    trace_beacons_deinit(&trace->beacons);
    free(trace->reason);
    free(trace->filter);
    vector_for_each (thread, &trace->threads)
        traced_thread_deinit(thread);
    traced_threads_deinit(&trace->threads);
    traced_communicators_deinit(&trace->communicators);
    traced_operations_deinit(&trace->operations);
    *trace = (struct rank_trace){0};
}

/* The start or the end of an operation. */
struct step {
    uint64_t place;  /* its thread, and then its call */
    uint64_t number; /* of the operation, among those that its thread started */
    const struct traced_operation *operation;
    bool is_end;
};
DEFINE_VECTOR(steps, struct step);

/* Each thread has one stream, with the same index and the next number for a name. */
struct copying {
    int fd;
    const struct rank_trace *trace;
    struct trace_writer writer;
    struct buffer out;
    struct steps steps;
    size_t steps_done;
};

static void copying_deinit(struct copying *copying)
{
    trace_writer_deinit(&copying->writer);
    buffer_deinit(&copying->out);
    steps_deinit(&copying->steps);
}

static uint64_t place_of(struct call_index index)
{
    return (uint64_t)index.thread << 32 | index.call;
}

static uint64_t step_place(const void *step)
{
    return ((const struct step *)step)->place;
}

static bool blocks(const struct traced_operation *operation)
{
    return place_of(operation->started) == place_of(operation->ended) && !operation->is_cancelled;
}

static bool is_call(const struct rank_trace *trace, struct call_index index)
{
    return index.thread < trace->threads.count &&
           index.call < trace->threads.items[index.thread].calls.count;
}

static struct error *list_steps(const struct rank_trace *trace, struct steps *steps)
{
    vector_for_each (operation, &trace->operations) {
        if (!is_call(trace, operation->started) ||
            (operation->ended.call != TRACE_NONE && !is_call(trace, operation->ended)))
            return error_new("an operation names a call that the trace does not have");
        TRY(steps_push(steps, (struct step){place_of(operation->started), 0, operation, false}));
    }
    TRY(vector_sort_by_key(steps, step_place));
    for (size_t i = 0, number = 0, starts = steps->count; i < starts; i++) {
        const struct traced_operation *operation = steps->items[i].operation;
        const bool is_first = !i || steps->items[i - 1].place >> 32 != operation->started.thread;
        steps->items[i].number = number = is_first ? 1 : number + 1;
        struct call_index end = operation->ended;
        end.thread = end.call == TRACE_NONE ? operation->started.thread : end.thread;
        if (!blocks(operation) && (end.call != TRACE_NONE || operation->is_cancelled))
            TRY(steps_push(steps, (struct step){place_of(end), number, operation, true}));
    }
    return vector_sort_by_key(steps, step_place);
}

static struct error *flush(struct copying *copying)
{
    struct buffer *out = &copying->out;
    if (out->failed)
        return error_no_memory();
    for (size_t done = 0; done < out->size;) {
        const ssize_t wrote = write(copying->fd, out->bytes + done, out->size - done);
        if (wrote < 0 && errno != EINTR)
            return error_from_errno("cannot write the trace");
        done += (size_t)MAX(wrote, 0);
    }
    out->size = 0;
    return NULL;
}

static struct error *write_batch(struct copying *copying, size_t beacon, uint64_t until)
{
    const struct rank_trace *trace = copying->trace;
    const struct trace_mark mark = {trace->beacons.items[beacon], until,
                                    (trace->is_unmatched ? TRACE_IS_UNMATCHED : 0U) |
                                        (trace->is_paused ? TRACE_IS_PAUSED : 0U)};
    trace_writer_batch(&copying->writer, &trace->names, mark, UINT64_MAX, &copying->out);
    return flush(copying);
}

static struct error *keep_small(struct copying *copying, uint32_t thread)
{
    const bool is_large = copying->writer.streams.items[thread].events.size > BATCH_SIZE;
    return is_large ? write_batch(copying, 1, 0) : NULL;
}

/* Those in that call. */
static void put_steps(struct copying *copying, struct event_coder *coder, struct call_index call)
{
    for (; copying->steps_done < copying->steps.count; copying->steps_done++) {
        const struct step *step = &copying->steps.items[copying->steps_done];
        if (step->place != place_of(call))
            break;
        const struct traced_operation *op = step->operation;
        const uint32_t outcome = op->is_cancelled ? OUTCOME_CANCELLED : OUTCOME_AS_STARTED;
        const struct event_shape shape = {op->sent,
                                          op->received,
                                          op->communicator + 1,
                                          op->peer,
                                          meeting_is_collective(op->part) ? 0 : op->tag,
                                          op->part,
                                          blocks(op)};
        uint8_t bytes[EVENT_MOST_BYTES], *end;
        if (!step->is_end)
            end = event_put_start(bytes, coder, &shape, op->sequence);
        else if (op->started.thread == call.thread && step->number <= coder->operations)
            end = event_put_end(bytes, coder, step->number, outcome);
        else
            end = event_put_foreign_end(bytes, op->started.thread + 1, step->number, outcome);
        buffer_add(&copying->writer.streams.items[call.thread].events, bytes,
                   (size_t)(end - bytes));
    }
}

static struct error *put_calls(struct copying *copying, uint32_t thread)
{
    const struct rank_trace *trace = copying->trace;
    const struct traced_calls *calls = &trace->threads.items[thread].calls;
    struct trace_stream *stream = &copying->writer.streams.items[thread];
    struct event_coder coder = {0};
    uint8_t bytes[2 * EVENT_MOST_BYTES], *end;
    for (uint32_t site = 0; calls->count && site < trace->names.mpi.sites.count; site++)
        TRY(u32_vector_push(&stream->sites, site));
    for (uint32_t i = 0; (calls->count || !thread) && i < trace->communicators.count; i++) {
        const struct traced_communicator *it = &trace->communicators.items[i];
        end = event_put_communicator(bytes, i + 1, it->id, it->size, it->rank, it->is_inter,
                                     it->is_window);
        buffer_add(&stream->events, bytes, (size_t)(end - bytes));
    }
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct traced_call *call = &calls->items[i];
        put_steps(copying, &coder, (struct call_index){thread, i});
        end = event_put_call(bytes, &coder, call->site, call->entered, call->left);
        if (call->repeats > 1)
            end = event_put_repeats(end, call->repeats - 1, 0);
        buffer_add(&stream->events, bytes, (size_t)(end - bytes));
        TRY(keep_small(copying, thread));
    }
    put_steps(copying, &coder, (struct call_index){thread, TRACE_NONE});
    buffer_add(&stream->events, bytes, (size_t)(event_put_other(bytes, EVENT_NO_CALL) - bytes));
    copying->writer.counts[TRACE_CALLS] += calls->count;
    return NULL;
}

static struct error *put_spans(struct copying *copying, uint32_t index)
{
    const struct traced_thread *thread = &copying->trace->threads.items[index];
    vector_for_each (sample, &thread->samples) {
        trace_writer_add_sample(&copying->writer, index, *sample);
        TRY(keep_small(copying, index));
    }
    vector_for_each (region, &thread->regions) {
        trace_writer_add_region(&copying->writer, index, *region, false);
        TRY(keep_small(copying, index));
    }
    vector_for_each (wait, &thread->waits) {
        trace_writer_add_wait(&copying->writer, index, *wait, false);
        TRY(keep_small(copying, index));
    }
    return NULL;
}

struct error *rank_trace_write(int fd, const struct rank_trace *trace)
{
    if (trace->beacons.count < 2)
        return error_new("a trace needs two beacons");
    AUTO(copying) struct copying copying = {.fd = fd, .trace = trace};
    TRY(list_steps(trace, &copying.steps));
    copying.writer.counts[TRACE_OPERATIONS] = trace->operations.count;
    trace_put_head(&copying.out, &trace->names.info, trace->filter, trace->beacons.items[0]);
    vector_for_each (thread, &trace->threads) {
        uint32_t index;
        TRY(trace_writer_new_thread(&copying.writer, thread->pid, thread->tid, &index));
        copying.writer.streams.items[index].name = index + 1;
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        TRY(put_calls(&copying, thread));
        TRY(put_spans(&copying, thread));
    }
    for (size_t beacon = 1; beacon < trace->beacons.count; beacon++)
        TRY(write_batch(&copying, beacon, trace->until));
    if (trace->ending != TRACE_CUT)
        trace_put_stop(&copying.out, trace->ending, trace->reason);
    return flush(&copying);
}
