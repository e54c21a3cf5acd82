/* Each bucket is a list with the newest first, which is also the one most likely to be in use. */
#include "probe/io/tables.h"

#include <string.h>

#include "probe/hash.h"

struct io_memory *_Atomic io_memory;

/* A program that writes over its memory must not make us loop. */
#define LONGEST_LIST 4096

/* Returns UINT32_MAX if there is no room. */
static uint32_t claim(_Atomic uint32_t *used, uint32_t amount, uint32_t limit)
{
    const uint32_t at = *used > limit - amount ? limit : atomic_fetch_add(used, amount);
    return at > limit - amount ? UINT32_MAX : at;
}

static uint32_t hash_of(const char *path, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (unsigned char)path[i]) * HASH_FACTOR;
    return (uint32_t)(hash_add(hash, length) >> 32);
}

/* The index plus 1, or 0. */
static uint32_t find_file(uint32_t link, const char *path, uint32_t length, uint32_t hash)
{
    const struct io_memory *memory = io_memory;
    for (int steps = 0; link - 1 < IO_MAX_FILES && steps < LONGEST_LIST; steps++) {
        const struct io_shared_file *file = &memory->files[link - 1];
        const uint32_t at = file->name_at;
        if (file->hash == hash && file->length == length && at <= IO_NAME_ROOM - length &&
            !memcmp(memory->names + at, path, length))
            return link;
        link = file->next;
    }
    return 0;
}

static uint32_t add_file(_Atomic uint32_t *bucket, uint32_t first, const char *path,
                         uint32_t length, uint32_t hash)
{
    struct io_memory *memory = io_memory;
    const uint32_t at = claim(&memory->name_bytes, length, IO_NAME_ROOM);
    const uint32_t index = at == UINT32_MAX ? at : claim(&memory->file_count, 1, IO_MAX_FILES);
    if (index == UINT32_MAX)
        return 0;
    struct io_shared_file *file = &memory->files[index];
    memcpy(memory->names + at, path, length);
    file->hash = hash;
    file->name_at = at;
    file->length = length;
    for (;;) {
        file->next = first;
        if (atomic_compare_exchange_strong(bucket, &first, index + 1))
            return index + 1;
        const uint32_t rival = find_file(first, path, length, hash);
        if (rival)
            return rival;
    }
}

unsigned tables_file(const char *path, size_t length, uint64_t size)
{
    struct io_memory *memory = io_memory;
    const uint32_t hash = hash_of(path, length);
    _Atomic uint32_t *bucket = &memory->file_buckets[hash_bits(hash, IO_BUCKET_BITS)];
    const uint32_t first = *bucket;
    uint32_t link = find_file(first, path, (uint32_t)length, hash);
    if (!link && !(link = add_file(bucket, first, path, (uint32_t)length, hash)))
        return IO_FILE_OTHER;
    raise_to(&memory->files[link - 1].size, size);
    return IO_FILE_FIRST_NAMED + link - 1;
}

/* A key has its thread in it, so only a signal handler can add it twice, which does no harm. */
static struct io_row *find_or_add_row(struct io_key key, uint32_t limit)
{
    struct io_memory *memory = io_memory;
    uint64_t words[2];
    _Static_assert(sizeof words == sizeof key, "a key has no padding");
    memcpy(words, &key, sizeof key);
    _Atomic uint32_t *bucket =
        &memory->row_buckets[hash_bits(hash_add(words[0], words[1]), IO_BUCKET_BITS)];
    uint32_t first = *bucket, link = first;
    struct io_row *rows = memory->rows + IO_SPARE_ROWS;
    for (int steps = 0; link - 1 < IO_MAX_ROWS && steps < LONGEST_LIST; steps++) {
        if (!memcmp(&rows[link - 1].key, &key, sizeof key))
            return &rows[link - 1];
        link = rows[link - 1].next;
    }
    const uint32_t index = claim(&memory->row_count, 1, limit);
    if (index == UINT32_MAX)
        return NULL;
    rows[index].key = key;
    rows[index].is_ready = true;
    do
        rows[index].next = first;
    while (!atomic_compare_exchange_weak(bucket, &first, index + 1));
    return &rows[index];
}

struct io_row *tables_row(struct io_key key)
{
    const bool is_named = key.file >= IO_FILE_FIRST_NAMED;
    struct io_row *row = find_or_add_row(key, is_named ? IO_ROWS_WITH_FILES : IO_MAX_ROWS);
    if (LIKELY(row))
        return row;
    io_memory->news |= IO_NEWS_CROWDED;
    const unsigned owner = key.file == IO_FILE_MPI;
    key.file = owner ? IO_FILE_MPI : IO_FILE_OTHER;
    if ((row = find_or_add_row(key, IO_MAX_ROWS)))
        return row;
    row =
        &io_memory->rows[(owner * IO_LAYER_COUNT + key.layer) * IO_OPERATION_COUNT + key.operation];
    row->key = (struct io_key){.file = key.file, .operation = key.operation, .layer = key.layer};
    row->is_ready = true;
    return row;
}
