/* Gives each thread that calls MPI a lane, and takes it back when the thread ends. */
#include "probe/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe/lock.h"
#include "probe/memory.h"
#include "probe/process.h"

/* Before glibc 2.34 only programs with threads have these. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

_Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));

static struct lock lock;
static struct thread *idle_threads[2]; /* by `is_private` */
static pthread_key_t key;
static bool has_begun, has_key;

/* A later destructor that calls MPI makes the thread begin again. */
static void thread_end(void *data)
{
    struct thread *thread = data;
    this_thread = NULL;
    if (!thread->tally.lane)
        return;
    if (thread->tracer)
        thread->tracer->writer.is_released = false;
    lock_take(&lock);
    thread->next_idle = idle_threads[thread->is_private];
    idle_threads[thread->is_private] = thread;
    lock_release(&lock);
}

static struct thread *take_idle(bool is_private)
{
    lock_take(&lock);
    struct thread *thread = idle_threads[is_private];
    if (thread)
        idle_threads[is_private] = thread->next_idle;
    lock_release(&lock);
    return thread;
}

/* Threads that come and go would pile them up. Those behind a released one ended earlier. */
static void release_idle_rings(void)
{
    lock_take(&lock);
    for (struct thread *it = idle_threads[false];
         it && it->tracer && !it->tracer->writer.is_released; it = it->next_idle)
        ring_writer_release(&it->tracer->writer);
    lock_release(&lock);
}

static struct thread *create(struct probe_lane *lane, bool is_private)
{
    struct thread *thread = lane ? memory_allocate(sizeof *thread) : NULL;
    if (!thread)
        return NULL;
    madvise(thread, sizeof *thread, MADV_WIPEONFORK);
    thread->is_private = is_private;
    thread->tally.lane = lane;
    thread->threshold_bits = (uint8_t)(probe_beat_bits() + 1);
    thread->grid_bits = (uint8_t)(probe_beat_bits() + PROBE_GRID_BITS);
    lane->position.left = thread->begun = thread->level_since = thread->level_opened =
        probe_ticks();
    return thread;
}

static struct thread *find_or_create(void)
{
    size_t lane = 0;
    struct thread *thread = create(process_claim_lane(&lane), false);
    if (thread && tracer_is_wanted()) {
        release_idle_rings();
        thread->tracer = tracer_create(lane);
    }
    if (!thread)
        thread = take_idle(false);
    if (!thread && tracer_is_wanted())
        trace_stop(TRACE_STOP_NO_RING);
    /* Its requests and communicators must be followed all the same. */
    if (!thread)
        thread = take_idle(true);
    if (!thread)
        thread = create(memory_allocate(sizeof(struct probe_lane)), true);
    return thread;
}

struct thread *thread_begin(void)
{
    if (!process.pid)
        process.pid = getpid();
    if (getpid() != process.pid)
        return NULL;
    int saved = errno;
    lock_take(&lock);
    if (has_begun)
        process.concurrent = true; /* whatever level the program asked for */
    else
        has_key = pthread_key_create && pthread_key_create(&key, thread_end) == 0;
    has_begun = true;
    lock_release(&lock);

    this_thread = find_or_create();
    if (!this_thread)
        process.header->uncounted_calls++;
    else if (has_key)
        pthread_setspecific(key, this_thread);
    errno = saved;
    return this_thread;
}
