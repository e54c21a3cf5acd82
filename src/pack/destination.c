#include "pack/destination.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"
#include "pack/reader.h"

static struct error *check_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!fnmatch(FOLDER_RANK_PREFIX "[0-9]*", slash ? slash + 1 : path, 0) &&
        (!fnmatch("*" FOLDER_RANK_SUFFIX, path, 0) || !fnmatch("*" FOLDER_TRACE_SUFFIX, path, 0)))
        return error_new("%s is named like a rank file; choose another name", path);
    AUTO_FREE char *copy = NULL;
    TRY(text_set(&copy, "%s", path));
    return access(dirname(copy), W_OK | X_OK) ? error_cannot_write(path) : NULL;
}

static bool is_empty_folder(const char *path)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    return folder != NULL;
}

static bool is_current_folder(const struct stat *status)
{
    struct stat here;
    return !stat(".", &here) && here.st_dev == status->st_dev && here.st_ino == status->st_ino;
}

static struct error *check_occupant(const struct destination *destination, const char *path,
                                    const struct stat *status)
{
    bool is_file = S_ISREG(status->st_mode), is_folder = S_ISDIR(status->st_mode);
    if (is_folder && !destination->is_folder)
        return error_new("%s is a folder; %s", path, destination->usage);
    if (is_current_folder(status))
        return error_new("%s is the current folder; name a new one", path);
    if (destination->is_folder ? is_folder : is_file) {
        if (is_file ? !status->st_size : is_empty_folder(path))
            return NULL;
        if (destination->recognises && destination->recognises(path))
            return NULL;
    }
    if (is_file && pack_is_at(path))
        return error_new("%s is a packed profile; %s", path, destination->usage);
    return error_new("%s exists and is not %s; choose another name", path, destination->noun);
}

struct error *destination_check(const struct destination *destination, const char *path)
{
    struct stat status;
    if (lstat(path, &status))
        return errno == ENOENT ? check_name(path) : error_cannot_write(path);
    if (stat(path, &status))
        return error_from_errno("cannot write through the link %s", path);
    TRY(check_occupant(destination, path, &status));
    if (access(path, W_OK))
        return error_cannot_write(path);
    AUTO_FREE char *target = realpath(path, NULL);
    return check_name(target ? target : path);
}

struct error *destination_publish(const struct destination *destination, struct draft *draft)
{
    TRY(draft_close(draft));
    TRY(destination_check(destination, draft->path));
    return draft_publish(draft);
}
