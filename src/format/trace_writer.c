#include "format/trace_writer.h"

#include <zlib.h>

#include "format/trace_events.h"

#define MARK_MOST_BYTES (TRACE_CHUNK_OVERHEAD + 13 * 10) /* without tails */
#define EVENTS_MOST_OVERHEAD (TRACE_CHUNK_OVERHEAD + 4)

void trace_writer_deinit(struct trace_writer *writer)
{
    vector_for_each (stream, &writer->streams) {
        u32_vector_deinit(&stream->sites);
        buffer_deinit(&stream->events);
        buffer_deinit(&stream->tail);
    }
    trace_streams_deinit(&writer->streams);
    written_threads_deinit(&writer->threads);
    *writer = (struct trace_writer){0};
}

struct error *trace_writer_new_stream(struct trace_writer *writer, uint32_t thread, uint32_t name,
                                      uint32_t *stream)
{
    if (writer->streams.count >= TRACE_MAX_STREAMS)
        return error_new("there are more threads than a trace can hold");
    *stream = (uint32_t)writer->streams.count;
    return trace_streams_push(&writer->streams,
                              (struct trace_stream){.thread = thread, .name = name});
}

struct error *trace_writer_new_thread(struct trace_writer *writer, uint64_t pid, uint64_t tid,
                                      uint32_t *thread)
{
    struct written_thread made = {pid, tid, 0};
    *thread = (uint32_t)writer->threads.count;
    TRY(written_threads_reserve(&writer->threads, *thread + 1));
    TRY(trace_writer_new_stream(writer, *thread, 0, &made.stream));
    return written_threads_push(&writer->threads, made);
}

/* Starts a record in the thread's own stream. A tail is decoded after all the events, so an open
 * one leaves the coder alone and gives its time in full. */
static struct buffer *begin_span(struct trace_stream *stream, enum event_other kind, uint64_t end,
                                 bool is_open)
{
    struct buffer *out = is_open ? &stream->tail : &stream->events;
    buffer_add_varint(out, (uint64_t)kind << EVENT_OTHER_BITS | EVENT_OTHER);
    put_step(out, is_open ? &(uint64_t){0} : &stream->coder.clock, end);
    return out;
}

static struct trace_stream *own_stream(struct trace_writer *writer, uint32_t thread)
{
    return &writer->streams.items[writer->threads.items[thread].stream];
}

void trace_writer_add_sample(struct trace_writer *writer, uint32_t thread,
                             struct traced_sample sample)
{
    struct trace_stream *stream = own_stream(writer, thread);
    struct buffer *out = begin_span(stream, EVENT_SAMPLE, sample.time, false);
    buffer_add_varint(out, sample.node);
    put_step(out, &stream->coder.value, (uint64_t)sample.value_us << 4 | sample.metric);
    writer->counts[TRACE_SAMPLES]++;
}

void trace_writer_add_region(struct trace_writer *writer, uint32_t thread,
                             struct traced_region region, bool is_open)
{
    struct trace_stream *stream = own_stream(writer, thread);
    struct span_coder *coder = &stream->coder;
    struct buffer *out = is_open ? &stream->tail : &stream->events;
    const uint32_t opener = region.opener + 1;
    if (is_open || opener != coder->opener || region.team != coder->team) {
        buffer_add_varint(out, EVENT_TEAM << EVENT_OTHER_BITS | EVENT_OTHER);
        buffer_add_varint(out, opener);
        buffer_add_varint(out, region.team);
    }
    if (!is_open) {
        coder->opener = opener;
        coder->team = region.team;
        writer->counts[TRACE_REGIONS]++;
    }
    begin_span(stream, EVENT_REGION, MAX(region.left, region.entered), is_open);
    buffer_add_varint(out, subtract_or_zero(region.left, region.entered));
    buffer_add_varint(out, region.construct);
    buffer_add_varint(out, region.node);
}

