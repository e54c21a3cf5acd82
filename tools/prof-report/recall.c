/* A stored answer is: the question; paths with their stamps, then ""; messages, then ""; text; and
 * a hash of all that. */
#include "recall.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/scope.h"
#include "format/folder.h"

#define FEWEST_RANKS 512
#define LARGEST_ANSWER (32 * MIB)
#define MOST_KEPT (64 * MIB)
#define SUFFIX ".answer"

void printout_deinit(struct printout *printout)
{
    buffer_deinit(&printout->text);
    text_list_deinit(&printout->messages);
}

void recall_deinit(struct recall *recall)
{
    free(recall->folder);
    free(recall->path);
    buffer_deinit(&recall->question);
    buffer_deinit(&recall->consulted);
}

/* Changes with the file; 0 if there is none. The device is left out: it differs between hosts. */
static uint64_t stamp_of(int folder, const char *path)
{
    struct stat file;
    if (fstatat(folder, path, &file, 0))
        return 0;
    const int64_t facts[] = {(int64_t)file.st_ino, file.st_size,        file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    return hash_bytes(facts, sizeof facts);
}

/* A running job's traces grow between its checkpoints. */
static uint64_t stamp_of_launch(const struct launch *launch)
{
    AUTO_CLOSE int folder = open(launch->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    uint64_t stamp = stamp_of(AT_FDCWD, launch->path);
    for (size_t i = 0; folder >= 0 && i < launch->ranks.count; i++) {
        char name[32];
        snprintf(name, sizeof name, FOLDER_RANK_FORMAT, launch->ranks.items[i]);
        stamp = scramble(stamp) ^ stamp_of(folder, name);
        snprintf(name, sizeof name, FOLDER_TRACE_FORMAT, launch->ranks.items[i]);
        if (launch_has_trace(launch, launch->ranks.items[i]))
            stamp = scramble(stamp) ^ stamp_of(folder, name);
    }
    return stamp;
}

static void put_question(struct buffer *out, const struct options *options,
                         const struct screen *screen, const struct launch *launch)
{
    char started[TIMESTAMP_SIZE]; /* for the time zone */
    AUTO_FREE char *here = getcwd(NULL, 0);
    timestamp_format(launch->started_unix_ns, started);
    buffer_add_string(out, started);
    buffer_add_string(out, here);
    buffer_add_string(out, launch->path);
    buffer_add_string(out, getenv("RANKPROF_DEBUG_DIRS"));
    buffer_add_string(out, getenv("RANKPROF_OBJDUMP"));
    buffer_add_string(out, getenv("PATH"));
    const uint64_t facts[] = {stamp_of(AT_FDCWD, "/proc/self/exe"),
                              stamp_of_launch(launch),
                              screen->width,
                              screen->height,
                              screen->terminal,
                              screen->colour,
                              screen->unicode,
                              (uint64_t)options->argc};
    buffer_add(out, facts, sizeof facts);
    for (int i = 1; i < options->argc; i++)
        buffer_add_string(out, options->argv[i]);
}

struct error *recall_init(struct recall *recall, const struct options *options,
                          const struct screen *screen, const struct launch *launch)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (options->no_cache || options->per_rank || launch->ranks.count < FEWEST_RANKS)
        return NULL;
    if (cache && *cache == '/')
        TRY(text_set(&recall->folder, "%s/rankprof", cache));
    else if (home && *home == '/')
        TRY(text_set(&recall->folder, "%s/.cache/rankprof", home));
    else
        return NULL;
    recall->asked = time(NULL);
    put_question(&recall->question, options, screen, launch);
    if (recall->question.failed)
        return error_no_memory();
    return text_set(&recall->path, "%s/%016" PRIx64 SUFFIX, recall->folder,
                    hash_bytes(recall->question.bytes, recall->question.size));
}

bool recall_find(const struct recall *recall, struct printout *printout)
{
    AUTO(buffer) struct buffer file = {0};
    if (!recall->path)
        return false;
    AUTO_ERROR struct error *error = buffer_add_file(&file, recall->path, LARGEST_ANSWER);
    struct cursor all = cursor_over(file.bytes, file.size);
    struct cursor in = cursor_take(&all, file.size - sizeof(uint64_t));
    if (error || in.failed || cursor_u64(&all) != hash_bytes(in.at, in.left))
        return false;
    struct cursor question = cursor_take(&in, recall->question.size);
    if (in.failed || memcmp(question.at, recall->question.bytes, question.left) != 0)
        return false;
    for (const char *path; *(path = cursor_string(&in));)
        if (cursor_u64(&in) != stamp_of(AT_FDCWD, path))
            return false;
    for (const char *message; !error && *(message = cursor_string(&in));)
        error = text_list_add(&printout->messages, "%s", message);
    buffer_add(&printout->text, in.at, in.left);
    return !error && !in.failed && !printout->text.failed;
}

void recall_depend(struct recall *recall, const struct text_vector *paths)
{
    vector_for_each (path, paths) {
        struct stat file;
        if (!**path)
            continue;
        recall->unsettled |= !stat(*path, &file) && file.st_ctim.tv_sec >= recall->asked;
        buffer_add_string(&recall->consulted, *path);
        buffer_add_unsigned(&recall->consulted, stamp_of(AT_FDCWD, *path), sizeof(uint64_t));
    }
}

/* Removes the oldest answer if all of them take too much room. Returns whether it did. */
static bool forget_one(const char *path)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    uint64_t bytes = 0;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat file;
        if (!strstr(entry->d_name, SUFFIX) || fstatat(dirfd(folder), entry->d_name, &file, 0))
            continue;
        /* Small files count for more, since quotas limit their number too. */
        bytes += MAX((uint64_t)file.st_size, MOST_KEPT / 256);
        if (!*oldest || file.st_mtim.tv_sec < oldest_time) {
            oldest_time = file.st_mtim.tv_sec;
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
        }
    }
    return bytes > MOST_KEPT && !unlinkat(dirfd(folder), oldest, 0);
}

/* A reader can meet half a file, which its hash gives away. */
static void write_answer(const struct recall *recall, const struct buffer *answer)
{
    AUTO_FREE char *parent =
        strndup(recall->folder, (size_t)(strrchr(recall->folder, '/') - recall->folder));
    if (parent)
        mkdir(parent, 0700);
    mkdir(recall->folder, 0700);
    AUTO_CLOSE int fd = open(recall->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0 && write(fd, answer->bytes, answer->size) != (ssize_t)answer->size)
        unlink(recall->path);
}

void recall_store(const struct recall *recall, const struct printout *printout)
{
    AUTO(buffer) struct buffer answer = {0};
    if (printout->text.size > LARGEST_ANSWER || recall->consulted.failed || recall->unsettled)
        return;
    buffer_add(&answer, recall->question.bytes, recall->question.size);
    buffer_add(&answer, recall->consulted.bytes, recall->consulted.size);
    buffer_add_string(&answer, "");
    vector_for_each (message, &printout->messages)
        buffer_add_string(&answer, *message);
    buffer_add_string(&answer, "");
    buffer_add(&answer, printout->text.bytes, printout->text.size);
    buffer_add_unsigned(&answer, hash_bytes(answer.bytes, answer.size), sizeof(uint64_t));
    if (answer.failed || answer.size > LARGEST_ANSWER)
        return;
    write_answer(recall, &answer);
    while (forget_one(recall->folder))
        continue;
}
