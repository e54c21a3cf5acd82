/* Gives the rank the files that its rows are about. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "record/io/state.h"

static struct error *add_file(struct recording *recording, const char *path, uint32_t *file)
{
    struct rank_io_files *files = &recording->rank.io.files;
    struct io_numbers_entry *entry;
    TRY(io_numbers_insert(&recording->io->files, hash_bytes(path, strlen(path)), &entry));
    if (!entry->value) {
        struct rank_io_file fresh = {0};
        TRY(rank_io_files_reserve(files, files->count + 1));
        TRY(text_set(&fresh.path, "%s", path));
        entry->value = IO_FILE_FIRST_NAMED + (uint32_t)files->count;
        files->items[files->count++] = fresh;
    }
    *file = entry->value;
    return NULL;
}

struct error *io_file_copy(struct recording *recording, uint32_t shared, uint32_t *file)
{
    struct io_totals *totals = recording->io;
    const uint32_t index = shared - IO_FILE_FIRST_NAMED;
    *file = shared < IO_FILE_FIRST_NAMED ? shared : IO_FILE_UNKNOWN;
    if (shared < IO_FILE_FIRST_NAMED || index >= IO_MAX_FILES)
        return NULL;
    const struct io_shared_file *source = &totals->memory->files[index];
    if (index >= totals->shared_files.count)
        TRY(u32_vector_resize(&totals->shared_files, (size_t)index + 1));
    if (!totals->shared_files.items[index]) {
        char path[2 * PATH_MAX + 2];
        const uint32_t length = source->length, at = source->name_at;
        if (!length || length >= sizeof path || at > IO_NAME_ROOM - length)
            return NULL;
        *(char *)mempcpy(path, totals->memory->names + at, length) = '\0';
        TRY(add_file(recording, path, &totals->shared_files.items[index]));
    }
    *file = totals->shared_files.items[index];
    recording->rank.io.files.items[*file - IO_FILE_FIRST_NAMED].size = source->size;
    return NULL;
}

/* Aligned words, since the text can end just before a page that is not there. */
static bool read_text(struct live_memory *memory, pid_t tid, uint64_t address, char text[PATH_MAX])
{
    uint64_t bytes = 0;
    live_memory_next_round(memory);
    for (size_t i = 0; i < PATH_MAX; i++, address++) {
        if ((!i || !(address % 8)) &&
            !live_memory_read(memory, tid, address & ~UINT64_C(7), &bytes))
            return false;
        if (!(text[i] = (char)(bytes >> address % 8 * 8)))
            return i > 0;
    }
    return false;
}

struct error *io_file_note_awaited(struct recording *recording, const struct io_row *row,
                                   uint64_t entered)
{
    const uint32_t tid = row->key.tid;
    struct io_awaited *awaited = &recording->io->awaited[tid % IO_WATCHED_CALLS];
    if (awaited->entered == entered)
        return NULL;
    bool is_ours = false;
    vector_for_each (thread, &recording->threads)
        is_ours |= (*thread)->tid == (pid_t)tid;
    char name[PATH_MAX], folder[PATH_MAX] = "", link[64];
    snprintf(link, sizeof link, "/proc/%u/cwd", tid);
    if (!is_ours || !read_text(&recording->memory, (pid_t)tid, row->name, name) ||
        (*name != '/' && readlink(link, folder, sizeof folder - 1) <= 0) || row->entered != entered)
        return NULL;
    TRY(text_set(&awaited->path, "%s%s%s", folder, strlen(folder) > 1 ? "/" : "", name));
    awaited->entered = entered;
    return NULL;
}

struct error *io_file_awaited(struct recording *recording, const struct io_row *row,
                              uint64_t entered, uint32_t *file)
{
    const struct io_awaited *awaited = &recording->io->awaited[row->key.tid % IO_WATCHED_CALLS];
    TRY(io_file_note_awaited(recording, row, entered));
    *file = IO_FILE_UNKNOWN;
    return awaited->entered == entered ? add_file(recording, awaited->path, file) : NULL;
}
