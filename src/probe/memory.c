/* Files are used through syscall(), which is no cancellation point and which no tool wraps. */
#include "probe/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

bool memory_can_find(void)
{
    return environ;
}

/* bash has a getenv of its own, which allocates. */
static const char *value_of(const char *variable)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *name = variable, *at = *entry;
        while (*name && *name == *at)
            name++, at++;
        if (!*name && *at == '=')
            return at + 1;
    }
    return NULL;
}

bool memory_find(struct memory_file *file, const char *variable)
{
    const char *value = value_of(variable);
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

static void *map(size_t size, long flags, long fd, size_t offset)
{
    const long part =
        syscall(SYS_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE), flags, fd, offset);
    return part == -1 ? NULL : (void *)part;
}

void *memory_map(const struct memory_file *file, size_t offset, size_t size)
{
    long fd = is_ours(file) ? syscall(SYS_openat, AT_FDCWD, file->path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    void *part = NULL;
    if (syscall(SYS_lseek, fd, 0L, SEEK_END) >= (long)(offset + size))
        part = map(size, MAP_SHARED, fd, offset);
    syscall(SYS_close, fd);
    return part;
}

static void *allocate(size_t size, bool is_unshared)
{
    const int saved = errno;
    void *memory = map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory)
        syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
    if (memory && is_unshared && syscall(SYS_madvise, memory, size, MADV_WIPEONFORK)) {
        memory_free(memory, size);
        memory = NULL;
    }
    errno = saved;
    return memory;
}

void *memory_allocate(size_t size)
{
    return allocate(size, false);
}

void *memory_allocate_unshared(size_t size)
{
    return allocate(size, true);
}

void memory_free(void *memory, size_t size)
{
    const int saved = errno;
    syscall(SYS_munmap, memory, size);
    errno = saved;
}

bool memory_shares_pids(void)
{
    static _Atomic long sharer;
    const long own = syscall(SYS_getpid);
    if (sharer == own)
        return true;
    const int saved = errno;
    char link[24] = "";
    long pid = 0;
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", link, sizeof link - 1);
    for (const char *digit = link; *digit; digit++)
        pid = 10 * pid + (*digit - '0');
    errno = saved;
    if (pid == own)
        sharer = own;
    return pid == own;
}