void trace_writer_add_wait(struct trace_writer *writer, uint32_t thread, struct traced_wait wait,
                           bool is_open)
{
    struct buffer *out =
        begin_span(own_stream(writer, thread), EVENT_WAIT, MAX(wait.left, wait.entered), is_open);
    buffer_add_varint(out, subtract_or_zero(wait.left, wait.entered));
    buffer_add_varint(out, wait.construct);
    writer->counts[TRACE_WAITS] += !is_open;
}

size_t trace_writer_pending(const struct trace_writer *writer)
{
    size_t bytes = 0;
    vector_for_each (stream, &writer->streams)
        bytes += stream->events.size;
    return bytes;
}

/* Returns where it starts, for end_chunk. */
static size_t begin_chunk(struct buffer *out, enum trace_chunk chunk)
{
    const size_t start = out->size;
    buffer_add(out, trace_chunk_tag(chunk), 4);
    buffer_add_unsigned(out, TRACE_ESSENTIAL, 4);
    buffer_add_unsigned(out, 0, 4);
    return start;
}

/* An empty one is taken back. */
static void end_chunk(struct buffer *out, size_t start)
{
    const size_t size = out->size - start - TRACE_CHUNK_HEADER_SIZE;
    out->failed |= size > TRACE_MAX_CHUNK_SIZE;
    if (out->failed || !size) {
        out->size = start;
        return;
    }
    const uint32_t stored = htole32((uint32_t)size);
    memcpy(out->bytes + start + TRACE_CHUNK_HEADER_SIZE - 4, &stored, 4);
    buffer_add_unsigned(out, crc32_z(0, out->bytes + start, out->size - start), 4);
}

static void put_beacon(struct buffer *out, struct trace_beacon beacon)
{
    buffer_add_varint(out, beacon.ticks);
    buffer_add_varint(out, beacon.monotonic_ns);
    buffer_add_varint(out, beacon.unix_ns);
}

void trace_put_head(struct buffer *out, const struct rank_info *info, const char *filter,
                    struct trace_beacon start)
{
    buffer_add(out, TRACE_MAGIC, TRACE_MAGIC_SIZE);
    buffer_add_unsigned(out, TRACE_VERSION, 4);
    const size_t chunk = begin_chunk(out, TRACE_CHUNK_HEAD);
    buffer_add_varint(out, info->rank);
    put_beacon(out, start);
    buffer_add_string(out, info->host);
    buffer_add_string(out, filter);
    end_chunk(out, chunk);
}

void trace_put_stop(struct buffer *out, enum trace_ending ending, const char *reason)
{
    const size_t chunk = begin_chunk(out, TRACE_CHUNK_STOP);
    buffer_add_varint(out, ending);
    buffer_add_string(out, reason);
    end_chunk(out, chunk);
}

static void put_streams(struct trace_writer *writer, struct buffer *out)
{
    size_t sites = 0;
    vector_for_each (stream, &writer->streams)
        sites += stream->sites.count - stream->sites_written;
    if (!sites && writer->streams_written == writer->streams.count)
        return;
    const size_t chunk = begin_chunk(out, TRACE_CHUNK_STREAMS);
    buffer_add_varint(out, writer->threads.count - writer->threads_written);
    for (; writer->threads_written < writer->threads.count; writer->threads_written++) {
        buffer_add_varint(out, writer->threads.items[writer->threads_written].pid);
        buffer_add_varint(out, writer->threads.items[writer->threads_written].tid);
    }
    buffer_add_varint(out, writer->streams.count - writer->streams_written);
    for (; writer->streams_written < writer->streams.count; writer->streams_written++) {
        buffer_add_varint(out, writer->streams.items[writer->streams_written].thread);
        buffer_add_varint(out, writer->streams.items[writer->streams_written].name);
    }
    buffer_add_varint(out, sites);
    vector_for_each (stream, &writer->streams) {
        while (stream->sites_written < stream->sites.count) {
            buffer_add_varint(out, (uint64_t)(stream - writer->streams.items));
            buffer_add_varint(out, stream->sites.items[stream->sites_written++]);
        }
    }
    end_chunk(out, chunk);
}

