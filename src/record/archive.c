#include "record/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <linux/fs.h>

#include "base/scope.h"
#include "base/text.h"
#include "format/folder.h"

struct archive_copy {
    pthread_t thread;
    int source;
    const char *launch_folder;
    char *name;
    char *folder, *target;
    char *claim, *draft; /* in the launch's folder, where a killed copy blocks no later launch */
};

static void copy_free(struct archive_copy *copy)
{
    free(copy->name);
    free(copy->folder);
    free(copy->target);
    free(copy->claim);
    free(copy->draft);
    free(copy);
}

static struct error *copy_bytes(int source, int target, const struct stat *status)
{
    if (ioctl(target, FICLONE, source)) {
        for (off_t at = 0; at < status->st_size;) {
            ssize_t sent = sendfile(target, source, &at, 4 * MIB);
            if (sent < 0)
                return error_from_errno("copying failed");
            if (!sent)
                break;
        }
    }
    struct stat after;
    if (fstat(source, &after) || after.st_size != status->st_size ||
        memcmp(&after.st_mtim, &status->st_mtim, sizeof after.st_mtim) != 0)
        return error_new("it changed during the run");
    /* For a binary without a build id, the time is part of its identity. */
    futimens(target, (struct timespec[]){status->st_atim, status->st_mtim});
    return NULL;
}

static struct error *copy_make(const struct archive_copy *copy)
{
    if (!access(copy->target, F_OK))
        return NULL;
    /* The claim stays: other hosts may not see the copy yet, and a failure is not worth repeating
     * on every rank. */
    AUTO_CLOSE int claim = open(copy->claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0)
        return errno == EEXIST ? NULL : error_from_errno("cannot create %s", copy->claim);
    struct stat status;
    if (fstat(copy->source, &status))
        return error_from_errno("cannot examine it");
    struct statvfs disk;
    if (!statvfs(copy->launch_folder, &disk) && disk.f_blocks &&
        (uint64_t)status.st_size > disk.f_bavail * disk.f_frsize / 10)
        return error_new("it would take over a tenth of the free space");
    /* No more readable than the original. Writable, so that cp can merge the hosts' folders. */
    AUTO_CLOSE int draft = open(copy->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                (status.st_mode & 0444) | S_IRUSR | S_IWUSR);
    if (draft < 0)
        return error_from_errno("cannot create %s", copy->draft);
    struct error *error = copy_bytes(copy->source, draft, &status);
    if (!error && (close(take_fd(&draft)) || (mkdir(copy->folder, 0777) && errno != EEXIST) ||
                   rename(copy->draft, copy->target)))
        error = error_from_errno("cannot create %s", copy->target);
    if (error)
        unlink(copy->draft);
    return error;
}

static void *copy_run(void *argument)
{
    const struct archive_copy *copy = argument;
    struct error *error = copy_make(copy);
    return error ? error_wrap(error, "no copy of %s was saved", copy->name) : NULL;
}

static struct error *copy_start(struct archive_copy *copy, const struct archive *archive,
                                const char *id, const char *path)
{
    TRY(text_set(&copy->name, "%s", path));
    TRY(text_set(&copy->folder, "%s/" FOLDER_MODULES, archive->output));
    TRY(text_set(&copy->target, "%s/%s", copy->folder, id));
    TRY(text_set(&copy->claim, "%s/.claimed-%s", archive->launch_folder, id));
    TRY(text_set(&copy->draft, "%s/.copying-%s", archive->launch_folder, id));
    errno = pthread_create(&copy->thread, NULL, copy_run, copy);
    return errno ? error_from_errno("no copy of %s was saved", path) : NULL;
}

struct error *archive_add(struct archive *archive, int fd, const char *id, const char *path)
{
    struct stat status;
    if (fstat(fd, &status))
        return error_from_errno("no copy of %s was saved", path);
    uint64_t size = (uint64_t)status.st_size;
    if (size > ARCHIVE_MAX_FILE_MIB * MIB || archive->bytes + size > ARCHIVE_MAX_TOTAL_MIB * MIB)
        return error_new("no copy of %s was saved: the limits are %d MiB a file and %d MiB in all",
                         path, ARCHIVE_MAX_FILE_MIB, ARCHIVE_MAX_TOTAL_MIB);
    archive->bytes += size;
    TRY(archive_copies_reserve(&archive->copies, archive->copies.count + 1));
    struct archive_copy *copy = calloc(1, sizeof *copy);
    if (!copy)
        return error_no_memory();
    copy->source = fd;
    copy->launch_folder = archive->launch_folder;
    struct error *error = copy_start(copy, archive, id, path);
    if (error)
        copy_free(copy);
    else
        archive->copies.items[archive->copies.count++] = copy;
    return error;
}

struct error *archive_finish(struct archive *archive)
{
    struct error *first = NULL;
    vector_for_each (copy, &archive->copies) {
        void *error = NULL;
        pthread_join((*copy)->thread, &error);
        if (first)
            error_free(error);
        else
            first = error;
        copy_free(*copy);
    }
    archive_copies_deinit(&archive->copies);
    return first;
}
