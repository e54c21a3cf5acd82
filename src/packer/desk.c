#include "packer/desk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>

#include "base/scope.h"
#include "record/clock.h"
#include "symbols/files.h"

#define OURS "rankprof-share-" /* starts every name in the folder; no other file is removed */
#define PLAN OURS "plan"
#define SHARE OURS "%016" PRIx64 "-%u"

struct error *desk_init(struct desk *desk, const char *packed_path, uint64_t job)
{
    *desk = (struct desk){.plan.job = job};
    return text_set(&desk->path, "%s.parts", packed_path);
}

/* Opening a folder also makes NFS forget which names it found to be absent there. */
static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_in(const struct desk *desk, const char *name, int flags)
{
    AUTO_CLOSE int folder = open_folder(desk->path);
    return folder < 0 ? -1 : openat(folder, name, flags | O_CLOEXEC | O_NONBLOCK, 0666);
}

static void sweep(const struct desk *desk, const char *prefix)
{
    AUTO_CLOSEDIR DIR *folder = opendir(desk->path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (text_starts_with(entry->d_name, prefix))
            unlinkat(dirfd(folder), entry->d_name, 0);
}

void desk_deinit(struct desk *desk)
{
    /* The plan goes first. Who was still at work then sees that, and clears up after itself. */
    if (desk->posted && desk_find_plan(desk))
        sweep(desk, PLAN);
    if (desk->plan.attempt && !desk_find_plan(desk)) {
        char prefix[NAME_MAX];
        snprintf(prefix, sizeof prefix, OURS "%016" PRIx64, desk->plan.attempt);
        sweep(desk, prefix);
        rmdir(desk->path);
    }
    free(desk->path);
}

struct error *desk_post(struct desk *desk)
{
    if (mkdir(desk->path, 0700) && errno != EEXIST)
        return error_from_errno("cannot make %s", desk->path);
    sweep(desk, OURS);
    desk->plan.attempt = scramble(clock_read(CLOCK_REALTIME) ^ scramble((uint64_t)getpid())) | 1;
    desk->posted = true;
    AUTO_CLOSE int fd = open_in(desk, PLAN, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0 && write(fd, &desk->plan, sizeof desk->plan) == sizeof desk->plan &&
        !close(take_fd(&fd)))
        return NULL;
    struct error *error = error_from_errno("cannot write in %s", desk->path);
    sweep(desk, PLAN);
    return error;
}

bool desk_find_plan(struct desk *desk)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", desk->path);
    UNUSED_OK AUTO_CLOSE int refreshed = open_folder(dirname(parent));
    AUTO_CLOSE int fd = open_in(desk, PLAN, O_RDONLY);
    struct plan plan;
    if (fd < 0 || read(fd, &plan, sizeof plan) != sizeof plan || plan.job != desk->plan.job)
        return false;
    if (!desk->plan.attempt)
        desk->plan.attempt = plan.attempt;
    return plan.attempt == desk->plan.attempt;
}

static const char *claim_name(const struct desk *desk, unsigned share, char name[NAME_MAX])
{
    snprintf(name, NAME_MAX, SHARE ".claim", desk->plan.attempt, share);
    return name;
}

struct error *desk_claim(const struct desk *desk, unsigned share, int *fd)
{
    char name[NAME_MAX];
    *fd = open_in(desk, claim_name(desk, share, name), O_WRONLY | O_CREAT | O_EXCL);
    return *fd >= 0 || errno == EEXIST ? NULL : error_from_errno("cannot write in %s", desk->path);
}

void desk_release(const struct desk *desk, unsigned share)
{
    char name[NAME_MAX];
    sweep(desk, claim_name(desk, share, name));
}

uint64_t desk_last_sign(const struct desk *desk, unsigned share)
{
    char name[NAME_MAX];
    /* stat alone may answer from NFS's cache. */
    AUTO_CLOSE int fd = open_in(desk, claim_name(desk, share, name), O_RDONLY);
    struct stat status;
    return fd < 0 || fstat(fd, &status) ? 0 : files_time(&status);
}

struct error *desk_name_part(const struct desk *desk, unsigned share, char **path)
{
    return text_set(path, "%s/" SHARE ".part", desk->path, desk->plan.attempt, share);
}

bool desk_has_part(const struct desk *desk, const char *path)
{
    AUTO_CLOSE int fd = open_in(desk, strrchr(path, '/') + 1, O_RDONLY);
    return fd >= 0;
}
