#include "profile/launch.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"

void launch_deinit(struct launch *launch)
{
    free(launch->path);
    pack_close(launch->pack);
    free(launch->name);
    free(launch->archive);
    u32_vector_deinit(&launch->ranks);
    u32_vector_deinit(&launch->traced);
    rank_deinit(&launch->first);
    error_free(launch->damage);
    *launch = (struct launch){0};
}

void launch_list_deinit(struct launches *list)
{
    vector_for_each (launch, list)
        launch_deinit(launch);
    launches_deinit(list);
}

/* Damage is told as it was of the rank's own file, which lay at `path`. */
static struct error *read_packed(const struct pack *pack, uint32_t number, const char *path,
                                 enum rank_extent extent, struct rank *rank)
{
    const struct pack_rank *entry = pack_tables_rank(&pack->tables, number);
    if (!entry)
        return error_new("%s has no rank %u", pack->path, number);
    AUTO(buffer) struct buffer bytes = {0};
    TRY(pack_read_rank(pack, entry, &bytes));
    if (entry->state == PACK_RANK_UNREAD)
        return error_new("%s", (const char *)bytes.bytes);
    struct error *error = rank_parse(bytes.bytes, bytes.size, extent, rank);
    return error ? error_wrap(error, "%s", path) : NULL;
}

struct error *launch_read_rank(const struct launch *launch, uint32_t number,
                               enum rank_extent extent, struct rank *rank)
{
    AUTO_FREE char *path = NULL;
    const struct pack *pack = launch->pack;
    TRY(text_set(&path, "%s/" FOLDER_RANK_FORMAT, pack ? pack->tables.folder : launch->path,
                 number));
    TRY(pack ? read_packed(pack, number, path, extent, rank) : rank_read(path, extent, rank));
    unsigned held = (unsigned)rank->info.rank;
    if (held == number)
        return NULL;
    rank_deinit(rank);
    return error_new("%s holds rank %u (was it renamed?)", path, held);
}

static bool rank_file_number(const char *name, const char *suffix, uint32_t *number)
{
    if (!text_starts_with(name, FOLDER_RANK_PREFIX))
        return false;
    *number = (uint32_t)strtoul(name + strlen(FOLDER_RANK_PREFIX), NULL, 10);
    char proper[32];
    snprintf(proper, sizeof proper, FOLDER_RANK_PREFIX "%05u%s", *number, suffix);
    return *number < RANK_MAX_RANKS && !strcmp(name, proper);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A trace is read along with its rank file, so one that has none is of no use. */
static void keep_traces_of_ranks(struct launch *launch)
{
    size_t kept = 0;
    u32_vector_sort(&launch->traced, compare_numbers);
    vector_for_each (number, &launch->traced)
        if (bsearch(number, launch->ranks.items, launch->ranks.count, sizeof *number,
                    compare_numbers))
            launch->traced.items[kept++] = *number;
    launch->traced.count = kept;
}

static struct error *launch_read_first(struct launch *launch)
{
    vector_for_each (number, &launch->ranks) {
        AUTO_ERROR struct error *error =
            launch_read_rank(launch, *number, RANK_READ_INFO, &launch->first);
        if (!error) {
            error_free(TAKE(launch->damage));
            launch->started_unix_ns = launch->first.info.started_unix_ns;
            return NULL;
        }
        if (!launch->damage)
            launch->damage = TAKE(error);
    }
    /* It still needs a place in the order, or an older launch would be reported in its stead. */
    struct stat status;
    if (stat(launch->path, &status))
        return error_from_errno("cannot read %s", launch->path);
    launch->started_unix_ns =
        (uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec;
    return NULL;
}

/* Adds nothing if the folder holds no rank file. */
static struct error *add_launch(struct launches *list, const char *path)
{
    AUTO(launch) struct launch launch = {0};
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno("cannot open %s", path);
    uint32_t number;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (rank_file_number(entry->d_name, FOLDER_RANK_SUFFIX, &number))
            TRY(u32_vector_push(&launch.ranks, number));
        else if (rank_file_number(entry->d_name, FOLDER_TRACE_SUFFIX, &number))
            TRY(u32_vector_push(&launch.traced, number));
    }
    if (!launch.ranks.count)
        return NULL;
    u32_vector_sort(&launch.ranks, compare_numbers);
    keep_traces_of_ranks(&launch);

    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return error_from_errno("cannot open %s", path);
    TRY(text_set(&launch.path, "%s", path));
    TRY(text_set(&launch.name, "%s", strrchr(real, '/') + 1));
    TRY(text_set(&launch.archive, "%s/" FOLDER_MODULES, dirname(real)));
    TRY(launch_read_first(&launch));
    TRY(launches_push(list, launch));
    launch = (struct launch){0};
    return NULL;
}

static struct error *add_packed(struct launches *list, const char *path)
{
    AUTO(launch) struct launch launch = {0};
    TRY(pack_open(path, &launch.pack));
    TRY(text_set(&launch.path, "%s", path));
    TRY(text_set(&launch.name, "%s", launch.pack->tables.name));
    TRY(text_set(&launch.archive, "%s", path));
    vector_for_each (rank, &launch.pack->tables.ranks)
        TRY(u32_vector_push(&launch.ranks, rank->number));
    vector_for_each (trace, &launch.pack->tables.traces)
        if (trace->offset)
            TRY(u32_vector_push(&launch.traced, trace->number));
    TRY(launch_read_first(&launch));
    TRY(launches_push(list, launch));
    launch = (struct launch){0};
    return NULL;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static struct error *add_launches_in(struct launches *list, const char *path)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno("cannot open %s", path);
    AUTO_ERROR struct error *refusal = NULL;
    AUTO_FREE char *inner = NULL;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' || !strcmp(entry->d_name, FOLDER_MODULES))
            continue;
        TRY(text_set(&inner, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                     entry->d_name));
        AUTO_ERROR struct error *error = is_folder(inner) ? add_launch(list, inner) : NULL;
        /* In a shared folder, other people's launches may be closed to this user. */
        if (error && error->errnum != EACCES)
            return TAKE(error);
        if (!refusal)
            refusal = TAKE(error);
    }
    return list->count ? NULL : TAKE(refusal);
}

