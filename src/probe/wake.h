#ifndef RANKPROF_PROBE_WAKE_H
#define RANKPROF_PROBE_WAKE_H

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Makes the recorder take a step. It waits for that signal anyway, and passes it on to nobody.
 * Can change errno. */
static inline void probe_wake(long recorder)
{
    /* In a container its number can be somebody else's, though /proc is still the host's. */
    char link[24] = "";
    long pid = 0;
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", link, sizeof link - 1);
    for (const char *digit = link; *digit; digit++)
        pid = 10 * pid + (*digit - '0');
    if (recorder > 0 && pid == syscall(SYS_getpid))
        syscall(SYS_kill, recorder, SIGCHLD);
}

#endif
