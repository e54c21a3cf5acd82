#include "forge.h"

#include <zlib.h>

#include "base/scope.h"
#include "format/encode.h"

static void add_checksum(struct buffer *out, size_t from)
{
    buffer_add_unsigned(out, crc32_z(0, out->bytes + from, out->size - from), 4);
}

void forge_chunk(struct buffer *snapshot, const void *tag, uint32_t flags, const void *payload,
                 size_t size)
{
    uLongf packed_size = compressBound(size);
    AUTO_FREE uint8_t *packed = malloc(packed_size);
    if (!packed || compress2(packed, &packed_size, payload, size, Z_NO_COMPRESSION) != Z_OK)
        abort();
    size_t start = snapshot->size;
    buffer_add(snapshot, tag, 4);
    buffer_add_unsigned(snapshot, flags, 4);
    buffer_add_unsigned(snapshot, size, 4);
    buffer_add_unsigned(snapshot, packed_size, 4);
    buffer_add(snapshot, packed, packed_size);
    add_checksum(snapshot, start);
}

void forge_known_chunk(struct buffer *snapshot, enum chunk chunk, const struct rank *rank)
{
    AUTO(buffer) struct buffer payload = {0};
    chunk_encode(chunk, rank, &payload);
    if (chunk < CHUNK_FIRST_OPTIONAL || payload.size)
        forge_chunk(snapshot, chunk_tag(chunk), chunk < CHUNK_FIRST_OPTIONAL ? LAYOUT_ESSENTIAL : 0,
                    payload.bytes, payload.size);
}

static void add_slot(struct buffer *file, uint64_t sequence, uint64_t offset, uint64_t size)
{
    size_t start = file->size;
    buffer_add_unsigned(file, sequence, 8);
    buffer_add_unsigned(file, offset, 8);
    buffer_add_unsigned(file, size, 8);
    add_checksum(file, start);
}

struct buffer forge_file(uint32_t version, const struct buffer *newer, const struct buffer *older)
{
    struct buffer file = {0};
    buffer_add(&file, "RANKPROF", 8);
    buffer_add_unsigned(&file, version, 4);
    add_slot(&file, 2, LAYOUT_HEADER_SIZE, newer->size);
    add_slot(&file, older ? 1 : 0, LAYOUT_HEADER_SIZE + newer->size, older ? older->size : 0);
    buffer_add(&file, newer->bytes, newer->size);
    if (older)
        buffer_add(&file, older->bytes, older->size);
    return file;
}
