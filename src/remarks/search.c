/*
 * Where a unit's record may be. It lies beside the object file, whose path no binary tells:
 *
 *     gcc -c k.c              k.c.opt-record.json.gz        clang: k.opt.yaml
 *     gcc -c k.c -o k.c.o     k.c.c.opt-record.json.gz      clang: k.c.opt.yaml
 *     gcc k.c -o prog         prog-k.c.opt-record.json.gz   clang: k.opt.yaml, where it was run
 *     gcc -flto k.o -o prog   prog.ltrans0.ltrans.opt-record.json.gz
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "remarks/readers.h"
#include "symbols/files.h"

#define MOST_FOLDERS 2000
#define MOST_NAMES 200000

struct folder {
    const char *path;
    bool deep, moved;
};

DEFINE_VECTOR(folder_queue, struct folder);
DEFINE_MAP(folders_seen, const char *, bool); /* whether those in it were queued */

struct search {
    const struct record_query *query;
    struct text_pool *texts;
    struct text_vector *consulted;
    struct candidates *found;
    struct folder_queue queue;
    struct folders_seen seen;
    size_t names;
};

static void search_deinit(struct search *search)
{
    folder_queue_deinit(&search->queue);
    folders_seen_deinit(&search->seen);
}

static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

/* Whether a record's name without its suffix is the source's, with 0 to 2 of its extension. */
static bool names_source(const char *name, size_t length, const char *source)
{
    size_t stem = stem_length(source), extension = strlen(source) - stem;
    if (length < stem || strncmp(name, source, stem) != 0)
        return false;
    for (size_t at = stem; at < length; at += extension)
        if (!extension || at + extension > length ||
            strncmp(name + at, source + stem, extension) != 0)
            return false;
    return true;
}

/* 0 for a name that cannot be the unit's record. */
static int fit_of(const struct record_query *query, const char *name)
{
    const char *suffix = compiler_is_gcc(query->compiler) ? GCC_SUFFIX : CLANG_SUFFIX;
    const char *source = basename(query->source), *binary = basename(query->binary);
    if (!text_ends_with(name, suffix))
        return 0;
    size_t length = strlen(name) - strlen(suffix);
    if (strstr(query->compiler, "GIMPLE"))
        return text_starts_with(name, binary) && text_starts_with(name + strlen(binary), ".ltrans");
    if (names_source(name, length, source))
        return 2;
    /* Before the dash is the program's name, or automake's for a target. */
    for (size_t dash = 0; dash < length; dash++) {
        if (name[dash] != '-' || !names_source(name + dash + 1, length - dash - 1, source))
            continue;
        bool own = !strncmp(name, binary, dash) && (!binary[dash] || binary[dash] == '.');
        return own ? 3 : 1;
    }
    return 0;
}

static struct error *enqueue(struct search *search, const char *path, size_t length, bool deep,
                             bool moved)
{
    AUTO_FREE char *copy = NULL;
    struct folder folder = {.deep = deep, .moved = moved};
    struct folders_seen_entry *seen;
    size_t known = search->seen.count;
    while (length > 1 && path[length - 1] == '/')
        length--;
    TRY(text_set(&copy, "%.*s", (int)length, path));
    TRY(text_pool_intern(search->texts, copy, &folder.path));
    TRY(folders_seen_insert(&search->seen, folder.path, &seen));
    if (search->seen.count == known && (seen->value || !deep))
        return NULL;
    seen->value = deep;
    return folder_queue_push(&search->queue, folder);
}

static struct error *consider(struct search *search, struct folder folder,
                              const struct dirent *entry)
{
    int fit = fit_of(search->query, entry->d_name);
    bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    if (!fit && (!folder.deep || !may_be_folder))
        return NULL;
    /* libtool's is the one hidden folder of objects. */
    if (entry->d_name[0] == '.' && strcmp(entry->d_name, ".libs") != 0)
        return NULL;
    AUTO_FREE char *path = NULL;
    struct stat status;
    TRY(text_set(&path, "%s/%s", folder.path, entry->d_name));
    if (!fit) {
        bool is_folder = entry->d_type == DT_DIR ||
                         (!strchr(entry->d_name, '.') || text_ends_with(entry->d_name, ".dir"));
        return is_folder ? enqueue(search, path, strlen(path), true, folder.moved) : NULL;
    }
    TRY(text_list_add(search->consulted, "%s", path));
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    struct candidate made = {NULL, files_time(&status), fit, folder.moved};
    TRY(text_pool_intern(search->texts, path, &made.path));
    vector_for_each (other, search->found)
        if (other->path == made.path)
            return NULL;
    return candidates_push(search->found, made);
}

static struct error *list_folder(struct search *search, struct folder folder)
{
    TRY(text_list_add(search->consulted, "%s", folder.path));
    AUTO_CLOSEDIR DIR *open = opendir(folder.path);
    for (const struct dirent *entry; open && search->names < MOST_NAMES && (entry = readdir(open));
         search->names++)
        TRY(consider(search, folder, entry));
    return NULL;
}

static struct error *enqueue_beside(struct search *search, const char *file)
{
    return file[0] == '/' ? enqueue(search, file, (size_t)(basename(file) - file), false, false)
                          : NULL;
}

struct error *candidates_find(const struct record_query *query, struct text_pool *texts,
                              struct text_vector *consulted, struct candidates *found, bool *cut)
{
    AUTO(search) struct search search = {query, texts, consulted, found, {0}, {0}, 0};
    if (query->folder[0] == '/')
        TRY(enqueue(&search, query->folder, strlen(query->folder), true, false));
    TRY(enqueue_beside(&search, query->binary));
    TRY(enqueue_beside(&search, query->source));
    vector_for_each (folder, query->folders)
        TRY(enqueue(&search, *folder, strlen(*folder), true, true));
    size_t done = 0;
    for (; done < MIN(search.queue.count, MOST_FOLDERS) && search.names < MOST_NAMES; done++)
        TRY(list_folder(&search, search.queue.items[done]));
    *cut = done < search.queue.count || search.names >= MOST_NAMES;
    return NULL;
}
