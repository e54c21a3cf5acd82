/* Finds the chunks of a trace file, and checks them. */
#include <errno.h>
#include <zlib.h>

#include "base/scope.h"
#include "format/trace_decoder.h"

#define NEWER "written by a newer rankprof; read it with that release or a later one"
#define NAMES_GROWTH 8 /* from a byte of names in the file to bytes in memory, roughly */

/* The part of a file that is still to be read. */
struct source {
    int fd;
    uint64_t offset, left;
};

struct chunk_header {
    enum trace_chunk chunk; /* TRACE_CHUNK_COUNT if it is not known */
    uint32_t flags, size;
};

static void source_skip(struct source *source, uint64_t size)
{
    source->offset += size;
    source->left -= size;
}

/* Appends that many bytes to `out`, if there are as many. */
static struct error *source_take(struct source *source, size_t size, struct buffer *out,
                                 bool *is_there)
{
    if (!(*is_there = size <= source->left))
        return NULL;
    uint8_t *room = buffer_room(out, size);
    if (!room)
        return error_no_memory();
    for (size_t done = 0; done < size && *is_there;) {
        const ssize_t got =
            pread(source->fd, room + done, size - done, (off_t)(source->offset + done));
        if (got < 0 && errno != EINTR)
            return error_from_errno("cannot be read");
        *is_there = got != 0;
        done += (size_t)MAX(got, 0);
    }
    out->size += *is_there ? size : 0;
    source_skip(source, size);
    return NULL;
}