static void put_mark(const struct trace_writer *writer, const struct rank *names,
                     struct trace_mark mark, bool with_tails, struct buffer *out)
{
    const size_t chunk = begin_chunk(out, TRACE_CHUNK_MARK);
    for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++)
        buffer_add_varint(out, writer->counts[kind]);
    put_beacon(out, mark.beacon);
    buffer_add_varint(out, mark.until);
    buffer_add_varint(out, mark.flags);
    buffer_add_varint(out, names->mpi.world_rank);
    buffer_add_varint(out, names->mpi.world_size);
    size_t tails = 0;
    vector_for_each (stream, &writer->streams)
        tails += with_tails && stream->tail.size;
    buffer_add_varint(out, tails);
    vector_for_each (stream, &writer->streams) {
        if (!with_tails || !stream->tail.size)
            continue;
        buffer_add_varint(out, (uint64_t)(stream - writer->streams.items));
        buffer_add_varint(out, stream->tail.size);
        buffer_add(out, stream->tail.bytes, stream->tail.size);
    }
    end_chunk(out, chunk);
}

/* A stream of up to `small` bytes gives them all, and any other that share of its own. */
static void put_events(const struct trace_writer *writer, uint64_t small, double share,
                       struct buffer *out)
{
    vector_for_each (stream, &writer->streams) {
        const size_t size = stream->events.size;
        out->failed |= stream->events.failed || stream->tail.failed;
        if (!size)
            continue;
        const size_t chunk = begin_chunk(out, TRACE_CHUNK_EVENTS);
        buffer_add_varint(out, (uint64_t)(stream - writer->streams.items));
        buffer_add_varint(out, size > small);
        buffer_add(out, stream->events.bytes, size > small ? (size_t)((double)size * share) : size);
        end_chunk(out, chunk);
    }
}

/* The trace is whole only as far as the shortest cut, so streams with few events are not cut.
 * Returns false if there is no room for anything. */
static bool put_first_events(const struct trace_writer *writer, uint64_t room, struct buffer *out)
{
    uint64_t streams = 0, large_bytes = 0;
    vector_for_each (stream, &writer->streams)
        streams += stream->events.size > 0;
    if (!(room = subtract_or_zero(room, MARK_MOST_BYTES + streams * EVENTS_MOST_OVERHEAD)))
        return false;
    const uint64_t small = room / (streams + 1);
    vector_for_each (stream, &writer->streams) {
        if (stream->events.size > small)
            large_bytes += stream->events.size;
        else
            room -= stream->events.size;
    }
    put_events(writer, small, MIN((double)room / (double)(large_bytes + 1), 1), out);
    return true;
}

bool trace_writer_batch(struct trace_writer *writer, const struct rank *names,
                        struct trace_mark mark, uint64_t room, struct buffer *out)
{
    const size_t start = out->size;
    begin_chunk(out, TRACE_CHUNK_NAMES);
    trace_names_encode(names, &writer->names, out);
    end_chunk(out, start);
    put_streams(writer, out);

    const size_t events_start = out->size;
    put_events(writer, UINT64_MAX, 1, out);
    put_mark(writer, names, mark, true, out);
    const bool fits = out->size - start <= room;
    if (!fits) {
        out->size = events_start;
        if (put_first_events(writer, subtract_or_zero(room, events_start - start), out))
            put_mark(writer, names, mark, false, out);
        else
            out->size = start;
    }
    vector_for_each (stream, &writer->streams) {
        if (!stream->events.size) /* its thread may have ended */
            buffer_deinit(&stream->events);
        stream->events.size = stream->tail.size = 0;
    }
    return fits;
}
