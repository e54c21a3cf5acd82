#include "format/reader.h"

#include <zlib.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "format/decode.h"

#define NEWER "written by a newer rankprof; read it with that release or a later one"
#define ZLIB_BEST_RATIO 1032

struct slot {
    uint64_t sequence; /* 0 if unused or damaged */
    uint64_t offset, size;
};

static bool checksum_follows(struct cursor *in, const uint8_t *from)
{
    if (in->failed)
        return false;
    uLong actual = crc32_z(0, from, (size_t)(in->at - from));
    return cursor_u32(in) == actual && !in->failed;
}

static struct slot slot_parse(struct cursor *in)
{
    const uint8_t *start = in->at;
    struct slot slot;
    slot.sequence = cursor_u64(in);
    slot.offset = cursor_u64(in);
    slot.size = cursor_u64(in);
    return checksum_follows(in, start) ? slot : (struct slot){0};
}

struct error *chunk_inflate(const char *tag, struct cursor packed, size_t size, uint8_t **payload)
{
    if (size > LAYOUT_MAX_CHUNK_SIZE || size > packed.left * ZLIB_BEST_RATIO)
        return error_new("damaged: its %s chunk claims an impossible size", tag);
    if (!(*payload = malloc(size + 1)))
        return error_no_memory();
    uLongf got = size;
    if (uncompress(*payload, &got, packed.at, packed.left) != Z_OK || got != size)
        return error_new("damaged: its %s chunk does not inflate", tag);
    return NULL;
}

static struct error *chunk_unpack(enum chunk chunk, struct cursor packed, size_t size,
                                  struct rank *rank)
{
    AUTO_FREE uint8_t *payload = NULL;
    TRY(chunk_inflate(chunk_tag(chunk), packed, size, &payload));
    struct cursor in = cursor_over(payload, size);
    TRY(chunk_decode(chunk, &in, rank));
    return in.failed ? error_new("damaged: its %s chunk makes no sense", chunk_tag(chunk)) : NULL;
}

static enum chunk chunk_named(const uint8_t *tag)
{
    enum chunk chunk = 0;
    while (chunk < CHUNK_COUNT && memcmp(tag, chunk_tag(chunk), 4) != 0)
        chunk++;
    return chunk;
}

static bool chunk_is_wanted(enum chunk chunk, enum rank_extent extent)
{
    switch (chunk) {
    case CHUNK_INFO:
    case CHUNK_PAUSES:
        return true;
    case CHUNK_MEETINGS:
        return extent >= RANK_READ_TOTALS;
    case CHUNK_TIMELINE:
    case CHUNK_MEMORY:
        return extent >= RANK_READ_ALL;
    default:
        return extent >= RANK_READ_COSTS;
    }
}

/* `*whole` tells a snapshot that is torn from one that is intact but too new. */
static struct error *snapshot_parse(struct cursor file, struct slot slot, enum rank_extent extent,
                                    struct rank *rank, bool *whole)
{
    *whole = false;
    cursor_take(&file, slot.offset);
    struct cursor in = cursor_take(&file, slot.size);
    if (in.failed)
        return error_new("cut short (a full disk, or an unfinished copy?)");

    TRY(rank_init(rank));
    enum chunk expected = 0;
    while (in.left) {
        const uint8_t *tag = cursor_take(&in, 4).at;
        uint32_t flags = cursor_u32(&in);
        uint32_t size = cursor_u32(&in);
        struct cursor packed = cursor_take(&in, cursor_u32(&in));
        if (!checksum_follows(&in, tag))
            return error_new("damaged: a checksum is wrong");

        enum chunk chunk = chunk_named(tag);
        if (chunk == CHUNK_COUNT) {
            if (!(flags & LAYOUT_ESSENTIAL))
                continue;
            *whole = true;
            return error_new(NEWER);
        }
        if (expected < CHUNK_FIRST_OPTIONAL ? chunk != expected : chunk < expected)
            return error_new("damaged: its %s chunk is out of place", chunk_tag(chunk));
        expected = chunk + 1;
        if (chunk_is_wanted(chunk, extent))
            TRY(chunk_unpack(chunk, packed, size, rank));
    }
    if (expected < CHUNK_FIRST_OPTIONAL)
        return error_new("damaged: its %s chunk is missing", chunk_tag(expected));
    return NULL;
}

struct error *rank_parse(const void *bytes, size_t size, enum rank_extent extent, struct rank *rank)
{
    const struct cursor file = cursor_over(bytes, size);
    struct cursor in = file;

    if (!size)
        return error_new("empty (a full disk, or a rank that is just starting?)");
    if (memcmp(bytes, LAYOUT_MAGIC, MIN(size, LAYOUT_MAGIC_SIZE)) != 0)
        return error_new("not a rankprof rank file");
    cursor_take(&in, LAYOUT_MAGIC_SIZE);
    uint32_t version = cursor_u32(&in);
    if (version > LAYOUT_VERSION)
        return error_new("format version %u, " NEWER, version);
    struct slot first = slot_parse(&in);
    struct slot second = slot_parse(&in);
    if (in.failed)
        return error_new("cut short (a full disk, or an unfinished copy?)");
    struct slot newer = first.sequence > second.sequence ? first : second;
    struct slot older = first.sequence > second.sequence ? second : first;
    if (!version || !newer.sequence)
        return error_new("damaged: its header points to no data");

    bool whole;
    AUTO_ERROR struct error *error = snapshot_parse(file, newer, extent, rank, &whole);
    if (!error)
        return NULL;
    rank_deinit(rank);
    if (!whole && older.sequence) {
        AUTO_ERROR struct error *again = snapshot_parse(file, older, extent, rank, &whole);
        if (!again)
            return NULL;
        rank_deinit(rank);
    }
    return TAKE(error);
}

struct error *rank_read(const char *path, enum rank_extent extent, struct rank *rank)
{
    AUTO_ERROR struct error *error = NULL;
    /* The final save moves the data and trims the file, which can tear one reading. */
    for (int attempt = 0; attempt < 2; attempt++) {
        AUTO(buffer) struct buffer file = {0};
        TRY(buffer_add_file(&file, path, LAYOUT_MAX_FILE_SIZE));
        error_free(error);
        if (!(error = rank_parse(file.bytes, file.size, extent, rank)))
            return NULL;
    }
    return error_wrap(TAKE(error), "%s", path);
}
