/* The reading end of a perf event's ring buffer. */
#ifndef RANKPROF_RECORD_RING_H
#define RANKPROF_RECORD_RING_H

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/error.h"

#define RING_MAX_RECORD 65536

/* All zeroes is a ring that is not mapped, and always empty. */
struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t tail, head;
};

/* `pages` is a power of two. A ring that is not `consumed` overwrites itself and is never read. */
MUST_USE struct error *ring_init(struct ring *ring, int fd, size_t pages, bool consumed);
void ring_deinit(struct ring *ring);

/* Takes in what was written so far, and returns how many bytes are free. */
size_t ring_refresh(struct ring *ring);

/* Changes whenever the thread gets a CPU or the ring a record. Costs no system call. */
uint64_t ring_stamp(const struct ring *ring);

/* The time of the oldest record; false if there is none. */
bool ring_peek(const struct ring *ring, uint64_t *time);

/* The oldest record, valid until ring_pop. One that wraps around is put together in `spare`. */
struct cursor ring_front(const struct ring *ring, uint8_t spare[RING_MAX_RECORD]);
void ring_pop(struct ring *ring);

#endif
