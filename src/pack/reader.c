#include "pack/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/scope.h"
#include "format/reader.h"
#include "pack/layout.h"

#define NEWER "packed by a newer rankprof; read it with that release or a later one"
#define CUT "cut short (a full disk, or an unfinished copy?)"

struct header {
    uint64_t stamp, chunks_at, size;
};

/* O_NONBLOCK, since opening a FIFO would wait for a writer. */
static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static struct error *read_at(int fd, uint64_t offset, size_t size, struct buffer *bytes)
{
    bytes->size = 0;
    if (!buffer_room(bytes, size + 1))
        return error_no_memory();
    bytes->bytes[size] = 0;
    while (bytes->size < size) {
        ssize_t got = pread(fd, bytes->bytes + bytes->size, size - bytes->size,
                            (off_t)(offset + bytes->size));
        if (got <= 0)
            return got ? error_from_errno("cannot be read") : error_new(CUT);
        bytes->size += (size_t)got;
    }
    return NULL;
}

/* Whether the last four bytes are the checksum of the others. */
static bool ends_in_checksum(const struct buffer *bytes)
{
    struct cursor end = cursor_over(bytes->bytes + bytes->size - 4, 4);
    return cursor_u32(&end) == crc32_z(0, bytes->bytes, bytes->size - 4);
}

static bool has_magic(int fd)
{
    char magic[PACK_MAGIC_SIZE];
    return fd >= 0 && pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           !memcmp(magic, PACK_MAGIC, sizeof magic);
}

static struct error *read_header(int fd, struct header *header)
{
    AUTO(buffer) struct buffer bytes = {0};
    if (!has_magic(fd))
        return error_new("not a packed profile");
    TRY(read_at(fd, 0, PACK_HEADER_SIZE, &bytes));
    if (!ends_in_checksum(&bytes))
        return error_new("damaged: its header's checksum is wrong");
    struct cursor in = cursor_over(bytes.bytes, bytes.size);
    cursor_take(&in, PACK_MAGIC_SIZE);
    uint32_t version = cursor_u32(&in);
    if (version > PACK_VERSION)
        return error_new("format version %u, " NEWER, version);
    header->stamp = cursor_u64(&in);
    header->chunks_at = cursor_u64(&in);
    header->size = cursor_u64(&in);
    if (!version || header->chunks_at < PACK_HEADER_SIZE || header->chunks_at > header->size)
        return error_new("damaged: its header makes no sense");
    return NULL;
}

bool pack_is_at(const char *path)
{
    struct stat status;
    AUTO_CLOSE int fd = !stat(path, &status) && S_ISREG(status.st_mode) ? open_file(path) : -1;
    return has_magic(fd);
}

uint64_t pack_stamp_at(const char *path)
{
    AUTO_CLOSE int fd = open_file(path);
    struct header header = {0};
    AUTO_ERROR struct error *error = read_header(fd, &header);
    return error ? 0 : header.stamp;
}

/* zlib's own checksum covers the content. */
static struct error *read_chunk(struct pack *pack, const struct pack_chunk *chunk, uint64_t offset,
                                size_t stored, size_t size)
{
    if (size > PACK_MAX_CHUNK_SIZE || stored > compressBound(size))
        return error_new("damaged: its %s chunk claims an impossible size", chunk->tag);
    AUTO(buffer) struct buffer bytes = {0};
    TRY(read_at(pack->fd, offset, stored, &bytes));
    AUTO_FREE uint8_t *payload = NULL;
    TRY(chunk_inflate(chunk->tag, cursor_over(bytes.bytes, stored), size, &payload));
    struct cursor in = cursor_over(payload, size);
    TRY(chunk->decode(&in, &pack->tables));
    return in.failed ? error_new("damaged: its %s chunk makes no sense", chunk->tag) : NULL;
}

