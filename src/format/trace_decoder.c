#include "format/trace_decoder.h"

#include "base/scope.h"
#include "base/sort.h"

void trace_decoder_deinit(struct trace_decoder *decoder)
{
    vector_for_each (stream, &decoder->streams) {
        u32_vector_deinit(&stream->sites);
        free(stream->slots);
        u32_map_deinit(&stream->communicators);
        traced_operations_deinit(&stream->operations);
        operation_ends_deinit(&stream->ends);
    }
    decoded_streams_deinit(&decoder->streams);
    u32_vector_deinit(&decoder->depths);
    u32_map_deinit(&decoder->stream_names);
    communicator_index_deinit(&decoder->communicators);
    operation_ends_deinit(&decoder->foreign_ends);
    buffer_deinit(&decoder->tails);
    buffer_deinit(&decoder->earlier_tails);
}

static struct trace_beacon get_beacon(struct cursor *in)
{
    struct trace_beacon beacon;
    beacon.ticks = cursor_varint(in);
    beacon.monotonic_ns = cursor_varint(in);
    beacon.unix_ns = cursor_varint(in);
    return beacon;
}

/* NULL for "". */
static struct error *get_optional(struct cursor *in, char **text)
{
    const char *found = cursor_string(in);
    return *found ? text_set(text, "%s", found) : NULL;
}

static struct error *decode_head(struct rank_trace *trace, struct cursor *in)
{
    TRY(rank_init(&trace->names));
    trace->names.info.rank = get_index(in, RANK_MAX_RANKS);
    TRY(trace_beacons_push(&trace->beacons, get_beacon(in)));
    TRY(get_string(in, &trace->names.info.host));
    return get_optional(in, &trace->filter);
}

static struct error *decode_streams(struct trace_decoder *decoder, struct cursor *in)
{
    struct traced_threads *threads = &decoder->trace->threads;
    struct decoded_streams *streams = &decoder->streams;
    for (size_t left = get_index(in, TRACE_MAX_STREAMS + 1 - threads->count); left; left--) {
        struct traced_thread thread = {.pid = cursor_varint(in)};
        thread.tid = cursor_varint(in);
        if (in->failed)
            return NULL;
        TRY(traced_threads_push(threads, thread));
    }
    for (size_t left = get_index(in, TRACE_MAX_STREAMS + 1 - streams->count); left; left--) {
        const uint32_t thread = get_index(in, threads->count), name = get_index(in, UINT32_MAX);
        if (in->failed)
            return NULL;
        TRY(decoded_streams_push(streams, (struct decoded_stream){.thread = thread}));
        struct u32_map_entry *entry;
        TRY(u32_map_insert(&decoder->stream_names, name, &entry));
        entry->value = (uint32_t)streams->count - 1;
    }
    for (size_t left = get_count(in, 2); left; left--) {
        const uint32_t stream = get_index(in, streams->count);
        const uint32_t site = get_index(in, decoder->trace->names.mpi.sites.count);
        if (in->failed)
            return NULL;
        TRY(u32_vector_push(&streams->items[stream].sites, site));
    }
    return NULL;
}

static struct error *decode_events(struct trace_decoder *decoder, struct cursor *in)
{
    const uint32_t index = get_index(in, decoder->streams.count);
    const bool is_cut = get_index(in, 2);
    if (in->failed || decoder->skips_events)
        return NULL;
    if (decoder->tails.size) {
        buffer_deinit(&decoder->earlier_tails);
        decoder->earlier_tails = decoder->tails;
        decoder->tails = (struct buffer){0};
    }
    struct decoded_stream *stream = &decoder->streams.items[index];
    /* One that was cut can end within a record. */
    struct cursor records = *in;
    TRY(trace_decode_records(decoder, stream, is_cut ? &records : in, false));
    const uint64_t end = MAX(stream->clock, stream->spans.clock) + 1;
    if (is_cut && (!decoder->cut_at || end < decoder->cut_at))
        decoder->cut_at = end;
    return NULL;
}

static struct error *decode_mark(struct trace_decoder *decoder, struct cursor *in)
{
    struct rank_trace *trace = decoder->trace;
    for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++)
        cursor_varint(in);
    const struct trace_beacon beacon = get_beacon(in);
    const uint64_t until = cursor_varint(in), flags = cursor_varint(in);
    const uint32_t rank = get_index(in, RANK_MAX_RANKS), size = get_index(in, RANK_MAX_RANKS + 1);
    if (size && rank >= size)
        cursor_fail(in);
    if (in->failed)
        return NULL;
    const struct trace_beacon *last = &trace->beacons.items[trace->beacons.count - 1];
    if (beacon.ticks > last->ticks && beacon.monotonic_ns > last->monotonic_ns)
        TRY(trace_beacons_push(&trace->beacons, beacon));
    trace->until = MAX(trace->until, decoder->cut_at ? MIN(until, decoder->cut_at - 1) : until);
    trace->is_unmatched = flags & TRACE_IS_UNMATCHED;
    trace->is_paused = flags & TRACE_IS_PAUSED;
    trace->names.mpi.world_rank = rank;
    trace->names.mpi.world_size = size;
    decoder->tails.size = 0;
    buffer_add(&decoder->tails, in->at, in->left);
    return decoder->tails.failed ? error_no_memory() : NULL;
}

