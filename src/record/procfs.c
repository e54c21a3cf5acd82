#include "record/procfs.h"

#include <fcntl.h>

#include "base/scope.h"

#define PF_EXITING 4

static bool read_text(int fd, char *text, size_t size)
{
    ssize_t got = pread(fd, text, size - 1, 0);
    text[MAX(got, 0)] = 0;
    return got > 0;
}

int procfs_open(pid_t pid, pid_t tid, const char *name)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool procfs_read(pid_t pid, const char *name, struct buffer *content)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    AUTO_ERROR struct error *error = buffer_add_file(content, path, 256 * MIB);
    return !error;
}

bool procfs_schedstat(int fd, struct procfs_schedstat *schedstat)
{
    char text[96], *at = text;
    if (!read_text(fd, text, sizeof text))
        return false;
    schedstat->cpu_ns = strtoull(at, &at, 10);
    schedstat->runqueue_ns = strtoull(at, &at, 10);
    schedstat->slices = strtoull(at, &at, 10);
    return true;
}

bool procfs_stat(int fd, struct procfs_stat *stat)
{
    char text[1024];
    if (!read_text(fd, text, sizeof text))
        return false;
    /* The name may hold spaces and parentheses. */
    char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < 4)
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(at - name - 1), name + 1);
    stat->state = at[2];
    at += 3;
    uint64_t field[25]; /* numbered as in proc(5) */
    for (size_t i = 4; i < COUNT_OF(field); i++)
        field[i] = strtoull(at, &at, 10);
    uint64_t tick_ns = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    stat->parent = (pid_t)field[4];
    stat->exiting = field[9] & PF_EXITING;
    stat->user_ns = field[14] * tick_ns;
    stat->kernel_ns = field[15] * tick_ns;
    stat->started_boot_ns = field[22] * tick_ns;
    stat->rss_bytes = field[24] * (uint64_t)getpagesize();
    return true;
}

bool procfs_process_stat(pid_t pid, struct procfs_stat *stat)
{
    AUTO_CLOSE int fd = procfs_open(pid, pid, "stat");
    return procfs_stat(fd, stat);
}

enum procfs_activity procfs_syscall(int fd, uint64_t *sp, uint64_t *pc)
{
    /* "running", or the call's number, perhaps its arguments, SP and PC. */
    char text[256];
    if (!read_text(fd, text, sizeof text))
        return PROCFS_HIDDEN;
    if (text[0] == 'r')
        return PROCFS_RUNNABLE;
    *sp = *pc = 0;
    for (char *at = strchr(text, ' '); at; at = strchr(at + 1, ' ')) {
        *sp = *pc;
        *pc = strtoull(at, NULL, 16);
    }
    return *sp ? PROCFS_BLOCKED : PROCFS_HIDDEN;
}

struct error *procfs_threads(pid_t pid, struct u32_vector *tids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            TRY(u32_vector_push(tids, (uint32_t)strtoul(entry->d_name, NULL, 10)));
    return NULL;
}

struct error *procfs_children(pid_t pid, pid_t tid, struct u32_vector *pids)
{
    char name[64];
    snprintf(name, sizeof name, "task/%d/children", tid);
    AUTO(buffer) struct buffer content = {0};
    if (!procfs_read(pid, name, &content))
        return NULL;
    char *at = (char *)content.bytes;
    for (unsigned long child; (child = strtoul(at, &at, 10));)
        TRY(u32_vector_push(pids, (uint32_t)child));
    return NULL;
}

bool procfs_signal_pending(pid_t pid, int signal)
{
    static const char key[] = "\nShdPnd:";
    AUTO(buffer) struct buffer status = {0};
    const char *line =
        procfs_read(pid, "status", &status) ? strstr((char *)status.bytes, key) : NULL;
    return line && strtoull(line + strlen(key), NULL, 16) >> (signal - 1) & 1;
}

long procfs_sysctl(const char *name, long otherwise)
{
    char path[96], text[32];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return read_text(fd, text, sizeof text) ? strtol(text, NULL, 10) : otherwise;
}

int64_t procfs_monotonic_offset_ns(void)
{
    static const char key[] = "monotonic";
    char text[256];
    AUTO_CLOSE int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
    char *at = read_text(fd, text, sizeof text) ? strstr(text, key) : NULL;
    if (!at)
        return 0;
    int64_t seconds = strtoll(at + strlen(key), &at, 10);
    return seconds * (int64_t)SECOND + strtoll(at, NULL, 10);
}
