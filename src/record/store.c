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

struct error *store_init(struct store *store, const char *output, const struct identity *identity)
{
    *store = (struct store){0};
    AUTO_FREE char *folder = NULL;
    AUTO_FREE char *path = NULL;
    for (unsigned attempt = 1; attempt <= MAX_LAUNCHES_OF_ONE_NAME; attempt++) {
        TRY(text_set(&folder, "%s/%s", output, identity->launch));
        if (attempt > 1)
            TRY(text_set(&folder, "%s.%u", folder, attempt));
        TRY(make_folders(folder));
        TRY(text_set(&path, "%s/" FOLDER_RANK_FORMAT, folder, identity->rank));
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            *store = (struct store){TAKE(folder), TAKE(path), {.fd = fd}};
            return NULL;
        }
        if (errno != EEXIST)
            return error_from_errno("cannot create %s", path);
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
