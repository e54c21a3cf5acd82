#include "pack/writer.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/scope.h"
#include "pack/destination.h"
#include "pack/layout.h"
#include "pack/reader.h"

static const struct destination destination = {
    .noun = "a packed profile",
    .usage = "--pack takes the file to write, and then the profile",
    .recognises = pack_is_at,
};

struct error *pack_writer_check(const char *path)
{
    return destination_check(&destination, path);
}

struct error *pack_writer_init(struct pack_writer *writer, const char *path)
{
    *writer = (struct pack_writer){.size = PACK_HEADER_SIZE};
    TRY(pack_writer_check(path));
    return draft_init(&writer->draft, path, false);
}

void pack_writer_deinit(struct pack_writer *writer)
{
    draft_deinit(&writer->draft);
    pack_tables_deinit(&writer->tables);
    *writer = (struct pack_writer){0};
}

static struct error *write_at(const struct pack_writer *writer, uint64_t offset,
                              const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(writer->draft.fd, bytes + done, size - done, (off_t)(offset + done));
        if (wrote < 0)
            return error_cannot_write(writer->draft.path);
        done += (size_t)wrote;
    }
    return NULL;
}

struct error *pack_writer_append(struct pack_writer *writer, const void *bytes, size_t size)
{
    writer->size += size;
    return write_at(writer, writer->size - size, bytes, size);
}

struct error *pack_writer_add_rank(struct pack_writer *writer, struct pack_rank rank,
                                   const void *bytes)
{
    rank.offset = writer->size;
    TRY(pack_ranks_push(&writer->tables.ranks, rank));
    return pack_writer_append(writer, bytes, rank.size);
}

static struct error *end_with_checksum(struct buffer *header)
{
    buffer_add_unsigned(header, crc32_z(0, header->bytes, header->size), 4);
    return header->failed ? error_no_memory() : NULL;
}

static struct error *add_chunk(struct pack_writer *writer, const struct pack_chunk *chunk)
{
    AUTO(buffer) struct buffer payload = {0};
    TRY(chunk->encode(&writer->tables, &payload));
    if (payload.size > PACK_MAX_CHUNK_SIZE)
        return error_new("cannot write %s: its %s chunk would exceed the limit of %" PRIu64 " MiB",
                         writer->draft.path, chunk->tag, PACK_MAX_CHUNK_SIZE / MIB);
    uLongf size = compressBound(payload.size);
    AUTO_FREE uint8_t *stored = malloc(size);
    if (payload.failed || !stored || compress(stored, &size, payload.bytes, payload.size) != Z_OK)
        return error_no_memory();

    AUTO(buffer) struct buffer header = {0};
    buffer_add(&header, chunk->tag, 4);
    bool essential = chunk < pack_chunks + PACK_ESSENTIAL_CHUNK_COUNT;
    buffer_add_unsigned(&header, essential ? PACK_ESSENTIAL : 0, 4);
    buffer_add_unsigned(&header, payload.size, 4);
    buffer_add_unsigned(&header, size, 4);
    TRY(end_with_checksum(&header));
    TRY(pack_writer_append(writer, header.bytes, header.size));
    return pack_writer_append(writer, stored, size);
}

struct error *pack_writer_finish(struct pack_writer *writer, uint64_t stamp)
{
    uint64_t chunks_at = writer->size;
    for (size_t i = 0; i < PACK_CHUNK_COUNT; i++)
        TRY(add_chunk(writer, &pack_chunks[i]));

    AUTO(buffer) struct buffer header = {0};
    buffer_add(&header, PACK_MAGIC, PACK_MAGIC_SIZE);
    buffer_add_unsigned(&header, PACK_VERSION, 4);
    buffer_add_unsigned(&header, stamp, 8);
    buffer_add_unsigned(&header, chunks_at, 8);
    buffer_add_unsigned(&header, writer->size, 8);
    TRY(end_with_checksum(&header));
    TRY(write_at(writer, 0, header.bytes, header.size));
    return destination_publish(&destination, &writer->draft);
}
