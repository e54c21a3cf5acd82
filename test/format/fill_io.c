/* Made-up content for the FILE chunk, and what is asked of it when it is read. */
#include "fill.h"

static void fill_files(uint64_t *seed, uint64_t scale, struct rank_io_files *files)
{
    need(rank_io_files_resize(files, random_below(seed, scale + 1)));
    const char *previous = "";
    vector_for_each (file, files) {
        /* Neighbours often start alike, now and then for longer than the format makes use of. */
        char *end = any_text(seed);
        const int shared = (int)random_below(seed, 400), width = random_below(seed, 4) ? 0 : 300;
        need(text_set(&file->path, "%.*s%*s", shared, previous, width, end));
        free(end);
        file->size = any_number(seed);
        previous = file->path;
    }
}

void fill_io(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_io *io = &rank->io;
    if (!(io->probe = any_index(seed, RANK_IO_PROBE_COUNT)))
        return;
    io->gaps = any_number(seed);
    io->detail = any_text(seed);
    fill_files(seed, scale, &io->files);
    need(rank_io_list_resize(&io->calls, rank->threads.count ? random_below(seed, scale + 1) : 0));
    vector_for_each (row, &io->calls) {
        row->thread = any_index(seed, rank->threads.count);
        row->file = any_index(seed, IO_FILE_FIRST_NAMED + io->files.count);
        row->node = any_index(seed, rank->nodes.count);
        row->operation = (uint16_t)any_index(seed, IO_OPERATION_COUNT);
        row->layer = (uint16_t)any_index(seed, IO_LAYER_COUNT);
        uint64_t *numbers[] = {&row->calls,     &row->failed,    &row->under_way,   &row->ns,
                               &row->max_ns,    &row->first_ms,  &row->last_ms,     &row->bytes,
                               &row->min_bytes, &row->max_bytes, &row->small_calls, &row->small_ns,
                               &row->offsets};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = any_number(seed);
        row->squares = (double)any_number(seed) * (double)row->bytes;
    }
}

bool io_equal(const struct rank *left, const struct rank *right)
{
    const struct rank_io *a = &left->io, *b = &right->io;
    bool equal = a->probe == b->probe && a->gaps == b->gaps &&
                 (!a->probe || !strcmp(a->detail, b->detail)) && a->files.count == b->files.count &&
                 a->calls.count == b->calls.count;
    for (size_t i = 0; equal && i < a->files.count; i++)
        equal = !strcmp(a->files.items[i].path, b->files.items[i].path) &&
                a->files.items[i].size == b->files.items[i].size;
    for (size_t i = 0; equal && i < a->calls.count; i++)
        equal = !memcmp(&a->calls.items[i], &b->calls.items[i],
                        offsetof(struct rank_io_calls, squares)) &&
                a->calls.items[i].squares == b->calls.items[i].squares;
    return equal;
}

bool io_is_sound(const struct rank *rank)
{
    const struct rank_io *io = &rank->io;
    bool sound = io->probe < RANK_IO_PROBE_COUNT && (!io->probe || io->detail);
    vector_for_each (file, &io->files)
        sound &= file->path != NULL;
    vector_for_each (row, &io->calls) {
        sound &= row->thread < rank->threads.count && row->node < rank->nodes.count;
        sound &= row->file < IO_FILE_FIRST_NAMED + io->files.count;
        sound &= row->operation < IO_OPERATION_COUNT && row->layer < IO_LAYER_COUNT;
        sound &= row->squares >= 0 && row->squares <= RANK_IO_MOST_SQUARES;
    }
    return sound;
}
