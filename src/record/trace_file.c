#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/statvfs.h>

#include "base/scope.h"
#include "base/text.h"
#include "format/folder.h"
#include "record/turns.h"

#define MOST_RESERVE (1024 * MIB)
/* Many ranks fill it at once, and a check can be a network's trip. */
#define CHECKS_PER_RESERVE 256
#define GIVEN_BACK (2 * MIB)
#define LONGEST_WRITE (64 * KIB) /* the recorder gives up its core only between system calls */

/* UINT64_MAX if it is not known. */
static uint64_t free_bytes(int fd)
{
    struct statvfs status;
    return fstatvfs(fd, &status) || !status.f_blocks ? UINT64_MAX
                                                     : (uint64_t)status.f_bavail * status.f_frsize;
}

struct error *trace_file_init(struct trace_file *file, const char *folder, unsigned rank)
{
    AUTO_FREE char *path = NULL;
    TRY(text_set(&path, "%s/" FOLDER_TRACE_FORMAT, folder, rank));
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno("cannot create %s", path);
    *file = (struct trace_file){fd, TAKE(path), .reserve = free_bytes(fd) / 10};
    file->reserve = MIN(file->reserve, MOST_RESERVE);
    return NULL;
}

void trace_file_deinit(struct trace_file *file)
{
    if (file->path)
        close(file->fd);
    free(file->path);
    *file = (struct trace_file){0};
}

struct error *trace_file_check_room(struct trace_file *file, uint64_t size)
{
    if (file->end.size + size < file->checked_size + file->reserve / CHECKS_PER_RESERVE)
        return NULL;
    file->checked_size = file->end.size + size;
    const uint64_t left = free_bytes(file->fd);
    if (left >= file->reserve + size)
        return NULL;
    return error_new("the file system is nearly full, and its last %" PRIu64
                     " KiB are left for the job and its profile",
                     left / KIB);
}

static struct error *go_back(struct trace_file *file)
{
    struct error *error = error_from_errno("cannot write it");
    if ((error->errnum == ENOSPC || error->errnum == EDQUOT) && file->older.size)
        file->end = file->newer = file->older;
    /* If this fails too, a reader still stops at the torn batch. */
    (void)!ftruncate(file->fd, (off_t)file->end.size);
    return error;
}

struct error *trace_file_append(struct trace_file *file, const struct buffer *batch,
                                uint64_t until_ns)
{
    if (batch->failed)
        return error_no_memory();
    for (size_t done = 0; done < batch->size;) {
        turns_check();
        const ssize_t wrote =
            pwrite(file->fd, batch->bytes + done, MIN(batch->size - done, LONGEST_WRITE),
                   (off_t)(file->end.size + done));
        if (wrote < 0 && errno != EINTR)
            return go_back(file);
        done += (size_t)MAX(wrote, 0);
    }
    file->end = (struct trace_boundary){file->end.size + batch->size, until_ns};
    /* A short trace is not worth giving up whole, so its steps are smaller. */
    if (file->end.size - file->newer.size >= MIN(file->newer.size / 4, GIVEN_BACK)) {
        file->older = file->newer;
        file->newer = file->end;
    }
    return NULL;
}
