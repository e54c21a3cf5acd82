#ifndef RANKPROF_PROBE_WAKE_H
#define RANKPROF_PROBE_WAKE_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/memory.h"

/* Makes the recorder take a step. It waits for that signal anyway, and passes it on to nobody.
 * Can change errno. */
static inline void probe_wake(long recorder)
{
    if (recorder > 0 && memory_shares_pids())
        syscall(SYS_kill, recorder, SIGCHLD);
}

#endif
