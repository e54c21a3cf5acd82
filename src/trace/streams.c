/*
 * Numbers one rank's messages. MPI keeps those in order that have one communicator, sender,
 * receiver and tag, so the nth send of such a stream meets its nth receive, both counted as they
 * were posted. That holds for wildcards too, once it is known how they turned out.
 */
#include "base/scope.h"
#include "trace/builder.h"

#define ANY UINT32_MAX

/* The last that was posted in a stream of this rank's. */
struct posting {
    uint32_t operation;
    uint64_t busy_until; /* when the last of the calls that posted one returned */
};

DEFINE_MAP(postings, uint64_t, struct posting);
DEFINE_MAP(patterns, struct stream_key, bool);

struct numbering {
    struct streams *streams;
    struct trace_rank *rank;
    struct rank_notes *notes;
    uint32_t index;
    /* Of operations whose outcome is not known. Any later one that fits may be out of step. */
    struct patterns open_sends, open_receives;
    bool has_threads;
    struct postings postings;
};

static void numbering_deinit(struct numbering *numbering)
{
    patterns_deinit(&numbering->open_sends);
    patterns_deinit(&numbering->open_receives);
    postings_deinit(&numbering->postings);
}

/* An unknown communicator is written like ANY. It can be none of this rank's known ones. */
static bool fits_any(const struct patterns *patterns, struct stream_key key, bool is_send)
{
    for (int wild = 0; wild < 4 && patterns->count; wild++) {
        struct stream_key pattern = key;
        if (wild & 1)
            pattern.tag = ANY;
        if (wild & 2)
            *(is_send ? &pattern.receiver : &pattern.sender) = ANY;
        if (patterns_find(patterns, pattern))
            return true;
    }
    return false;
}

/* Of two calls that overlap, either can have been the first to post. Both keep their places in the
 * count, and are not paired. */
static struct error *check_overlap(struct numbering *numbering, uint32_t index, bool is_send)
{
    struct trace_rank *rank = numbering->rank;
    const struct traced_operation *operation = &rank->operations.items[index];
    const struct traced_call *call = trace_call(rank, operation->started);
    uint32_t *streams = numbering->notes->streams.items;
    struct postings_entry *last;
    TRY(postings_insert(&numbering->postings, (uint64_t)streams[index] << 1 | is_send, &last));
    if (call->entered < last->value.busy_until) {
        const struct call_index before = rank->operations.items[last->value.operation].started;
        if (before.thread != operation->started.thread || before.call != operation->started.call ||
            streams[last->value.operation] == TRACE_NONE)
            streams[index] = streams[last->value.operation] = TRACE_NONE;
    }
    last->value = (struct posting){index, MAX(last->value.busy_until, call->left)};
    return NULL;
}

static struct error *number(struct numbering *numbering, uint32_t index, uint32_t communicator)
{
    struct trace_rank *rank = numbering->rank;
    const struct traced_operation *operation = &rank->operations.items[index];
    const bool is_send = operation->part == MEETING_SEND;
    const uint32_t self = numbering->notes->world_rank;
    const uint32_t peer = operation->peer < 0 ? ANY : (uint32_t)operation->peer;
    const struct stream_key key = {communicator, is_send ? self : peer, is_send ? peer : self,
                                   operation->tag < 0 ? ANY : (uint32_t)operation->tag};
    const bool is_exact = peer != ANY && key.tag != ANY;
    struct patterns *open = is_send ? &numbering->open_sends : &numbering->open_receives;
    struct patterns_entry *pattern;
    /* A receive that was never completed may have been cancelled unseen. */
    if (!is_exact || (!is_send && operation->ended.call == TRACE_NONE))
        TRY(patterns_insert(open, key, &pattern));
    if (!is_exact)
        return NULL;

    struct streams_entry *entry;
    TRY(streams_insert(numbering->streams, key, &entry));
    struct stream_end *end = is_send ? &entry->value.sends : &entry->value.receives;
    if (!end->count)
        *end = (struct stream_end){.rank = numbering->index, .local = operation->communicator};
    if (end->local != operation->communicator)
        end->local = TRACE_NONE;
    /* Past that time, another thread's messages can be missing. */
    const bool is_late =
        numbering->has_threads && trace_call(rank, operation->started)->entered > rank->until;
    if (!is_late && !fits_any(open, key, is_send))
        end->sure++;
    rank->meetings.items[index] = end->count++;
    numbering->notes->streams.items[index] = (uint32_t)(entry - numbering->streams->items);
    return numbering->has_threads ? check_overlap(numbering, index, is_send) : NULL;
}

struct error *streams_number(struct trace *trace, const struct u32_vector *communicators)
{
    const uint32_t index = (uint32_t)trace->ranks.count - 1;
    struct trace_rank *rank = &trace->ranks.items[index];
    AUTO(numbering)
    struct numbering numbering = {.streams = &trace->builder->streams,
                                  .rank = rank,
                                  .notes = &trace->builder->notes.items[index],
                                  .index = index};
    numbering.has_threads = trace_rank_has_several_callers(rank);
    TRY(u32_vector_resize(&rank->meetings, rank->operations.count));
    TRY(u32_vector_resize(&numbering.notes->streams, rank->operations.count));

    for (uint32_t i = 0; i < rank->operations.count; i++) {
        struct traced_operation *operation = &rank->operations.items[i];
        const uint32_t communicator = operation->communicator == TRACE_NONE
                                          ? TRACE_NONE
                                          : communicators->items[operation->communicator];
        rank->meetings.items[i] = numbering.notes->streams.items[i] = TRACE_NONE;
        if (rank->is_matched && operation_is_message(operation) && !operation->is_cancelled)
            TRY(number(&numbering, i, communicator));
        operation->communicator = communicator;
    }
    return NULL;
}
