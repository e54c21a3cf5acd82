#include "format/writer.h"

#include <errno.h>
#include <zlib.h>

#include "base/numbers.h"
#include "base/scope.h"
#include "format/encode.h"

/* The recorder can give up its core only between system calls. */
#define LONGEST_WRITE (16 * KIB)

static void add_checksum(struct buffer *out, size_t from)
{
    if (!out->failed)
        buffer_add_unsigned(out, crc32_z(0, out->bytes + from, out->size - from), 4);
}

static void deflater_deinit(z_stream *deflater)
{
    deflateEnd(deflater);
}

static struct error *add_chunk(struct buffer *out, enum chunk chunk, const struct buffer *payload,
                               z_stream *deflater)
{
    if (payload->size > LAYOUT_MAX_CHUNK_SIZE)
        return error_new("the profile is larger than the format's limit");
    deflateReset(deflater);
    uLong bound = deflateBound(deflater, payload->size);
    uint8_t *room = buffer_room(out, LAYOUT_CHUNK_HEADER_SIZE + bound);
    if (!room || payload->failed)
        return error_no_memory();
    deflater->next_in = payload->bytes;
    deflater->avail_in = (uInt)payload->size;
    deflater->next_out = room + LAYOUT_CHUNK_HEADER_SIZE;
    deflater->avail_out = (uInt)bound;
    if (deflate(deflater, Z_FINISH) != Z_STREAM_END)
        return error_new("cannot compress the profile");

    size_t start = out->size;
    buffer_add(out, chunk_tag(chunk), 4);
    buffer_add_unsigned(out, chunk_is_essential(chunk) ? LAYOUT_ESSENTIAL : 0, 4);
    buffer_add_unsigned(out, payload->size, 4);
    buffer_add_unsigned(out, deflater->total_out, 4);
    out->size += deflater->total_out;
    add_checksum(out, start);
    return out->failed ? error_no_memory() : NULL;
}

static struct error *snapshot_build(const struct rank *rank, int level, struct buffer *out)
{
    /* Clearing zlib's usual tables would be most of a checkpoint's cost. Small ones also end blocks
     * early, which suits columns. */
    AUTO(deflater) z_stream deflater = {0};
    if (deflateInit2(&deflater, level, Z_DEFLATED, level ? 13 : 9, level ? 5 : 1,
                     Z_DEFAULT_STRATEGY))
        return error_no_memory();
    AUTO(buffer) struct buffer payload = {0};
    for (enum chunk chunk = 0; chunk < CHUNK_COUNT; chunk++) {
        payload.size = 0;
        chunk_encode(chunk, rank, &payload);
        if (chunk < CHUNK_FIRST_OPTIONAL || payload.size || payload.failed)
            TRY(add_chunk(out, chunk, &payload, &deflater));
    }
    return NULL;
}

static struct error *write_at(int fd, const struct buffer *data, uint64_t offset)
{
    if (data->failed)
        return error_no_memory();
    for (size_t done = 0; done < data->size;) {
        ssize_t wrote = pwrite(fd, data->bytes + done, MIN(data->size - done, LONGEST_WRITE),
                               (off_t)(offset + done));
        /* The recorder's own timer can interrupt a network file system. */
        if (wrote < 0 && errno != EINTR)
            return error_from_errno("cannot write the profile");
        done += (size_t)MAX(wrote, 0);
    }
    return NULL;
}

static struct error *write_slot(int fd, uint64_t slot, uint64_t sequence, uint64_t offset,
                                uint64_t size)
{
    AUTO(buffer) struct buffer bytes = {0};
    buffer_add_unsigned(&bytes, sequence, 8);
    buffer_add_unsigned(&bytes, offset, 8);
    buffer_add_unsigned(&bytes, size, 8);
    add_checksum(&bytes, 0);
    return write_at(fd, &bytes, LAYOUT_SLOTS_AT + slot * LAYOUT_SLOT_SIZE);
}

static bool fits_in_front(const struct rank_writer *writer, size_t size)
{
    return !writer->sequence || LAYOUT_HEADER_SIZE + size <= writer->offset;
}

/* Never touches the last whole snapshot or its slot. */
static struct error *snapshot_place(struct rank_writer *writer, const struct buffer *snapshot)
{
    if (!writer->sequence) {
        AUTO(buffer) struct buffer header = {0};
        buffer_add(&header, LAYOUT_MAGIC, LAYOUT_MAGIC_SIZE);
        buffer_add_unsigned(&header, LAYOUT_VERSION, 4);
        TRY(write_at(writer->fd, &header, 0));
    }
    /* One that goes behind leaves room for its own size in front. */
    uint64_t offset = fits_in_front(writer, snapshot->size)
                          ? LAYOUT_HEADER_SIZE
                          : MAX(writer->offset + writer->size, LAYOUT_HEADER_SIZE + snapshot->size);
    uint64_t sequence = writer->sequence + 1;
    TRY(write_at(writer->fd, snapshot, offset));
    TRY(write_slot(writer->fd, sequence % 2, sequence, offset, snapshot->size));
    *writer = (struct rank_writer){writer->fd, sequence, offset, snapshot->size};
    return NULL;
}

struct error *rank_writer_save(struct rank_writer *writer, const struct rank *rank)
{
    AUTO(buffer) struct buffer snapshot = {0};
    TRY(snapshot_build(rank, Z_NO_COMPRESSION, &snapshot));
    return snapshot_place(writer, &snapshot);
}

struct error *rank_writer_finish(struct rank_writer *writer, const struct rank *rank)
{
    AUTO(buffer) struct buffer snapshot = {0};
    TRY(snapshot_build(rank, Z_BEST_SPEED, &snapshot));
    if (!fits_in_front(writer, snapshot.size))
        TRY(snapshot_place(writer, &snapshot));
    TRY(snapshot_place(writer, &snapshot));
    TRY(write_slot(writer->fd, (writer->sequence + 1) % 2, 0, 0, 0));
    if (ftruncate(writer->fd, (off_t)(writer->offset + writer->size)))
        return error_from_errno("cannot trim the profile");
    return NULL;
}
