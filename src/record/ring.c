#include "record/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"

#define CACHE_LINE 64
#define PREFETCHED_BYTES 2048

struct error *ring_init(struct ring *ring, int fd, size_t pages, bool consumed)
{
    size_t page = (size_t)getpagesize();
    void *start =
        mmap(NULL, (1 + pages) * page, PROT_READ | (consumed ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        return error_from_errno("cannot lock memory for samples");
    *ring = (struct ring){.control = start, .data = (uint8_t *)start + page, .size = pages * page};
    return NULL;
}

void ring_deinit(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, ring->size + (size_t)getpagesize());
    *ring = (struct ring){0};
}

size_t ring_refresh(struct ring *ring)
{
    if (ring->control)
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->size - (ring->head - ring->tail);
}

uint64_t ring_stamp(const struct ring *ring)
{
    /* The kernel rewrites the control page, under this lock, each time it starts the timer. */
    return ring->control ? __atomic_load_n(&ring->control->lock, __ATOMIC_ACQUIRE) + ring->head : 0;
}

/* Records are made of aligned 8-byte words, so no word wraps around. */
static const void *word_at(const struct ring *ring, size_t offset)
{
    return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

static const struct perf_event_header *front_header(const struct ring *ring)
{
    return word_at(ring, 0);
}

bool ring_peek(const struct ring *ring, uint64_t *time)
{
    if (ring->tail == ring->head)
        return false;
    /* As the sampler sets them up, a sample starts with its time and other records end with it. */
    const struct perf_event_header *header = front_header(ring);
    size_t offset = header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - 8U;
    memcpy(time, word_at(ring, offset), sizeof *time);
    return true;
}

struct cursor ring_front(const struct ring *ring, uint8_t spare[RING_MAX_RECORD])
{
    const uint8_t *start = word_at(ring, 0);
    size_t size = front_header(ring)->size, before_end = (size_t)(ring->data + ring->size - start);
    /* The next record is likely another sample, long since out of the cache. */
    if (ring->tail + size != ring->head) {
        for (size_t offset = 0; offset < MIN(size, PREFETCHED_BYTES); offset += CACHE_LINE)
            __builtin_prefetch(word_at(ring, size + offset));
        __builtin_prefetch(word_at(ring, 2 * size - 8));
    }
    if (size <= before_end)
        return cursor_over(start, size);
    memcpy(spare, start, before_end);
    memcpy(spare + before_end, ring->data, size - before_end);
    return cursor_over(spare, size);
}

void ring_pop(struct ring *ring)
{
    ring->tail += front_header(ring)->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
