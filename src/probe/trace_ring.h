/*
 * The probe's end of a ring. To add records of up to TRACE_RING_SLACK bytes, write them at `at`,
 * and give their end to ring_writer_advance. The recorder sees them after ring_writer_publish.
 *
 * Nothing here fails. A full ring makes the thread wait for the recorder, and if that takes too
 * long the whole trace is stopped: what is written from then on is never seen.
 */
#ifndef RANKPROF_PROBE_TRACE_RING_H
#define RANKPROF_PROBE_TRACE_RING_H

#include <stdbool.h>

#include "probe/functions.h"
#include "probe/trace_shared.h"

struct ring_writer {
    uint8_t *at;
    uint8_t *checkpoint; /* where ring_writer_turn is due */
    uint64_t offset;     /* from an address to its count of bytes */
    struct trace_ring *ring;
    uint8_t *bytes;
    size_t size;
    bool has_rung, is_stopped, is_released;
};

/* NULL unless this rank is traced. It is set before any other part of the probe starts. */
extern INTERNAL struct trace_control *trace_control;

/* Finds the recorder's memory for a trace, once. */
void trace_attach(void);

/* Returns NULL on failure. */
void *trace_map(size_t offset, size_t size);

/* For when an event cannot be recorded, since a trace has no holes. */
RARE void trace_stop(enum trace_stop reason);

/* Goes on where the ring's last writer ended. `size` is a power of two, of 16 KiB or more. */
void ring_writer_init(struct ring_writer *writer, struct trace_ring *ring, uint8_t *bytes,
                      size_t size);

/* Wraps around, wakes the recorder and waits for room, as needed. Keeps errno. */
RARE void ring_writer_turn(struct ring_writer *writer);

/* Gives its pages back and sets `is_released`, if the recorder has taken all. Nobody may be
 * writing, but the ring stays usable. */
RARE void ring_writer_release(struct ring_writer *writer);

static inline void ring_writer_advance(struct ring_writer *writer, uint8_t *end)
{
    writer->at = end;
    if (UNLIKELY(end >= writer->checkpoint))
        ring_writer_turn(writer);
}

static inline void ring_writer_publish(const struct ring_writer *writer)
{
    if (LIKELY(!writer->is_stopped))
        atomic_store_explicit(&writer->ring->written, (word)writer->at + writer->offset,
                              memory_order_release);
}

#endif
