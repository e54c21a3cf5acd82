/* Files are used through syscall(), which is no cancellation point and which no tool wraps. */
#include "probe/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

bool memory_find(struct memory_file *file, const char *variable)
{
    const char *value = getenv(variable);
    size_t length = value ? strlen(value) : sizeof file->path;
    if (length >= sizeof file->path)
        return false;
    memcpy(file->path, value, length + 1);
    char *colon = strchr(file->path, ':');
    if (!colon)
        return false;
    *colon = '\0';
    file->name = colon + 1;
    return true;
}

static bool is_ours(const struct memory_file *file)
{
    static const char prefix[] = "/memfd:";
    char link[sizeof file->path + 32] = "";
    if (syscall(SYS_readlinkat, AT_FDCWD, file->path, link, sizeof link - 1) < 0 ||
        strncmp(link, prefix, sizeof prefix - 1) != 0)
        return false;
    const char *found = link + sizeof prefix - 1;
    size_t length = strlen(file->name);
    return strncmp(found, file->name, length) == 0 && (found[length] == ' ' || !found[length]);
}

void *memory_map(const struct memory_file *file, size_t offset, size_t size)
{
    long fd = is_ours(file) ? syscall(SYS_openat, AT_FDCWD, file->path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    void *part = MAP_FAILED;
    if (syscall(SYS_lseek, fd, 0L, SEEK_END) >= (long)(offset + size))
        part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, (off_t)offset);
    syscall(SYS_close, fd);
    return part == MAP_FAILED ? NULL : part;
}