static struct error *source_begin(struct source *source)
{
    AUTO(buffer) struct buffer header = {0};
    bool is_there;
    TRY(source_take(source, TRACE_HEADER_SIZE, &header, &is_there));
    if (!is_there)
        return error_new("cut short (a full disk, or a rank that is just starting?)");
    struct cursor in = cursor_over(header.bytes, header.size);
    if (memcmp(cursor_take(&in, TRACE_MAGIC_SIZE).at, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0)
        return error_new("not a rankprof trace file");
    const uint32_t version = cursor_u32(&in);
    return version > TRACE_VERSION ? error_new("trace format version %u, " NEWER, version) : NULL;
}

static struct chunk_header header_parse(struct cursor *in)
{
    struct chunk_header header = {0};
    const struct cursor tag = cursor_take(in, 4);
    while (header.chunk < TRACE_CHUNK_COUNT &&
           (tag.failed || memcmp(tag.at, trace_chunk_tag(header.chunk), 4) != 0))
        header.chunk++;
    header.flags = cursor_u32(in);
    header.size = cursor_u32(in);
    return header;
}

/* Appends the next chunk's header to `out`. `*is_there` is false if the chunk cannot be whole. */
static struct error *take_header(struct source *source, struct buffer *out,
                                 struct chunk_header *header, bool *is_there)
{
    TRY(source_take(source, TRACE_CHUNK_HEADER_SIZE, out, is_there));
    if (!*is_there)
        return NULL;
    struct cursor in =
        cursor_over(out->bytes + out->size - TRACE_CHUNK_HEADER_SIZE, TRACE_CHUNK_HEADER_SIZE);
    *header = header_parse(&in);
    *is_there = header->size <= TRACE_MAX_CHUNK_SIZE && header->size + 4 <= source->left;
    return NULL;
}

/* Appends the rest of that chunk. */
static struct error *take_payload(struct source *source, struct buffer *out,
                                  struct chunk_header header, bool *is_whole)
{
    const size_t start = out->size - TRACE_CHUNK_HEADER_SIZE;
    TRY(source_take(source, header.size + 4, out, is_whole));
    if (*is_whole) {
        struct cursor stored = cursor_over(out->bytes + out->size - 4, 4);
        *is_whole = cursor_u32(&stored) == crc32_z(0, out->bytes + start, out->size - 4 - start);
    }
    return NULL;
}

static struct error *take_batch(struct source *source, struct buffer *batch, bool *is_whole)
{
    struct chunk_header header = {0};
    for (batch->size = 0; header.chunk != TRACE_CHUNK_MARK && header.chunk != TRACE_CHUNK_STOP;) {
        TRY(take_header(source, batch, &header, is_whole));
        if (*is_whole)
            TRY(take_payload(source, batch, header, is_whole));
        if (!*is_whole)
            break;
        if (header.chunk == TRACE_CHUNK_COUNT && (header.flags & TRACE_ESSENTIAL))
            return error_new(NEWER);
    }
    return NULL;
}

static struct error *decode_batch(struct trace_decoder *decoder, const struct buffer *batch,
                                  bool *makes_sense)
{
    for (struct cursor in = cursor_over(batch->bytes, batch->size); in.left && *makes_sense;) {
        const struct chunk_header header = header_parse(&in);
        struct cursor payload = cursor_take(&in, header.size);
        cursor_u32(&in);
        if (header.chunk != TRACE_CHUNK_COUNT)
            TRY(trace_decode_chunk(decoder, header.chunk, &payload));
        *makes_sense = !payload.failed;
    }
    return NULL;
}

static struct error *read_all(struct source source, bool skips_events, struct rank_trace *trace)
{
    AUTO(trace_decoder)
    struct trace_decoder decoder = {.trace = trace, .skips_events = skips_events};
    AUTO(buffer) struct buffer batch = {0};
    TRY(source_begin(&source));
    for (bool goes_on = true; goes_on && trace->ending == TRACE_CUT;) {
        TRY(take_batch(&source, &batch, &goes_on));
        TRY(decode_batch(&decoder, &batch, &goes_on));
    }
    if (trace->beacons.count < 2)
        return error_new("damaged or cut short at its very start");
    return trace_decoder_finish(&decoder);
}

static struct error *empty_on_error(struct error *error, struct rank_trace *trace)
{
    if (error)
        rank_trace_deinit(trace);
    return error;
}

struct error *rank_trace_read(int fd, uint64_t offset, uint64_t size, struct rank_trace *trace)
{
    return empty_on_error(read_all((struct source){fd, offset, size}, false, trace), trace);
}

struct error *rank_trace_read_names(int fd, uint64_t offset, uint64_t size,
                                    struct rank_trace *trace)
{
    return empty_on_error(read_all((struct source){fd, offset, size}, true, trace), trace);
}

/* No event takes less than a byte of the file. */
static uint64_t memory_of_mark(struct cursor in, uint64_t event_bytes)
{
    static const size_t sizes[TRACE_COUNT_KINDS] = {
        sizeof(struct traced_call), sizeof(struct traced_operation), sizeof(struct traced_region),
        sizeof(struct traced_wait), sizeof(struct traced_sample)};
    uint64_t bytes = 0;
    for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
        const uint64_t count = cursor_varint(&in);
        bytes += MIN(count, event_bytes) * sizes[kind];
    }
    return bytes;
}

struct error *rank_trace_measure(int fd, uint64_t offset, uint64_t size, uint64_t *bytes)
{
    struct source source = {fd, offset, size};
    AUTO(buffer) struct buffer chunk = {0};
    uint64_t events = 0, names = 0, event_bytes = 0;
    TRY(source_begin(&source));
    for (bool is_whole = true; is_whole; chunk.size = 0) {
        struct chunk_header header;
        TRY(take_header(&source, &chunk, &header, &is_whole));
        if (!is_whole)
            break;
        if (header.chunk != TRACE_CHUNK_MARK) {
            *(header.chunk == TRACE_CHUNK_EVENTS ? &event_bytes : &names) += header.size;
            source_skip(&source, header.size + 4);
            continue;
        }
        TRY(take_payload(&source, &chunk, header, &is_whole));
        if (is_whole)
            events = memory_of_mark(cursor_over(chunk.bytes + TRACE_CHUNK_HEADER_SIZE, header.size),
                                    event_bytes);
    }
    *bytes = events + NAMES_GROWTH * names;
    return NULL;
}
