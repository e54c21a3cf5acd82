#include "format/io_chunk.h"

#define NUMBER_COLUMNS(X)                                                                          \
    X(calls)                                                                                       \
    X(failed)                                                                                      \
    X(under_way)                                                                                   \
    X(ns)                                                                                          \
    X(max_ns)                                                                                      \
    X(bytes)                                                                                       \
    X(min_bytes)                                                                                   \
    X(max_bytes)                                                                                   \
    X(small_calls)                                                                                 \
    X(small_ns)                                                                                    \
    X(offsets)
#define FIELDS 19
/* Keeps a small file from unfolding into a large amount of text. */
#define MOST_SHARED 255

#define PUT_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        buffer_add_varint(out, row->field);
#define GET_COLUMN(field)                                                                          \
    vector_for_each (row, list)                                                                    \
        row->field = cursor_varint(in);

static void encode_files(const struct rank_io_files *files, struct buffer *out)
{
    const char *previous = "";
    buffer_add_varint(out, files->count);
    vector_for_each (file, files) {
        size_t shared = 0;
        while (shared < MOST_SHARED && previous[shared] && previous[shared] == file->path[shared])
            shared++;
        buffer_add_varint(out, shared);
        buffer_add_string(out, file->path + shared);
        buffer_add_varint(out, file->size);
        previous = file->path;
    }
}

static struct error *decode_files(struct cursor *in, struct rank_io_files *files)
{
    const char *previous = "";
    TRY(rank_io_files_resize(files, get_count(in, 3)));
    vector_for_each (file, files) {
        const size_t shared = get_index(in, strnlen(previous, MOST_SHARED) + 1);
        const char *rest = cursor_string(in);
        const size_t size = strlen(rest) + 1;
        if (!(file->path = malloc(shared + size)))
            return error_no_memory();
        memcpy(mempcpy(file->path, previous, shared), rest, size);
        file->size = cursor_varint(in);
        previous = file->path;
    }
    return NULL;
}

/* With its bytes reversed, so that a round number is short. */
static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return __builtin_bswap64(bits);
}

static double get_squares(struct cursor *in)
{
    const uint64_t bits = __builtin_bswap64(cursor_varint(in));
    double number;
    memcpy(&number, &bits, sizeof number);
    if (number >= 0 && number <= RANK_IO_MOST_SQUARES)
        return number;
    cursor_fail(in);
    return 0;
}

void encode_io(const struct rank *rank, struct buffer *out)
{
    const struct rank_io *io = &rank->io;
    const struct rank_io_list *list = &io->calls;
    if (io->probe == RANK_IO_ABSENT)
        return;
    buffer_add_varint(out, io->probe);
    buffer_add_varint(out, io->gaps);
    buffer_add_string(out, io->detail ? io->detail : "");
    encode_files(&io->files, out);
    buffer_add_varint(out, list->count);
    uint64_t file = 0, first_ms = 0;
    PUT_COLUMN(thread)
    vector_for_each (row, list)
        put_step(out, &file, row->file);
    PUT_COLUMN(node)
    PUT_COLUMN(operation)
    PUT_COLUMN(layer)
    NUMBER_COLUMNS(PUT_COLUMN)
    vector_for_each (row, list)
        put_step(out, &first_ms, row->first_ms);
    vector_for_each (row, list)
        put_step(out, &(uint64_t){row->first_ms}, row->last_ms);
    vector_for_each (row, list)
        buffer_add_varint(out, bits_of(row->squares));
}

static uint16_t get_kind(struct cursor *in, uint16_t count, uint16_t otherwise)
{
    const uint64_t kind = cursor_varint(in);
    return kind < count ? (uint16_t)kind : otherwise;
}

struct error *decode_io(struct cursor *in, struct rank *rank)
{
    struct rank_io *io = &rank->io;
    struct rank_io_list *list = &io->calls;
    io->probe = get_kind(in, RANK_IO_PROBE_COUNT, RANK_IO_ABSENT);
    io->gaps = cursor_varint(in);
    TRY(get_string(in, &io->detail));
    TRY(decode_files(in, &io->files));
    TRY(rank_io_list_resize(list, get_count(in, FIELDS)));
    uint64_t file = 0, first_ms = 0;
    vector_for_each (row, list)
        row->thread = get_index(in, rank->threads.count);
    vector_for_each (row, list)
        row->file = checked_index(in, get_step(in, &file), IO_FILE_FIRST_NAMED + io->files.count);
    vector_for_each (row, list)
        row->node = get_index(in, rank->nodes.count);
    vector_for_each (row, list)
        row->operation = get_kind(in, IO_OPERATION_COUNT, IO_OTHER);
    vector_for_each (row, list)
        row->layer = get_kind(in, IO_LAYER_COUNT, IO_BENEATH);
    NUMBER_COLUMNS(GET_COLUMN)
    vector_for_each (row, list)
        row->first_ms = get_step(in, &first_ms);
    vector_for_each (row, list)
        row->last_ms = get_step(in, &(uint64_t){row->first_ms});
    vector_for_each (row, list)
        row->squares = get_squares(in);
    return NULL;
}
