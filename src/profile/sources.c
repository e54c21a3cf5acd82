#include "profile/sources.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/scope.h"

#define LARGEST_SOURCE (64 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\f\v"

void sources_deinit(struct sources *sources)
{
    vector_for_each (file, &sources->files) {
        buffer_deinit(&file->value.text);
        u32_vector_deinit(&file->value.lines);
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
        size_t start = at + strspn(text + at, BLANKS), end = start;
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
    return entry->value.moved ? NULL : try_path(sources, &entry->value, path);
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
    if (!line || line > file->lines.count)
        return NULL;
    return (const char *)file->text.bytes + file->lines.items[line - 1];
}
