#include "record/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"

#define MAX_LAUNCHES_OF_ONE_NAME 100000

static struct error *make_folders(char *path)
{
    if (!mkdir(path, 0777) || errno == EEXIST)
        return NULL;
    char *slash = strrchr(path, '/');
    if (errno == ENOENT && slash && slash != path) {
        *slash = 0;
        struct error *error = make_folders(path);
        *slash = '/';
        if (error || !mkdir(path, 0777) || errno == EEXIST)
            return error;
    }
    return error_from_errno("cannot create %s", path);
}

/* A launch's folder and our file in it. */
struct place {
    const char *output;
    const struct identity *identity;
    char *folder, *path;
};

static void place_deinit(struct place *place)
{
    free(place->folder);
    free(place->path);
}

static struct error *place_choose(struct place *place, unsigned number)
{
    TRY(text_set(&place->folder, "%s/%s", place->output, place->identity->launch));
    if (number > 1)
        TRY(text_set(&place->folder, "%s.%u", place->folder, number));
    return text_set(&place->path, "%s/" FOLDER_RANK_FORMAT, place->folder, place->identity->rank);
}

/* Goes from a taken number to a free one that follows a taken one, by doubling and then halving.
 * Trying each in turn would cost every rank a look-up for every earlier launch. */
static struct error *place_skip_taken(struct place *place, unsigned *number)
{
    unsigned taken = *number, vacant = 0;
    while (vacant != taken + 1 && taken <= MAX_LAUNCHES_OF_ONE_NAME) {
        unsigned next = vacant ? (taken + vacant) / 2 : 2 * taken;
        TRY(place_choose(place, next));
        if (access(place->path, F_OK))
            vacant = next;
        else
            taken = next;
    }
    *number = taken + 1;
    return NULL;
}

struct error *store_init(struct store *store, const char *output, const struct identity *identity)
{
    *store = (struct store){0};
    AUTO(place) struct place place = {.output = output, .identity = identity};
    for (unsigned number = 1; number <= MAX_LAUNCHES_OF_ONE_NAME;) {
        TRY(place_choose(&place, number));
        TRY(make_folders(place.folder));
        int fd = open(place.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            *store = (struct store){TAKE(place.folder), TAKE(place.path), {.fd = fd}};
            return NULL;
        }
        if (errno != EEXIST)
            return error_from_errno("cannot create %s", place.path);
        TRY(place_skip_taken(&place, &number));
    }
    return error_new("%s holds %d launches named %s", output, MAX_LAUNCHES_OF_ONE_NAME,
                     identity->launch);
}

void store_deinit(struct store *store)
{
    if (store->path)
        close(store->writer.fd);
    free(store->folder);
    free(store->path);
    *store = (struct store){0};
}

bool store_was_removed(const struct store *store)
{
    struct stat status;
    return !fstat(store->writer.fd, &status) && !status.st_nlink;
}

void store_discard(const struct store *store, const char *output)
{
    if (store->path && !unlink(store->path) && !rmdir(store->folder))
        rmdir(output);
}