struct error *trace_decode_chunk(struct trace_decoder *decoder, enum trace_chunk chunk,
                                 struct cursor *in)
{
    struct rank_trace *trace = decoder->trace;
    if ((chunk == TRACE_CHUNK_HEAD) != !trace->beacons.count) {
        cursor_fail(in);
        return NULL;
    }
    switch (chunk) {
    case TRACE_CHUNK_HEAD:
        return decode_head(trace, in);
    case TRACE_CHUNK_NAMES:
        return trace_names_decode(in, &trace->names, &decoder->depths);
    case TRACE_CHUNK_STREAMS:
        return decode_streams(decoder, in);
    case TRACE_CHUNK_EVENTS:
        return decode_events(decoder, in);
    case TRACE_CHUNK_MARK:
        return decode_mark(decoder, in);
    default: {
        const uint64_t ending = cursor_varint(in);
        trace->ending = ending <= TRACE_STOPPED ? (enum trace_ending)ending : TRACE_STOPPED;
        return get_optional(in, &trace->reason);
    }
    }
}

static struct error *decode_tails(struct trace_decoder *decoder)
{
    struct cursor in = cursor_over(decoder->tails.bytes, decoder->tails.size);
    for (size_t left = get_count(&in, 2); left; left--) {
        const uint32_t stream = get_index(&in, decoder->streams.count);
        struct cursor tail = cursor_take(&in, cursor_varint(&in));
        if (!in.failed)
            TRY(trace_decode_records(decoder, &decoder->streams.items[stream], &tail, true));
    }
    return NULL;
}

static void apply_foreign_ends(struct trace_decoder *decoder)
{
    vector_for_each (end, &decoder->foreign_ends) {
        const struct u32_map_entry *named = u32_map_find(&decoder->stream_names, end->name);
        struct traced_operations *list =
            named ? &decoder->streams.items[named->value].operations : NULL;
        if (list && end->operation - 1 < list->count)
            operation_apply_end(&list->items[end->operation - 1], end);
    }
}

struct timed_operation {
    uint64_t time;
    const struct traced_operation *operation;
};
DEFINE_VECTOR(timed_operations, struct timed_operation);

/* For any item that begins with its time. */
static uint64_t time_of(const void *item)
{
    return *(const uint64_t *)item;
}

static struct error *gather_operations(struct trace_decoder *decoder)
{
    struct rank_trace *trace = decoder->trace;
    struct traced_operations *only = NULL;
    size_t total = 0;
    vector_for_each (stream, &decoder->streams) {
        /* The file can end before the call that started the last few. */
        struct traced_operations *list = &stream->operations;
        const size_t calls = trace->threads.items[stream->thread].calls.count;
        while (list->count && list->items[list->count - 1].started.call >= calls)
            list->count--;
        total += list->count;
        only = list->count ? list : only;
    }
    if (only && only->count == total) {
        trace->operations = *only;
        *only = (struct traced_operations){0};
        return NULL;
    }
    AUTO(timed_operations) struct timed_operations order = {0};
    vector_for_each (stream, &decoder->streams) {
        const struct traced_call *calls = trace->threads.items[stream->thread].calls.items;
        vector_for_each (operation, &stream->operations)
            TRY(timed_operations_push(
                &order,
                (struct timed_operation){calls[operation->started.call].entered, operation}));
    }
    TRY(vector_sort_by_key(&order, time_of));
    vector_for_each (item, &order)
        TRY(traced_operations_push(&trace->operations, *item->operation));
    return NULL;
}

static uint64_t latest_end_first(const void *item)
{
    return TRACE_MAX_TICKS - ((const struct traced_region *)item)->left;
}

static struct error *sort_by_time(void *items, size_t count, size_t size)
{
    for (const char *item = items; count > 1 && item < (char *)items + (count - 1) * size;
         item += size)
        if (time_of(item) > time_of(item + size))
            return sort_by_key(items, count, size, time_of);
    return NULL;
}

static struct error *order_thread(struct traced_thread *thread)
{
    TRY(sort_by_time(thread->samples.items, thread->samples.count, sizeof(struct traced_sample)));
    TRY(sort_by_time(thread->waits.items, thread->waits.count, sizeof(struct traced_wait)));
    for (size_t i = 1; i < thread->waits.count; i++)
        thread->waits.items[i - 1].left =
            MIN(thread->waits.items[i - 1].left, thread->waits.items[i].entered);

    struct traced_regions *regions = &thread->regions;
    bool is_plain = true;
    for (size_t i = 1; i < regions->count; i++)
        is_plain &= regions->items[i - 1].left <= regions->items[i].entered;
    if (is_plain)
        return NULL;
    TRY(vector_sort_by_key(regions, latest_end_first));
    TRY(vector_sort_by_key(regions, time_of));
    AUTO(u64_vector) struct u64_vector ends = {0}; /* of those around the one at hand */
    vector_for_each (region, regions) {
        while (ends.count && ends.items[ends.count - 1] <= region->entered)
            ends.count--;
        if (ends.count)
            region->left = MIN(region->left, ends.items[ends.count - 1]);
        TRY(u64_vector_push(&ends, region->left));
    }
    return NULL;
}

struct error *trace_decoder_finish(struct trace_decoder *decoder)
{
    if (decoder->skips_events)
        return NULL;
    TRY(decode_tails(decoder));
    apply_foreign_ends(decoder);
    TRY(gather_operations(decoder));
    if (decoder->cut_at)
        TRY(trace_cut_add_open_regions(decoder));
    vector_for_each (thread, &decoder->trace->threads)
        TRY(order_thread(thread));
    if (decoder->cut_at)
        trace_cut_drop_stray_waits(decoder->trace);
    return NULL;
}