static size_t chunk_named(const uint8_t *tag)
{
    size_t index = 0;
    while (index < PACK_CHUNK_COUNT && memcmp(tag, pack_chunks[index].tag, 4) != 0)
        index++;
    return index;
}

static struct error *read_chunks(struct pack *pack, struct header header)
{
    AUTO(buffer) struct buffer bytes = {0};
    size_t expected = 0;
    for (uint64_t at = header.chunks_at, count = 0; at < header.size; count++) {
        if (count == PACK_MAX_CHUNKS || header.size - at < PACK_CHUNK_HEADER_SIZE)
            return error_new("damaged: its chunks do not end with the file");
        TRY(read_at(pack->fd, at, PACK_CHUNK_HEADER_SIZE, &bytes));
        if (!ends_in_checksum(&bytes))
            return error_new("damaged: a chunk's checksum is wrong");
        struct cursor in = cursor_over(bytes.bytes + 4, bytes.size - 4);
        uint32_t flags = cursor_u32(&in);
        uint32_t size = cursor_u32(&in);
        uint32_t stored = cursor_u32(&in);
        at += PACK_CHUNK_HEADER_SIZE;
        if (stored > header.size - at)
            return error_new("damaged: its chunks do not end with the file");

        size_t index = chunk_named(bytes.bytes);
        if (index == PACK_CHUNK_COUNT && (flags & PACK_ESSENTIAL))
            return error_new(NEWER);
        if (index < PACK_CHUNK_COUNT) {
            if (index != expected++)
                return error_new("damaged: its %s chunk is out of place", pack_chunks[index].tag);
            TRY(read_chunk(pack, &pack_chunks[index], at, stored, size));
        }
        at += stored;
    }
    if (expected < PACK_ESSENTIAL_CHUNK_COUNT)
        return error_new("damaged: its %s chunk is missing", pack_chunks[expected].tag);
    return NULL;
}

static struct error *read_tables(struct pack *pack)
{
    struct stat status;
    struct header header = {0};
    if (fstat(pack->fd, &status))
        return error_from_errno("cannot be read");
    TRY(read_header(pack->fd, &header));
    uint64_t size = (uint64_t)status.st_size;
    if (size != header.size)
        return error_new("%s: it has %" PRIu64 " bytes, not %" PRIu64,
                         size < header.size ? CUT : "damaged", size, header.size);
    TRY(read_chunks(pack, header));
    vector_for_each (rank, &pack->tables.ranks)
        if (rank->offset + rank->size > header.chunks_at)
            return error_new("damaged: its index of ranks points past their bytes");
    vector_for_each (trace, &pack->tables.traces)
        if (trace->offset &&
            (trace->offset > header.chunks_at || trace->size > header.chunks_at - trace->offset))
            return error_new("damaged: its index of traces points past their bytes");
    return NULL;
}

struct error *pack_open(const char *path, struct pack **pack)
{
    AUTO(pack) struct pack *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    if ((made->fd = open_file(path)) < 0)
        return error_from_errno("cannot open %s", path);
    TRY(text_set(&made->path, "%s", path));
    struct error *error = read_tables(made);
    if (error)
        return error_wrap(error, "%s", path);
    *pack = TAKE(made);
    return NULL;
}

void pack_close(struct pack *pack)
{
    if (!pack)
        return;
    pack_tables_deinit(&pack->tables);
    scope_close(&pack->fd);
    free(pack->path);
    free(pack);
}

/* A rank file has checksums of its own, but would answer damage with an older snapshot. */
struct error *pack_read_rank(const struct pack *pack, const struct pack_rank *rank,
                             struct buffer *bytes)
{
    struct error *error = read_at(pack->fd, rank->offset, rank->size, bytes);
    if (!error && crc32_z(0, bytes->bytes, bytes->size) != rank->checksum)
        error = error_new("damaged since it was packed: the checksum of rank %u is wrong",
                          rank->number);
    return error ? error_wrap(error, "%s", pack->path) : NULL;
}
