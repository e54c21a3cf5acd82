/* Gives each thread a lane and its rows, and takes the lane back when the thread ends. */
#include "probe/openmp_member.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/loader.h"
#include "probe/lock.h"
#include "probe/memory.h"
#include "probe/openmp_events.h"
#include "probe/openmp_paths.h"
#include "probe/openmp_trace.h"
#include "probe/process.h"

/* Before glibc 2.34 only programs with threads have these. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

#define LANE_SIZE PROBE_PART_SIZE(struct openmp_lane)
#define LANE_HEAD PROBE_PART_SIZE(char[offsetof(struct openmp_lane, rows)])

struct openmp_header *openmp_header;
_Thread_local struct member *this_member __attribute__((tls_model("initial-exec")));

static struct memory_file memory;
static void *_Atomic runtime_address;
static pthread_key_t key;
static atomic_bool has_key;

/* The lanes of ended threads. A forked child finds none. */
static struct pool {
    struct lock lock;
    struct member *idle;
} * _Atomic pool;

bool runtime_attach(void)
{
    if (!openmp_header && memory_find(&memory, OPENMP_VARIABLE) &&
        (openmp_header = memory_map(&memory, 0, PROBE_PART_SIZE(struct openmp_header))))
        openmp_header->news |= OPENMP_LOADED;
    return openmp_header;
}

static void openmp_thread_end(void *data)
{
    struct member *member = data;
    this_member = NULL;
    if (!member->lane)
        return;
    openmp_retire(member);
    if (member->is_traced && member->number < OPENMP_OWN_LANES)
        openmp_trace_end(member);
    if (member->number >= OPENMP_OWN_LANES) {
        lock_take(&pool->lock);
        member->next_idle = pool->idle;
        pool->idle = member;
        lock_release(&pool->lock);
    } else if (member->has_opened) { /* its workers may yet look at its teams and openings */
        openmp_paths_forget(member);
        munmap((char *)member->lane + LANE_HEAD, LANE_SIZE - LANE_HEAD);
    } else {
        munmap(member->lane, LANE_SIZE);
        munmap(member, sizeof *member);
    }
}

void runtime_adopt(void *runtime)
{
    const char *name = loader_file_name(runtime);
    if (atomic_exchange(&runtime_address, runtime))
        return;
    memcpy(openmp_header->runtime, name, strnlen(name, sizeof openmp_header->runtime - 1) + 1);
    has_key = pthread_key_create && pthread_key_create(&key, openmp_thread_end) == 0;
    paths_prepare(runtime);
    pool = memory_allocate_unshared(sizeof *pool);
}

static struct member *take_idle(void)
{
    lock_take(&pool->lock);
    struct member *member = pool->idle;
    if (member) {
        pool->idle = member->next_idle;
        member->lane->is_reused = true;
    }
    lock_release(&pool->lock);
    return member;
}

static struct member *create(void)
{
    const uint32_t number =
        openmp_header->lanes < OPENMP_MAX_LANES ? openmp_header->lanes++ : OPENMP_MAX_LANES;
    struct openmp_lane *lane =
        number < OPENMP_MAX_LANES ? memory_map(&memory, OPENMP_LANE_AT(number), LANE_SIZE) : NULL;
    struct member *member = lane ? memory_allocate_unshared(sizeof *member) : NULL;
    if (!member) {
        if (lane)
            munmap(lane, LANE_SIZE);
        openmp_header->lanes = OPENMP_MAX_LANES; /* to try for every region would be slow */
        return NULL;
    }
    member->lane = lane;
    member->number = (uint16_t)number;
    lane->runtime_address = (word)runtime_address;
    lane->probe_address = (word)create;
    /* Row 0 is the region of all that finds the table full. */
    lane->rows[0].kind = CONSTRUCT_REGION;
    lane->row_count = 1;
    if (openmp_is_traced())
        openmp_trace_begin(member, memory_map(&memory, OPENMP_RING_AT(number), OPENMP_RING_PART));
    lane->since = probe_ticks();
    lane->pid = (uint32_t)getpid();
    return member;
}

static void announce(const struct member *member)
{
    const uint32_t tid = (uint32_t)syscall(SYS_gettid), number = openmp_header->claim_count++;
    struct openmp_claim *claim = &openmp_header->claims[number % OPENMP_CLAIMS];
    claim->ticks = probe_ticks();
    claim->tid = tid;
    claim->lane = member->number;
    claim->is_worker = member->is_worker;
    claim->number = number + 1;
}

struct member *member_begin(bool is_worker)
{
    const int saved = errno;
    struct member *member = pool ? take_idle() : NULL;
    if (pool && !member)
        member = create();
    if (member) {
        member->is_worker = is_worker;
        announce(member);
        if (has_key)
            pthread_setspecific(key, member);
    } else {
        openmp_header->unobserved++;
    }
    errno = saved;
    return this_member = member;
}

uint16_t member_add_row(struct member *member, uint16_t *slot, enum construct_kind kind,
                        word address, word body, uint16_t region)
{
    struct openmp_lane *lane = member->lane;
    const uint32_t count = lane->row_count;
    /* Each kind has a last row, in the order of the kinds. */
    const uint32_t overflow = OPENMP_MAX_ROWS - CONSTRUCT_KIND_COUNT;
    if (count == overflow) {
        for (unsigned other = 0; other < CONSTRUCT_KIND_COUNT; other++)
            lane->rows[overflow + other].kind = (uint16_t)other;
        lane->row_count = OPENMP_MAX_ROWS;
    }
    if (count >= overflow)
        return kind == CONSTRUCT_REGION ? 0 : (uint16_t)(overflow + kind);
    lane->rows[count] = (struct openmp_row){
        .address = address, .body = body, .kind = (uint16_t)kind, .region = region};
    atomic_store_explicit(&lane->row_count, count + 1, memory_order_release);
    *slot = (uint16_t)(count + 1);
    return (uint16_t)count;
}
