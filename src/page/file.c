/* Writes a page under a name of its own, and gives it the final one only when whole. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"
#include "page/page.h"

#define MOST_DRAFTS 1000
#define DOCTYPE "<!DOCTYPE html"

static struct error *cannot_write(const char *path)
{
    int cause = errno;
    const char *fix = cause == ENOENT ? "make its folder first"
                      : cause == ENOSPC || cause == EDQUOT || cause == EFBIG
                          ? "a page needs up to 5 MB; make room, or choose another folder"
                          : "choose another name or folder";
    return error_new("cannot write %s: %s; %s", path, strerror(cause), fix);
}

static struct error *check_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!fnmatch(FOLDER_RANK_PREFIX "[0-9]*" FOLDER_RANK_SUFFIX, slash ? slash + 1 : path, 0))
        return error_new("%s is named like a rank file; choose another name", path);
    AUTO_FREE char *copy = NULL;
    TRY(text_set(&copy, "%s", path));
    return access(dirname(copy), W_OK | X_OK) ? cannot_write(path) : NULL;
}

static bool is_web_page(const char *path)
{
    char start[sizeof DOCTYPE] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, start, strlen(DOCTYPE)) > 0 && !strcasecmp(start, DOCTYPE);
}

struct error *page_check_path(const char *path)
{
    struct stat status;
    if (lstat(path, &status))
        return errno == ENOENT ? check_name(path) : cannot_write(path);
    if (stat(path, &status))
        return error_from_errno("cannot write through the link %s", path);
    if (S_ISDIR(status.st_mode))
        return error_new("%s is a folder; --html takes the file to write, and then the profile",
                         path);
    if (S_ISREG(status.st_mode) && pack_is_at(path))
        return error_new("%s is a packed profile; --html takes the file to write, and then the "
                         "profile",
                         path);
    if (!S_ISREG(status.st_mode) || (status.st_size && !is_web_page(path)))
        return error_new("%s exists and is not a web page; choose another name", path);
    if (access(path, W_OK))
        return cannot_write(path);
    AUTO_FREE char *target = realpath(path, NULL);
    return check_name(target ? target : path);
}

static struct error *fill(int fd, const struct page *page, const char *path)
{
    AUTO_CLOSE int own = fd;
    for (size_t done = 0; done < page->html.size;) {
        ssize_t wrote = write(own, page->html.bytes + done, page->html.size - done);
        if (wrote < 0)
            return cannot_write(path);
        done += (size_t)wrote;
    }
    /* A network file system may tell of a full disk only now. */
    if ((fsync(own) && errno != EINVAL) || close(take_fd(&own)))
        return cannot_write(path);
    return NULL;
}

static struct error *replace(const struct page *page, const char *path)
{
    AUTO_FREE char *target = realpath(path, NULL);
    AUTO_FREE char *draft = NULL;
    if (!target)
        TRY(text_set(&target, "%s", path));
    /* A file that was private stays so. */
    struct stat status;
    mode_t mode = stat(path, &status) ? 0666 : status.st_mode & 0666;
    int fd = -1;
    for (int number = 0; fd < 0; number++) {
        TRY(text_set(&draft, "%s.%d.tmp", target, getpid() + number));
        fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd < 0 && (errno != EEXIST || number == MOST_DRAFTS))
            return cannot_write(path);
    }
    struct error *error = fill(fd, page, path);
    if (!error && rename(draft, target))
        error = cannot_write(path);
    if (error)
        unlink(draft);
    return error;
}

struct error *page_save(const struct page *page, const char *path)
{
    /* Making it can take minutes, and something else may have taken the name. */
    TRY(page_check_path(path));
    /* Writing takes a moment, so signals can wait until no draft would be left behind. */
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    struct error *error = replace(page, path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
