/*
 * stall HZ BYTES SECONDS: samples itself as prof-run would, with so many bytes of stack a sample,
 * while it watches the clock. Prints each gap in which a sample was taken, in nanoseconds.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/clock.h"
#include "record/perf_event.h"

#define RING_BYTES (512 * KIB)
#define MOST_BYTES 65024
#define MOST_GAPS 65536

static uint64_t gaps[MOST_GAPS];

static uint64_t head_of(const struct perf_event_mmap_page *ring)
{
    return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
}

/* A sample can come between reading the clock and reading the ring, so a gap spans two turns. */
__attribute__((noinline)) static size_t watch(struct perf_event_mmap_page *ring, uint64_t ns)
{
    size_t count = 0;
    uint64_t last = clock_read(CLOCK_MONOTONIC), seen = head_of(ring);
    for (const uint64_t end = last + ns; last < end && count < MOST_GAPS;) {
        const uint64_t before = last;
        last = clock_read(CLOCK_MONOTONIC);
        if (head_of(ring) == seen)
            continue;
        last = clock_read(CLOCK_MONOTONIC);
        gaps[count++] = last - before;
        ring->data_tail = seen = head_of(ring);
    }
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: stall HZ BYTES SECONDS");
    const uint64_t rate = strtoul(argv[1], NULL, 10), bytes = strtoul(argv[2], NULL, 10);
    /* The kernel copies no more stack than there is. */
    volatile char depth[MOST_BYTES];
    for (size_t i = 0; i < sizeof depth; i++)
        depth[i] = 0;

    struct perf_event_attr attr =
        sample_event(SECOND / MAX(rate, 1), MIN(bytes, MOST_BYTES) / 8 * 8, false);
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    const int fd = event_open(attr, 0);
    if (fd < 0)
        err(1, "perf_event_open");
    void *ring =
        mmap(NULL, RING_BYTES + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED)
        err(1, "cannot map the ring");

    const size_t count = watch(ring, (uint64_t)(strtod(argv[3], NULL) * SECOND));
    for (size_t i = 0; i < count; i++)
        printf("%zu\n", (size_t)gaps[i]);
    return 0;
}
