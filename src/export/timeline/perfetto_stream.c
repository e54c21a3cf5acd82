#include "export/timeline/perfetto_stream.h"

#include <zlib.h>

#include "base/scope.h"
#include "export/protobuf.h"
#include "output/printable.h"

/* Perfetto's own writer keeps a packet below 512 KiB. */
#define BATCH_SIZE (256 * KIB)

/* Field numbers, from the messages of perfetto_trace.proto. */
enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_COMPRESSED_PACKETS = 50,
    PACKET_TRACK_DESCRIPTOR = 60,

    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_SOURCE_LOCATIONS = 4,
    ENTRY_IID = 1,
    ENTRY_NAME = 2,
    SOURCE_FILE = 2,
    SOURCE_FUNCTION = 3,
    SOURCE_LINE = 4,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_ORDER_RANK = 12,
    TRACK_PROCESS_ORDERING = 19,
    TRACK_THREAD_ORDERING = 20,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    COUNTER_UNIT = 3,

    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_COUNTER_VALUE = 30,
    EVENT_SOURCE_LOCATION_IID = 34,
    EVENT_FLOW = 47,
    EVENT_TERMINATING_FLOW = 48,
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_INTEGER = 4,
};

enum {
    STATE_CLEARED = 1,
    STATE_NEEDED = 2,
    UNIT_BYTES = 3,
    ORDERING_EXPLICIT = 1,
};

void stream_deinit(struct stream *stream)
{
    buffer_deinit(&stream->batch);
    buffer_deinit(&stream->interned);
    buffer_deinit(&stream->deflated);
    stream_names_deinit(&stream->names);
    stream_places_deinit(&stream->places);
    error_free(stream->error);
}

/* Returns whether all is well. */
static bool note(struct stream *stream, struct error *error)
{
    if (stream->error)
        error_free(error);
    else
        stream->error = error;
    return !stream->error;
}

static void add_text(struct stream *stream, struct buffer *out, uint32_t field, const char *text)
{
    AUTO_FREE char *copy = NULL;
    if (note(stream, printable_utf8(text, &copy)))
        protobuf_text(out, field, copy);
}

static void intern_name(struct stream *stream, uint32_t field, uint64_t iid, const char *name)
{
    size_t entry = protobuf_begin(&stream->interned, field);
    protobuf_number(&stream->interned, ENTRY_IID, iid);
    add_text(stream, &stream->interned, ENTRY_NAME, name);
    protobuf_end(&stream->interned, entry);
}

static void packet_open(struct stream *stream, uint32_t flags)
{
    stream->packet = protobuf_begin(&stream->batch, TRACE_PACKET);
    protobuf_number(&stream->batch, PACKET_SEQUENCE, 1);
    protobuf_number(&stream->batch, PACKET_SEQUENCE_FLAGS, flags);
}

static void packet_close(struct stream *stream)
{
    struct buffer *interned = &stream->interned;
    if (interned->size)
        protobuf_bytes(&stream->batch, PACKET_INTERNED_DATA, interned->bytes, interned->size);
    interned->size = 0;
    protobuf_end(&stream->batch, stream->packet);
}

/* The caller finds any error on the file. */
static struct error *write_batch(struct stream *stream)
{
    if (stream->batch.failed || stream->interned.failed)
        return error_no_memory();
    fwrite(stream->batch.bytes, 1, stream->batch.size, stream->file);
    stream->batch.size = 0;
    return TAKE(stream->error);
}

struct error *stream_flush(struct stream *stream)
{
    struct buffer *batch = &stream->batch;
    uLongf size = compressBound(batch->size);
    uint8_t *deflated = buffer_room(&stream->deflated, size);
    if (!deflated || compress2(deflated, &size, batch->bytes, batch->size, Z_BEST_SPEED) != Z_OK)
        return error_no_memory();
    batch->size = 0;
    size_t packet = protobuf_begin(batch, TRACE_PACKET);
    protobuf_bytes(batch, PACKET_COMPRESSED_PACKETS, deflated, size);
    protobuf_end(batch, packet);
    return write_batch(stream);
}

/* The first packet is not deflated, so that we know the file again. */
struct error *stream_start(struct stream *stream)
{
    static const char *const categories[CATEGORY_END] = {
        [CATEGORY_CREATOR] = (EXPORT_CREATOR), [CATEGORY_MPI] = "mpi",
        [CATEGORY_OPENMP] = "openmp",          [CATEGORY_MESSAGE] = "message",
        [CATEGORY_SAMPLE] = "sample",          [CATEGORY_TRACE] = "trace",
    };
    static const char *const arguments[ARGUMENT_END] = {
        [ARGUMENT_PEER] = "peer",
        [ARGUMENT_TAG] = "tag",
        [ARGUMENT_BYTES] = "bytes",
        [ARGUMENT_SENT] = "bytes_sent",
        [ARGUMENT_RECEIVED] = "bytes_received",
        [ARGUMENT_ROOT] = "root",
        [ARGUMENT_RANKS] = "ranks",
        [ARGUMENT_CALLS] = "calls",
        [ARGUMENT_TEAM] = "team",
        [ARGUMENT_CLIPPED] = "clipped",
        [ARGUMENT_SAMPLES] = "samples",
        [ARGUMENT_SAMPLED_US] = "sampled_us",
    };
    packet_open(stream, STATE_CLEARED);
    for (size_t iid = 1; iid < COUNT_OF(categories); iid++)
        intern_name(stream, INTERNED_CATEGORIES, iid, categories[iid]);
    for (size_t iid = 1; iid < COUNT_OF(arguments); iid++)
        intern_name(stream, INTERNED_ANNOTATION_NAMES, iid, arguments[iid]);
    packet_close(stream);

