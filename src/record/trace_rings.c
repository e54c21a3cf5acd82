#include "record/trace_rings.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "format/trace_events.h"
#include "record/mpi_sites.h"
#include "record/tracing.h"

bool trace_ring_take(struct trace_ring *ring, const uint8_t *bytes, size_t size, uint64_t written,
                     struct buffer *out)
{
    const uint64_t taken = ring->taken, count = written - taken;
    if (count > size)
        return false;
    const size_t start = taken & (size - 1), first = MIN(count, size - start);
    buffer_add(out, bytes + start, first);
    buffer_add(out, bytes, count - first);
    ring->taken = written;
    return true;
}

void mpi_rings_unmap(struct mpi_rings *rings)
{
    vector_for_each (ring, rings)
        if (ring->memory)
            munmap(ring->memory, sizeof *ring->memory);
    mpi_rings_deinit(rings);
}

/* Leaves it unmapped if the file has no room for it, and then the probe stops the trace. */
static struct error *open_ring(struct recording *recording, size_t number)
{
    struct tracing *tracing = recording->tracing;
    const struct lane *lane = &recording->lanes.all.items[number];
    struct mpi_ring *ring = &tracing->rings.items[number];
    struct stat status;
    if (fstat(tracing->memory_fd, &status) || (size_t)status.st_size < TRACE_RING_AT(number + 1))
        return NULL;
    uint32_t thread;
    if (lane->own_record)
        TRY(tracing_thread(recording, lane->record, &thread));
    else
        TRY(tracing_thread_of(tracing, lane->memory->pid, lane->memory->tid, &thread));
    TRY(trace_writer_new_stream(&tracing->writer, thread, (uint32_t)number + 1, &ring->stream));
    void *memory = mmap(NULL, sizeof *ring->memory, PROT_READ | PROT_WRITE, MAP_SHARED,
                        tracing->memory_fd, (off_t)TRACE_RING_AT(number));
    if (memory == MAP_FAILED)
        return error_from_errno("cannot map a thread's events");
    ring->memory = memory;
    /* A script has run a second MPI program, whose collectives count from 1 again. */
    tracing->is_unmatched |= lane->memory->pid != recording->lanes.all.items[0].memory->pid;
    return NULL;
}

/* What the thread has not written yet. Returns how far it had written then. */
static uint64_t note_unwritten(const struct recording *recording, const struct lane *lane,
                               const struct trace_mpi_ring *ring, uint64_t until,
                               struct buffer *tail)
{
    struct probe_position position;
    lane_position(lane, &position);
    const uint64_t before = ring->ring.written, repeats = ring->repeats, ticks = ring->repeat_ticks;
    const uint64_t written = ring->ring.written, entered = position.entered;
    uint8_t bytes[EVENT_MOST_BYTES], *at = bytes;
    if (repeats && written == before)
        at = event_put_repeats(at, (uint32_t)repeats, ticks);
    if (entered && entered < until && !position.paused && position.site - 1 < lane->sites.count) {
        const struct rank_site *site =
            &recording->rank.mpi.sites.items[lane->sites.items[position.site - 1]];
        if (trace_filter_admits(&recording->tracing->request->filter, site->function)) {
            at = event_put(event_put_other(at, EVENT_UNDER_WAY), position.site - 1);
            at = event_put(event_put(at, entered), until - entered);
        }
    }
    buffer_add(tail, bytes, (size_t)(at - bytes));
    return written;
}

/* A thread that died in a call, as in MPI_Abort, was in it only so long. */
static uint64_t end_of_lane(const struct recording *recording, const struct lane *lane,
                            uint64_t until)
{
    if (!lane->own_record)
        return until;
    vector_for_each (thread, &recording->threads)
        if ((*thread)->index == lane->record)
            return until;
    const uint64_t end_ns = recording->rank.threads.items[lane->record].end_ns;
    return MIN(until, tracing_ticks_at(recording->tracing, recording->epoch.monotonic_ns + end_ns));
}

static struct error *take_ring(struct recording *recording, size_t number, uint64_t until)
{
    struct tracing *tracing = recording->tracing;
    const struct mpi_ring *ring = &tracing->rings.items[number];
    struct trace_mpi_ring *memory = ring->memory;
    struct trace_stream *stream = &tracing->writer.streams.items[ring->stream];
    struct lane *lane = &recording->lanes.all.items[number];
    const uint64_t written =
        until ? note_unwritten(recording, lane, memory, end_of_lane(recording, lane, until),
                               &stream->tail)
              : memory->ring.written;
    if (!trace_ring_take(&memory->ring, memory->bytes, TRACE_RING_SIZE, written, &stream->events))
        return error_new("the program has written over its events");
    /* Only now, so that every site that those events name is there. */
    TRY(mpi_sites_read(recording, lane));
    while (stream->sites.count < lane->sites.count)
        TRY(u32_vector_push(&stream->sites, lane->sites.items[stream->sites.count]));
    tracing->writer.counts[TRACE_CALLS] += memory->calls;
    tracing->writer.counts[TRACE_OPERATIONS] += memory->operations;
    return NULL;
}

struct error *mpi_rings_take(struct recording *recording, uint64_t until)
{
    struct tracing *tracing = recording->tracing;
    if (!tracing->control || !tracing->control->wants_mpi)
        return NULL;
    tracing->writer.counts[TRACE_CALLS] = tracing->writer.counts[TRACE_OPERATIONS] = 0;
    TRY(mpi_rings_resize(&tracing->rings, recording->lanes.all.count));
    for (size_t i = 0; i < tracing->rings.count; i++) {
        if (!tracing->rings.items[i].memory && recording->lanes.all.items[i].sites.count)
            TRY(open_ring(recording, i));
        if (tracing->rings.items[i].memory)
            TRY(take_ring(recording, i, until));
    }
    return NULL;
}