static struct error *add_labelled(struct launches *list, const char *folder, const char *label)
{
    AUTO(launch_list) struct launches all = {0};
    if (is_folder(folder))
        TRY(add_launches_in(&all, folder));
    vector_for_each (launch, &all) {
        if (!strcmp(launch->name, label) ||
            (!launch->damage && *label && !strcmp(launch->first.info.label, label))) {
            TRY(launches_push(list, *launch));
            *launch = (struct launch){0};
        }
    }
    return NULL;
}

/* FOLDER/LABEL. A label can have slashes, so the folder is the longest start that is one. */
static struct error *add_labelled_in_folder(struct launches *list, const char *profile)
{
    AUTO_FREE char *folder = NULL;
    for (size_t length = strlen(profile); length--;) {
        if (profile[length] != '/' || !profile[length + 1])
            continue;
        TRY(text_set(&folder, "%.*s", (int)length, profile));
        if (is_folder(folder))
            return add_labelled(list, folder, profile + length + 1);
    }
    return NULL;
}

static struct error *explain_absence(const char *profile)
{
    AUTO_FREE char *inner = NULL;
    TRY(text_set(&inner, "%s/" FOLDER_DEFAULT, profile));
    if (is_folder(inner))
        return error_new("%s is not a profile; did you mean %s?", profile, inner);
    if (is_folder(profile))
        return error_new("%s is not a profile: it holds no rank files and no launches; name the "
                         "folder that prof-run -o wrote",
                         profile);
    if (!access(profile, R_OK))
        return error_new("%s is a file, not a profile; name the folder that prof-run -o wrote, a "
                         "launch in it, or a file that prof-report --pack wrote",
                         profile);
    if (errno != ENOENT)
        return error_from_errno("cannot open %s", profile);
    if (!strcmp(profile, FOLDER_DEFAULT))
        return error_new("there is no " FOLDER_DEFAULT " here; record one with prof-run PROGRAM, "
                         "or name the profile's folder");
    return error_new("there is no folder or label '%s'; prof-report --list [FOLDER] shows the "
                     "launches",
                     profile);
}

static int compare_starts(const void *left, const void *right)
{
    const struct launch *a = left, *b = right;
    int order = COMPARE(a->started_unix_ns, b->started_unix_ns);
    return order ? order : strcmp(a->name, b->name);
}

struct error *launch_list_find(const char *profile, struct launches *list)
{
    if (pack_is_at(profile))
        return add_packed(list, profile);
    if (is_folder(profile)) {
        TRY(add_launch(list, profile));
        if (!list->count)
            TRY(add_launches_in(list, profile));
    }
    /* A label is often the name of the program, or of a folder beside it. */
    if (!list->count)
        TRY(add_labelled(list, FOLDER_DEFAULT, profile));
    if (!list->count && !is_folder(profile))
        TRY(add_labelled_in_folder(list, profile));
    if (!list->count)
        return explain_absence(profile);
    launches_sort(list, compare_starts);
    return NULL;
}

struct error *launch_find(const char *profile, struct launch *launch)
{
    AUTO(launch_list) struct launches list = {0};
    TRY(launch_list_find(profile, &list));
    if (list.count)
        *launch = list.items[--list.count];
    return TAKE(launch->damage);
}

struct error *launch_find_last_two(const char *profile, struct launch *older, struct launch *newer)
{
    AUTO(launch_list) struct launches list = {0};
    TRY(launch_list_find(profile, &list));
    if (list.count < 2)
        return error_new("%s has only one launch; record another into it, or name two profiles: "
                         "--diff OLD NEW",
                         profile);
    *newer = list.items[--list.count];
    *older = list.items[--list.count];
    return newer->damage ? TAKE(newer->damage) : TAKE(older->damage);
}

struct launch_survey launch_survey(const struct launch *launch)
{
    struct launch_survey survey = {.started_unix_ns = launch->started_unix_ns};
    vector_for_each (number, &launch->ranks) {
        AUTO(rank) struct rank rank = {0};
        AUTO_ERROR struct error *error = launch_read_rank(launch, *number, RANK_READ_INFO, &rank);
        const struct rank_info *info = &rank.info;
        survey.expected = MAX(survey.expected, MAX(info->ranks, *number + 1));
        if (error)
            continue;
        survey.readable++;
        survey.started_unix_ns = MIN(survey.started_unix_ns, info->started_unix_ns);
        survey.ended_unix_ns = MAX(survey.ended_unix_ns, info->started_unix_ns + info->wall_ns);
        survey.longest_wall_ns = MAX(survey.longest_wall_ns, info->wall_ns);
        survey.unfinished += info->ending == RANK_UNFINISHED;
        survey.signalled += info->ending == RANK_SIGNALLED;
        survey.failed += info->ending == RANK_EXITED && info->status;
    }
    return survey;
}
