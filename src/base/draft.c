#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/scope.h"
#include "base/text.h"

#define MOST_DRAFTS 1000
#define DEEPEST_FOLDER 8

struct error *error_cannot_write(const char *path)
{
    int cause = errno;
    const char *fix = cause == ENOENT ? "make its folder first"
                      : cause == ENOSPC || cause == EDQUOT || cause == EFBIG
                          ? "make room, or choose another folder"
                          : "choose another name or folder";
    return error_new("cannot write %s: %s; %s", path, strerror(cause), fix);
}

/* With bare system calls, since readdir allocates. Links are not followed. */
static bool remove_at(int parent, const char *name, unsigned depth)
{
    if (!unlinkat(parent, name, 0))
        return true;
    AUTO_CLOSE int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || depth == DEEPEST_FOLDER)
        return false;
    alignas(struct dirent64) char entries[4096];
    /* Some file systems skip entries when others are removed, so read until none goes. */
    for (bool any_went = true; any_went && !lseek(folder, 0, SEEK_SET);) {
        any_went = false;
        for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
            for (long at = 0; at < size;) {
                const struct dirent64 *entry = (const void *)(entries + at);
                if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                    any_went |= remove_at(folder, entry->d_name, depth + 1);
                at += entry->d_reclen;
            }
    }
    return !unlinkat(parent, name, AT_REMOVEDIR);
}

void draft_remove(const struct draft *draft)
{
    if (draft->name)
        remove_at(AT_FDCWD, draft->name, 0);
}

/* Makes a new file or folder beside the target, and returns its name; or NULL, and sets errno. */
static char *create(struct draft *draft)
{
    /* What was private stays so. */
    struct stat status;
    mode_t mode = draft->is_folder ? 0777 : 0666;
    if (!stat(draft->target, &status))
        mode &= status.st_mode;
    for (int number = 0; number < MOST_DRAFTS; number++) {
        char *name;
        if (asprintf(&name, "%s.%d.tmp", draft->target, getpid() + number) < 0)
            return NULL;
        if (!draft->is_folder)
            draft->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->is_folder ? !mkdir(name, mode) : draft->fd >= 0)
            return name;
        int cause = errno;
        free(name);
        if ((errno = cause) != EEXIST)
            break;
    }
    return NULL;
}

struct error *draft_init(struct draft *draft, const char *path, bool is_folder)
{
    *draft = (struct draft){.fd = -1, .is_folder = is_folder};
    TRY(text_set(&draft->path, "%s", path));
    if (!(draft->target = realpath(path, NULL)))
        TRY(text_set(&draft->target, "%s", path));
    draft->name = create(draft);
    return draft->name ? NULL : error_cannot_write(path);
}

void draft_deinit(struct draft *draft)
{
    if (draft->name)
        scope_close(&draft->fd);
    draft_remove(draft);
    free(draft->name);
    free(draft->target);
    free(draft->path);
    *draft = (struct draft){0};
}

struct error *draft_close(struct draft *draft)
{
    /* A network file system may tell of a full disk only now. */
    if (draft->fd >= 0 && ((fsync(draft->fd) && errno != EINVAL) || close(take_fd(&draft->fd))))
        return error_cannot_write(draft->path);
    return NULL;
}

/* A rename replaces only an empty folder, so the old one steps aside. */
static struct error *replace_folder(struct draft *draft)
{
    AUTO_FREE char *aside = create(draft);
    if (!aside)
        return error_cannot_write(draft->path);
    if (rename(draft->target, aside)) {
        struct error *error = error_cannot_write(draft->path);
        rmdir(aside);
        return error;
    }
    if (rename(draft->name, draft->target)) {
        struct error *error = error_cannot_write(draft->path);
        return rename(aside, draft->target) ? error_wrap(error, "the old folder is now %s", aside)
                                            : error;
    }
    remove_at(AT_FDCWD, aside, 0);
    return NULL;
}

struct error *draft_publish(struct draft *draft)
{
    if (rename(draft->name, draft->target)) {
        if (!draft->is_folder || (errno != ENOTEMPTY && errno != EEXIST))
            return error_cannot_write(draft->path);
        TRY(replace_folder(draft));
    }
    free(TAKE(draft->name));
    return NULL;
}
