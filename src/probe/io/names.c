/* Files are used through syscall(), which is no cancellation point and which we do not wrap. */
#include "probe/io/names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A signal handler's stack can be small, so only a long path gets much of it. */
#define USUAL_ROOM 512
#define MOST_ROOM (2 * PATH_MAX + 2)
#define TOO_LONG 0xffff

struct facts {
    unsigned mode;
    bool is_unlinked;
    uint64_t size;
};

/* On Lustre and NFS, fstat would ask the servers. */
static bool learn(int fd, struct facts *facts)
{
    struct statx cached;
    struct stat status;
    if (!syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &cached))
        *facts = (struct facts){cached.stx_mode, !cached.stx_nlink, cached.stx_size};
    else if (errno != EBADF && !syscall(SYS_fstat, fd, &status))
        *facts = (struct facts){status.st_mode, !status.st_nlink, (uint64_t)status.st_size};
    else
        return false;
    return true;
}

/* Returns the length, which is `room` if it does not fit, and 0 on failure. */
static size_t read_link(int fd, char *text, size_t room)
{
    static const char folder[] = "/proc/thread-self/fd/";
    char link[sizeof folder + 10], *at = link + sizeof link;
    *--at = '\0';
    do
        *--at = (char)('0' + fd % 10);
    while (fd /= 10);
    at -= sizeof folder - 1;
    memcpy(at, folder, sizeof folder - 1);
    const long length = syscall(SYS_readlinkat, AT_FDCWD, at, text, room);
    return length > 0 ? (size_t)length : 0;
}

static bool starts_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && !memcmp(text, start, strlen(start));
}

__attribute__((noinline)) static unsigned name_link(int fd, struct facts facts, size_t room)
{
    static const char mark[] = " (deleted)";
    char *text = __builtin_alloca(room);
    size_t length = read_link(fd, text, room);
    if (length == room)
        return TOO_LONG;
    if (!length)
        return IO_FILE_UNKNOWN;
    if (*text != '/' || starts_with(text, length, "/memfd:"))
        return NO_FILE;
    if (facts.is_unlinked && length >= sizeof mark &&
        !memcmp(text + length - (sizeof mark - 1), mark, sizeof mark - 1))
        length -= sizeof mark - 1;
    return tables_file(text, length, facts.size);
}

unsigned name_descriptor(int fd, bool is_of_mpi, bool *may_keep)
{
    const int saved = errno;
    struct facts facts = {0};
    unsigned file = NO_FILE;
    /* closedir does not come to us. */
    *may_keep = fd >= 0 && learn(fd, &facts) && !S_ISDIR(facts.mode);
    if (!S_ISREG(facts.mode) && !S_ISDIR(facts.mode))
        file = *may_keep && fd <= STDERR_FILENO ? IO_FILE_STDIN + (unsigned)fd : NO_FILE;
    else if (is_of_mpi)
        file = IO_FILE_MPI;
    else if ((file = name_link(fd, facts, USUAL_ROOM)) == TOO_LONG)
        file = name_link(fd, facts, MOST_ROOM);
    errno = saved;
    return file == TOO_LONG ? IO_FILE_UNKNOWN : file;
}

/* Appends the steps of a path, which there is room for, to a folder that has no slash at its end.
 */
static size_t follow(char *text, size_t length, const char *path)
{
    while (*(path += strspn(path, "/"))) {
        const size_t step = strcspn(path, "/");
        if (step == 2 && starts_with(path, step, "..")) {
            while (length && text[--length] != '/')
                ;
        } else if (step != 1 || *path != '.') {
            text[length++] = '/';
            memcpy(text + length, path, step);
            length += step;
        }
        path += step;
    }
    if (!length)
        text[length++] = '/';
    return length;
}

__attribute__((noinline)) static unsigned name_text(int folder, const char *path, size_t room)
{
    char *text = __builtin_alloca(room);
    size_t length = 0;
    if (*path != '/' && folder == AT_FDCWD) {
        const long size = syscall(SYS_getcwd, text, room);
        length = size > 0 ? (size_t)size - 1 : errno == ERANGE ? room : 0;
    } else if (*path != '/' && folder >= 0) {
        length = read_link(folder, text, room);
    }
    if (length + strlen(path) + 2 > room)
        return TOO_LONG;
    if (*path != '/' && (!length || *text != '/'))
        return IO_FILE_UNKNOWN;
    length = follow(text, length == 1 ? 0 : length, path);
    if (starts_with(text, length, "/dev/") && !starts_with(text, length, "/dev/shm/"))
        return NO_FILE;
    return tables_file(text, length, 0);
}

unsigned name_path(int folder, const char *path)
{
    const int saved = errno;
    unsigned file = name_text(folder, path, USUAL_ROOM);
    if (file == TOO_LONG)
        file = name_text(folder, path, MOST_ROOM);
    errno = saved;
    return file == TOO_LONG ? IO_FILE_UNKNOWN : file;
}

unsigned name_failure(int folder, const char *path, int error)
{
    switch (error) {
    case ENOENT: /* A search along a list of folders would soon fill the table. */
    case ENOTDIR:
        return IO_FILE_NOT_FOUND;
    case EACCES: /* With these, the kernel has read the path. */
    case EBUSY:
    case EDQUOT:
    case EEXIST:
    case EIO:
    case EISDIR:
    case ELOOP:
    case ENOSPC:
    case ENOTEMPTY:
    case ENXIO:
    case EROFS:
    case ESTALE:
    case EXDEV:
        return path ? name_path(folder, path) : IO_FILE_UNKNOWN;
    default:
        return IO_FILE_UNKNOWN;
    }
}

unsigned name_by_looking(const char *path)
{
    const int saved = errno;
    const long fd = syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    unsigned file = NO_FILE;
    if (fd >= 0) {
        file = name_descriptor((int)fd, false, &(bool){false});
        syscall(SYS_close, fd);
    }
    errno = saved;
    return file;
}