    /* Track 0 is the root. Without this, the ranks are sorted by their numbers of slices. */
    packet_open(stream, STATE_NEEDED);
    size_t root = protobuf_begin(&stream->batch, PACKET_TRACK_DESCRIPTOR);
    protobuf_number(&stream->batch, TRACK_UUID, 0);
    protobuf_number(&stream->batch, TRACK_PROCESS_ORDERING, ORDERING_EXPLICIT);
    protobuf_number(&stream->batch, TRACK_THREAD_ORDERING, ORDERING_EXPLICIT);
    protobuf_end(&stream->batch, root);
    packet_close(stream);
    return write_batch(stream);
}

static void track_open(struct stream *stream)
{
    packet_open(stream, STATE_NEEDED);
    stream->event = protobuf_begin(&stream->batch, PACKET_TRACK_DESCRIPTOR);
    protobuf_number(&stream->batch, TRACK_UUID, ++stream->tracks);
    protobuf_number(&stream->batch, TRACK_ORDER_RANK, stream->tracks);
}

static uint64_t track_close(struct stream *stream, size_t details)
{
    protobuf_end(&stream->batch, details);
    protobuf_end(&stream->batch, stream->event);
    packet_close(stream);
    return stream->tracks;
}

uint64_t stream_process(struct stream *stream, uint32_t pid, const char *name)
{
    track_open(stream);
    size_t details = protobuf_begin(&stream->batch, TRACK_PROCESS);
    protobuf_number(&stream->batch, PROCESS_PID, pid);
    add_text(stream, &stream->batch, PROCESS_NAME, name);
    return track_close(stream, details);
}

uint64_t stream_thread(struct stream *stream, uint32_t pid, uint32_t tid, const char *name)
{
    track_open(stream);
    size_t details = protobuf_begin(&stream->batch, TRACK_THREAD);
    protobuf_number(&stream->batch, THREAD_PID, pid);
    protobuf_number(&stream->batch, THREAD_TID, tid);
    add_text(stream, &stream->batch, THREAD_NAME, name);
    return track_close(stream, details);
}

uint64_t stream_byte_counter(struct stream *stream, uint64_t process, const char *name)
{
    track_open(stream);
    protobuf_number(&stream->batch, TRACK_PARENT, process);
    add_text(stream, &stream->batch, TRACK_NAME, name);
    size_t details = protobuf_begin(&stream->batch, TRACK_COUNTER);
    protobuf_number(&stream->batch, COUNTER_UNIT, UNIT_BYTES);
    return track_close(stream, details);
}

void stream_event_open(struct stream *stream, uint64_t track, uint64_t time, enum event_type type)
{
    stream->slices += type == EVENT_BEGIN || type == EVENT_INSTANT;
    packet_open(stream, STATE_NEEDED);
    protobuf_number(&stream->batch, PACKET_TIMESTAMP, time);
    stream->event = protobuf_begin(&stream->batch, PACKET_TRACK_EVENT);
    protobuf_number(&stream->batch, EVENT_TRACK, track);
    protobuf_number(&stream->batch, EVENT_TYPE, type);
}

void stream_event_name(struct stream *stream, enum category category, const char *name)
{
    struct stream_names_entry *entry;
    if (!note(stream, stream_names_insert(&stream->names, name, &entry)))
        return;
    const uint64_t iid = (uint64_t)(entry - stream->names.items) + 1;
    if (!entry->value)
        intern_name(stream, INTERNED_EVENT_NAMES, iid, name);
    entry->value = true;
    protobuf_number(&stream->batch, EVENT_CATEGORY_IID, category);
    protobuf_number(&stream->batch, EVENT_NAME_IID, iid);
}

void stream_event_place(struct stream *stream, struct place place)
{
    struct stream_places_entry *entry;
    if (!note(stream, stream_places_insert(&stream->places, place, &entry)))
        return;
    const uint64_t iid = (uint64_t)(entry - stream->places.items) + 1;
    protobuf_number(&stream->batch, EVENT_SOURCE_LOCATION_IID, iid);
    if (entry->value)
        return;
    entry->value = true;
    struct buffer *out = &stream->interned;
    size_t source = protobuf_begin(out, INTERNED_SOURCE_LOCATIONS);
    protobuf_number(out, ENTRY_IID, iid);
    add_text(stream, out, SOURCE_FUNCTION, code_function(stream->code, place.function)->label);
    if (place.file)
        add_text(stream, out, SOURCE_FILE, place.file);
    if (place.line)
        protobuf_number(out, SOURCE_LINE, place.line);
    protobuf_end(out, source);
}

void stream_event_argument(struct stream *stream, enum argument argument, int64_t value)
{
    size_t annotation = protobuf_begin(&stream->batch, EVENT_ANNOTATION);
    protobuf_number(&stream->batch, ANNOTATION_NAME_IID, argument);
    protobuf_number(&stream->batch, ANNOTATION_INTEGER, (uint64_t)value);
    protobuf_end(&stream->batch, annotation);
}

void stream_event_flow(struct stream *stream, uint64_t id, bool ends)
{
    protobuf_fixed64(&stream->batch, ends ? EVENT_TERMINATING_FLOW : EVENT_FLOW, id);
}

void stream_event_value(struct stream *stream, uint64_t value)
{
    protobuf_number(&stream->batch, EVENT_COUNTER_VALUE, value);
}

struct error *stream_event_close(struct stream *stream)
{
    protobuf_end(&stream->batch, stream->event);
    packet_close(stream);
    return stream->batch.size < BATCH_SIZE ? NULL : stream_flush(stream);
}
