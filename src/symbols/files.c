#include "symbols/files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <zlib.h>

#include "base/scope.h"
#include "binary/binary.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* An id made of size and time has a dash. */
static bool is_build_id(const char *id)
{
    return strlen(id) > 2 && !strchr(id, '-');
}

/* Section headers come last in a file, and libelf shows none if they are cut off. */
static bool is_whole(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) && (!header.e_shoff || elf_nextscn(elf, NULL));
}

static Elf *open_elf(const char *path, char id[BINARY_ID_SIZE])
{
    /* O_NONBLOCK, since the path may name a FIFO by now. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode))
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!is_whole(elf) || elf_cntl(elf, ELF_C_FDREAD)) {
        elf_end(elf);
        return NULL;
    }
    binary_id(elf, &status, id);
    return elf;
}

static Elf *keep_if(Elf *elf, bool right)
{
    if (right)
        return elf;
    elf_end(elf);
    return NULL;
}

static Elf *open_by_id(const char *path, const char *id)
{
    char actual[BINARY_ID_SIZE];
    Elf *elf = open_elf(path, actual);
    return keep_if(elf, elf && !strcmp(actual, id));
}

static Elf *open_by_checksum(const char *path, uint32_t checksum)
{
    char id[BINARY_ID_SIZE];
    Elf *elf = open_elf(path, id);
    size_t size;
    const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
    return keep_if(elf, bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum);
}

/* Copying a profile changes modification times. A saved file's name vouches for its time, so only
 * the size, before the dash, is compared. */
static Elf *open_saved(const char *path, const char *id)
{
    char actual[BINARY_ID_SIZE];
    Elf *elf = open_elf(path, actual);
    return keep_if(elf, elf && !strncmp(actual, id, strcspn(id, "-") + 1));
}

static struct error *list_debug_folders(struct text_vector *folders)
{
    for (const char *at = getenv("RANKPROF_DEBUG_DIRS"); at && *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        if (length)
            TRY(text_list_add(folders, "%.*s", (int)length, at));
        at += length;
    }
    return text_list_add(folders, SYSTEM_DEBUG_FOLDER);
}

static struct error *open_first(const struct text_vector *paths, const char *id,
                                struct text_vector *tried, Elf **found)
{
    vector_for_each (candidate, paths) {
        TRY(text_list_add(tried, "%s", *candidate));
        if ((*found = open_by_id(*candidate, id)))
            break;
    }
    return NULL;
}

/* A copy of another machine's file: in a tree like that machine's, or loose in a folder. */
static struct error *find_elsewhere(const char *path, const char *id, struct text_vector *tried,
                                    Elf **found)
{
    AUTO(text_list) struct text_vector folders = {0};
    AUTO(text_list) struct text_vector paths = {0};
    TRY(list_debug_folders(&folders));
    vector_for_each (folder, &folders) {
        TRY(text_list_add(&paths, "%s%s", *folder, path));
        TRY(text_list_add(&paths, "%s/%s", *folder, basename(path)));
    }
    return open_first(&paths, id, tried, found);
}

struct error *files_find_build(const char *archive, const char *path, const char *id,
                               struct text_vector *tried, Elf **found, uint64_t *built)
{
    AUTO_FREE char *saved_path = NULL;
    TRY(text_set(&saved_path, "%s/%s", archive, id));
    TRY(text_list_add(tried, "%s", saved_path));
    if (path[0] == '/')
        TRY(text_list_add(tried, "%s", path));
    Elf *saved = open_saved(saved_path, id);
    Elf *original = path[0] == '/' ? open_by_id(path, id) : NULL;

    struct stat status;
    *built = saved && !stat(saved_path, &status) ? files_time(&status) : 0;
    if (original && !stat(path, &status))
        *built = MAX(*built, files_time(&status));

    /* Stripping keeps the id, so the original may hold less than it did. */
    original = keep_if(original, !saved);
    *found = saved ? saved : original;
    return *found || path[0] != '/' ? NULL : find_elsewhere(path, id, tried, found);
}

static struct error *list_by_id(const struct text_vector *folders, const char *id,
                                struct text_vector *paths)
{
    if (is_build_id(id))
        vector_for_each (folder, folders)
            TRY(text_list_add(paths, "%s/.build-id/%.2s/%s.debug", *folder, id, id + 2));
    return NULL;
}

/* With the last slash. */
static int folder_length(const char *path)
{
    return (int)(strlen(path) - strlen(basename(path)));
}

static struct error *list_by_link(const struct text_vector *folders, const char *path,
                                  const char *link, struct text_vector *paths)
{
    int length = folder_length(path);
    TRY(text_list_add(paths, "%.*s%s", length, path, link));
    TRY(text_list_add(paths, "%.*s.debug/%s", length, path, link));
    vector_for_each (folder, folders) {
        TRY(text_list_add(paths, "%s%.*s%s", *folder, length, path, link));
        TRY(text_list_add(paths, "%s/%s", *folder, link));
    }
    return NULL;
}

struct error *files_find_debug(Elf *build, const char *path, const char *id,
                               struct text_vector *tried, Elf **found, char **found_path)
{
    *found = NULL;
    AUTO(text_list) struct text_vector folders = {0};
    AUTO(text_list) struct text_vector paths = {0};
    TRY(list_debug_folders(&folders));
    TRY(list_by_id(&folders, id, &paths));
    GElf_Word checksum = 0;
    const char *link = build ? dwelf_elf_gnu_debuglink(build, &checksum) : NULL;
    if (link)
        TRY(list_by_link(&folders, path, link, &paths));

    vector_for_each (candidate, &paths) {
        /* A link may bear the binary's own name, and the binary has the right id too. */
        if (!strcmp(*candidate, path))
            continue;
        TRY(text_list_add(tried, "%s", *candidate));
        *found =
            is_build_id(id) ? open_by_id(*candidate, id) : open_by_checksum(*candidate, checksum);
        if (*found) {
            /* Build-id folders hold symbolic links, and dwz's links start from their targets. */
            free(*found_path);
            *found_path = realpath(*candidate, NULL);
            return *found_path ? NULL : text_set(found_path, "%s", *candidate);
        }
    }
    return NULL;
}

struct error *files_find_shared(Dwarf *dwarf, const char *path, struct text_vector *tried,
                                Elf **found)
{
    *found = NULL;
    const char *link;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bytes);
    if (size <= 0)
        return NULL;
    char id[BINARY_ID_SIZE];
    for (ssize_t i = 0; i < MIN(size, BINARY_ID_SIZE / 2); i++)
        snprintf(id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);

    AUTO(text_list) struct text_vector folders = {0};
    AUTO(text_list) struct text_vector paths = {0};
    TRY(list_debug_folders(&folders));
    TRY(list_by_id(&folders, id, &paths));
    TRY(text_list_add(&paths, "%.*s%s", link[0] == '/' ? 0 : folder_length(path), path, link));
    /* A debug package that was unpacked somewhere else still names the system's folder. */
    bool packaged = text_starts_with(link, SYSTEM_DEBUG_FOLDER "/");
    vector_for_each (folder, &folders)
        TRY(text_list_add(&paths, "%s/%s", *folder,
                          packaged ? link + sizeof SYSTEM_DEBUG_FOLDER : basename(link)));

    return open_first(&paths, id, tried, found);
}
