/* What /proc says about a thread, a process and the machine. A task can vanish at any time, so
 * failure is a plain `false`. */
#ifndef RANKPROF_RECORD_PROCFS_H
#define RANKPROF_RECORD_PROCFS_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/text.h"

/* A file of /proc/PID/task/TID, or -1. Keeping it open makes each reading one cheap call. */
int procfs_open(pid_t pid, pid_t tid, const char *name);

/* The whole of /proc/PID/NAME, followed by a NUL. */
bool procfs_read(pid_t pid, const char *name, struct buffer *content);

struct procfs_schedstat {
    uint64_t cpu_ns;      /* up to a tick behind while it runs */
    uint64_t runqueue_ns; /* without a wait that is still going on */
    uint64_t slices;      /* how often it got a CPU */
};
bool procfs_schedstat(int fd, struct procfs_schedstat *schedstat);

struct procfs_stat {
    char name[64];
    char state;
    bool exiting;
    pid_t parent;
    uint64_t user_ns, kernel_ns; /* coarse: from the kernel's ticks */
    uint64_t started_boot_ns;
    uint64_t rss_bytes; /* of the process */
};
bool procfs_stat(int fd, struct procfs_stat *stat);
bool procfs_process_stat(pid_t pid, struct procfs_stat *stat);

enum procfs_activity {
    PROCFS_HIDDEN, /* we may not look, or it is gone */
    PROCFS_RUNNABLE,
    PROCFS_BLOCKED,
};
enum procfs_activity procfs_syscall(int fd, uint64_t *sp, uint64_t *pc);

/* Both append. */
MUST_USE struct error *procfs_threads(pid_t pid, struct u32_vector *tids);
MUST_USE struct error *procfs_children(pid_t pid, pid_t tid, struct u32_vector *pids);

bool procfs_signal_pending(pid_t pid, int signal);

/* A number in /proc/sys/kernel, or `otherwise`. */
long procfs_sysctl(const char *name, long otherwise);

/* How far our time namespace has moved CLOCK_MONOTONIC. */
int64_t procfs_monotonic_offset_ns(void);

#endif
