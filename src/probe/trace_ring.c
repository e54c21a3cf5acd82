/* System calls go through syscall(), which is no cancellation point and which no tool wraps. */
#include "probe/trace_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe/memory.h"
#include "probe/wake.h"

#define TURNS_PER_LAP 8
#define NAP_NS 500000

struct trace_control *trace_control;

static struct memory_file file;

void trace_attach(void)
{
    if (memory_find(&file, TRACE_VARIABLE))
        trace_control = memory_map(&file, 0, PROBE_PART_SIZE(struct trace_control));
}

void *trace_map(size_t offset, size_t size)
{
    return memory_map(&file, offset, size);
}

void trace_stop(enum trace_stop reason)
{
    uint64_t never = 0;
    uint32_t goes_on = TRACE_GOES_ON;
    atomic_compare_exchange_strong(&trace_control->stopped_at, &never, probe_ticks());
    atomic_compare_exchange_strong(&trace_control->stop, &goes_on, reason);
}

/* Naps are counted and not timed, since the whole job may be suspended for a while. */
static void await_room(struct ring_writer *writer, uint64_t written, size_t wanted)
{
    for (long naps = 0; !trace_control->stop; naps++) {
        const uint64_t used = written - writer->ring->taken;
        const bool rings = used >= writer->size / 4;
        if (rings && (!writer->has_rung || used >= writer->size / 2) && !naps)
            probe_wake(trace_control->recorder);
        writer->has_rung = rings;
        if (used <= writer->size - wanted)
            return;
        if (naps == TRACE_PATIENCE_S * (1000000000L / NAP_NS))
            trace_stop(TRACE_STOP_STALLED);
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, NAP_NS}, NULL);
    }
}

void ring_writer_turn(struct ring_writer *writer)
{
    const int saved = errno;
    uint8_t *const end = writer->bytes + writer->size;
    if (!writer->is_stopped) {
        const size_t stride = writer->size / TURNS_PER_LAP;
        if (writer->at >= end) {
            memcpy(writer->bytes, end, (size_t)(writer->at - end));
            writer->at -= writer->size;
            writer->offset += writer->size;
        }
        ring_writer_publish(writer);
        await_room(writer, (word)writer->at + writer->offset, stride + TRACE_RING_SLACK);
        writer->checkpoint = (size_t)(end - writer->at) > stride ? writer->at + stride : end;
        writer->is_stopped = trace_control->stop != TRACE_GOES_ON;
    }
    if (writer->is_stopped)
        writer->at = writer->checkpoint = end;
    errno = saved;
}

void ring_writer_release(struct ring_writer *writer)
{
    if (writer->ring->taken != (word)writer->at + writer->offset)
        return;
    const word page = (word)getpagesize(), first = ((word)writer->bytes + page - 1) & ~(page - 1);
    syscall(SYS_madvise, first, ((word)writer->bytes + writer->size - first) & ~(page - 1),
            MADV_REMOVE);
    writer->is_released = true;
}

void ring_writer_init(struct ring_writer *writer, struct trace_ring *ring, uint8_t *bytes,
                      size_t size)
{
    const uint64_t written = ring->written;
    uint8_t *at = bytes + (written & (size - 1));
    *writer = (struct ring_writer){
        .at = at, .offset = written - (word)at, .ring = ring, .bytes = bytes, .size = size};
    ring_writer_turn(writer);
}
