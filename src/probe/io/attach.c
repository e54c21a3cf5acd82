#include "probe/io/attach.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/at_fork.h"
#include "probe/io/streams.h"
#include "probe/io/wrappers.h"
#include "probe/memory.h"

static _Atomic uint32_t *process; /* its id, where a forked child finds 0 */

static _Thread_local struct {
    uint32_t pid, tid;
} thread __attribute__((tls_model("initial-exec")));

static void attach(void)
{
    struct memory_file file;
    struct io_memory *memory;
    if (!memory_find(&file, IO_VARIABLE) ||
        !(process = memory_allocate_unshared(sizeof *process)) ||
        !(memory = memory_map(&file, 0, sizeof *memory)))
        return;
    *process = (uint32_t)syscall(SYS_getpid);
    memory->news |= IO_NEWS_LOADED | (streams_observe() ? 0 : IO_NEWS_NO_STDIO);
    io_memory = memory;
}

bool io_try_to_attach(void)
{
    static atomic_bool has_tried;
    if (has_tried || !memory_can_find() || atomic_exchange(&has_tried, true))
        return false;
    const int saved = errno;
    attach();
    errno = saved;
    return io_memory;
}

static void in_forked_child(void)
{
    *process = (uint32_t)syscall(SYS_getpid);
}

__attribute__((constructor)) static void on_load(void)
{
    const int saved = errno;
    wrappers_find_targets();
    if (io_attach() && register_at_fork)
        register_at_fork(NULL, NULL, in_forked_child, NULL);
    errno = saved;
}

/* A child of _Fork or clone has run no handler, and finds 0. */
bool io_has_own_memory(void)
{
    const uint32_t pid = (uint32_t)syscall(SYS_getpid);
    uint32_t known = 0;
    return atomic_compare_exchange_strong(process, &known, pid) || known == pid;
}

void io_identify(struct io_key *key)
{
    if (UNLIKELY(!thread.tid || thread.pid != *process)) {
        key->tid = (uint32_t)syscall(SYS_gettid);
        key->pid = (uint32_t)syscall(SYS_getpid);
        if (!io_has_own_memory())
            return;
        thread.tid = key->tid;
        atomic_signal_fence(memory_order_release);
        thread.pid = key->pid;
    }
    key->pid = thread.pid;
    key->tid = thread.tid;
}
