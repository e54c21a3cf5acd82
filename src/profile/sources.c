#include "profile/sources.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "profile/quality.h"

#define LARGEST_SOURCE (64 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\f\v"

void sources_deinit(struct sources *sources)
{
    vector_for_each (file, &sources->files) {
        buffer_deinit(&file->value.text);
        u32_vector_deinit(&file->value.lines);
        u32_vector_deinit(&file->value.numbers);
    }
    source_files_deinit(&sources->files);
    text_list_deinit(&sources->consulted);
}

/* Lines end as they do for a compiler: in LF, CRLF or CR. */
static struct error *split_lines(struct source_file *file)
{
    char *text = (char *)file->text.bytes;
    size_t at = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < file->text.size) {
        size_t start = at, end = start;
        while (end < file->text.size && text[end] != '\n' && text[end] != '\r')
            end++;
        at = end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
        while (end > start && strchr(BLANKS, text[end - 1]))
            end--;
        text[end] = '\0';
        TRY(u32_vector_push(&file->lines, (uint32_t)start));
    }
    return NULL;
}

/* A file that cannot be read is left without lines. */
static struct error *try_path(struct sources *sources, struct source_file *file, const char *path)
{
    TRY(text_list_add(&sources->consulted, "%s", path));
    struct stat status;
    if (stat(path, &status))
        return NULL;
    file->text.size = 0;
    AUTO_ERROR struct error *error = buffer_add_file(&file->text, path, LARGEST_SOURCE);
    if (error)
        return error->errnum == ENOMEM ? TAKE(error) : NULL;
    file->modified_unix_ns =
        (uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec;
    return split_lines(file);
}

/* /a/b/c.f90 may now be FOLDER/a/b/c.f90, FOLDER/b/c.f90 or FOLDER/c.f90. */
static struct error *try_folders(struct sources *sources, struct source_file *file,
                                 const char *path)
{
    AUTO_FREE char *moved = NULL;
    for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
        vector_for_each (folder, sources->folders) {
            TRY(text_set(&moved, "%s/%s", *folder, tail));
            TRY(try_path(sources, file, moved));
            if ((file->moved = file->lines.count > 0))
                return NULL;
        }
    }
    return NULL;
}

static struct error *add_line(struct source_file *file, struct pack_line line)
{
    if (file->text.size > UINT32_MAX)
        return error_no_memory();
    TRY(u32_vector_push(&file->numbers, line.number));
    TRY(u32_vector_push(&file->lines, (uint32_t)file->text.size));
    buffer_add_string(&file->text, line.text);
    return file->text.failed ? error_no_memory() : NULL;
}

static struct error *try_pack(struct source_file *file, const struct pack_tables *tables,
                              const char *path)
{
    const struct pack_source *source = pack_tables_source(tables, path);
    if (!source)
        return NULL;
    file->modified_unix_ns = source->modified_unix_ns;
    file->moved = source->moved;
    /* The file was found, even if none of its lines was kept. */
    TRY(add_line(file, (struct pack_line){0}));
    for (uint32_t i = 0; i < source->count; i++)
        TRY(add_line(file, tables->lines.items[source->first + i]));
    return NULL;
}

struct error *sources_find(struct sources *sources, const char *path,
                           const struct source_file **file)
{
    size_t known = sources->files.count;
    struct source_files_entry *entry;
    TRY(source_files_insert(&sources->files, path, &entry));
    *file = &entry->value;
    if (sources->files.count == known || !*path)
        return NULL;
    TRY(try_folders(sources, &entry->value, path));
    if (entry->value.moved)
        return NULL;
    return sources->pack ? try_pack(&entry->value, &sources->pack->tables, path)
                         : try_path(sources, &entry->value, path);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

const char *source_file_indented(const struct source_file *file, uint32_t line)
{
    const struct u32_vector *numbers = &file->numbers;
    size_t index = (size_t)line - 1;
    if (line && numbers->count) {
        const uint32_t *found =
            bsearch(&line, numbers->items, numbers->count, sizeof line, compare_numbers);
        index = found ? (size_t)(found - numbers->items) : SIZE_MAX;
    }
    return index < file->lines.count ? (const char *)file->text.bytes + file->lines.items[index]
                                     : NULL;
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
    const char *text = source_file_indented(file, line);
    return text ? text + strspn(text, BLANKS) : NULL;
}

enum source_state source_file_state(const struct source_file *file, uint64_t built_unix_ns)
{
    if (!file->lines.count)
        return SOURCE_ABSENT;
    if (file->modified_unix_ns <= built_unix_ns)
        return SOURCE_SOUND;
    return file->moved ? SOURCE_NEWER : SOURCE_CHANGED;
}

void source_doubt_add(struct source_doubt *doubt, const char *path)
{
    doubt->several |= doubt->file && doubt->file != path;
    if (!doubt->file)
        doubt->file = path;
}

static struct error *warn(struct source_doubt doubt, struct quality *quality, const char *what)
{
    AUTO_FREE char *warning = NULL;
    if (!doubt.file)
        return NULL;
    TRY(text_set(&warning, "%s%s: %s", basename(doubt.file), doubt.several ? " and others" : "",
                 what));
    return quality_warn(quality, warning);
}

struct error *source_doubts_warn(const struct source_doubts *doubts, struct quality *quality)
{
    TRY(warn(doubts->by_state[SOURCE_CHANGED], quality,
             "changed since the build, so the text is left out; --source-dir can name a copy"));
    TRY(warn(doubts->by_state[SOURCE_NEWER], quality,
             "newer than the build, so the text shown may not be what ran"));
    return warn(doubts->by_state[SOURCE_ABSENT], quality,
                "source not found; --source-dir says where it is now");
}
