/* A process's entry in the shared memory, and its lock. */
#include "probe/heap/books.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe/heap/watch.h"
#include "probe/memory.h"
#include "probe/wake.h"

#define SPINS 200
#define YIELDS 200
#define NAPS 5000 /* of a millisecond; counted and not timed, since the job may be suspended */
#define CROWDED_BITS 18

_Thread_local struct heap_thread heap_thread __attribute__((tls_model("initial-exec")));
struct books *books;
struct heap_memory *heap_memory;

/* The first call comes while there is only one thread, as in next_find. */
bool books_open(void)
{
    static volatile bool was_tried;
    if (books)
        return !books->are_closed;
    if (was_tried || !memory_can_find())
        return false;
    was_tried = true;
    const int errnum = errno;
    struct memory_file file;
    if (memory_find(&file, HEAP_VARIABLE) && (heap_memory = memory_map(&file, 0, HEAP_FILE_SIZE)))
        books = memory_allocate_unshared(sizeof *books);
    errno = errnum;
    return books;
}

void books_close(enum heap_news why)
{
    books->are_closed = true;
    if (books->process)
        books->process->news |= why;
}

/* A script can run thousands of small commands, which must leave room for the program. */
static bool is_crowded(void)
{
    return heap_memory->process_count > HEAP_MAX_PROCESSES / 2 ||
           heap_memory->site_count > HEAP_MAX_SITES / 2;
}

uint64_t books_stratum(const struct pace *pace)
{
    const uint64_t stratum = pace_stratum(pace);
    if (books->follow.samples < PACE_EXACT_SAMPLES && is_crowded())
        return MAX(stratum, UINT64_C(1) << (books->process ? CROWDED_BITS : HEAP_EXACT_BITS));
    return stratum;
}

static void copy_name(char to[HEAP_NAME_SIZE], const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    memcpy(to, name, strnlen(name, HEAP_NAME_SIZE - 1));
}

static bool claim_entry(void)
{
    const uint32_t index = heap_memory->process_count++;
    if (index >= HEAP_MAX_PROCESSES) {
        books->are_closed = true;
        return false;
    }
    /* It has the lock, and the stack may be a signal handler's. */
    static char path[4096];
    const long length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    path[MAX(length, 0)] = '\0';
    struct heap_process *process = &heap_memory->processes[index];
    copy_name(process->program, path);
    copy_name(process->allocator, original.allocator);
    process->started = probe_ticks();
    process->step_bits = probe_beat_bits() + HEAP_FIRST_STEP_BITS;
    process->pid = (uint32_t)syscall(SYS_getpid);
    books->process = process;
    return true;
}

static bool try_lock(void)
{
    uint32_t version = atomic_load_explicit(&books->version, memory_order_relaxed);
    return !(version & 1) && atomic_compare_exchange_weak(&books->version, &version, version + 1);
}

/* Its holder may have left a signal handler by longjmp, or be stopped by a garbage collector. */
static bool await_lock(void)
{
    for (int tries = 0; tries < SPINS + YIELDS + NAPS && !books->are_closed; tries++) {
        if (try_lock())
            return true;
        if (tries >= SPINS + YIELDS)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        else if (tries >= SPINS)
            syscall(SYS_sched_yield);
    }
    if (!books->are_closed)
        books_close(HEAP_GAVE_UP);
    return false;
}

bool books_lock(void)
{
    if (heap_thread.holds_lock || books->are_closed)
        return false;
    heap_thread.holds_lock = true;
    heap_thread.kept_errno = errno;
    if (!try_lock() && !await_lock()) {
        errno = heap_thread.kept_errno;
        heap_thread.holds_lock = false;
        return false;
    }
    if (books->process || claim_entry())
        return true;
    books_unlock();
    return false;
}

void books_unlock(void)
{
    const bool has_news = books->has_news;
    books->has_news = false;
    /* It is even already if a signal handler has forked meanwhile. */
    atomic_store_explicit(&books->version,
                          (atomic_load_explicit(&books->version, memory_order_relaxed) | 1) + 1,
                          memory_order_release);
    if (has_news)
        probe_wake(heap_memory->recorder);
    errno = heap_thread.kept_errno;
    heap_thread.holds_lock = false;
}

/* Says that the probe is here, even if the program never allocates. */
__attribute__((constructor)) static void start(void)
{
    if (!next_are_found() || !books_open())
        return;
    const int errnum = errno;
    const char *other = watch_find_bypass();
    if ((other || !is_crowded()) && books_lock()) {
        if (other) {
            memset(books->process->allocator, 0, HEAP_NAME_SIZE);
            copy_name(books->process->allocator, other);
            books_close(HEAP_BYPASSED);
        }
        books_unlock();
    }
    errno = errnum;
}

/* What is freed after this is still seen. */
__attribute__((destructor)) static void finish(void)
{
    if (!books || !books->process)
        return;
    books->process->exited = probe_ticks();
    books->process->news |= HEAP_EXITED;
}
