/*
 * The memory through which the probe hands a trace to the recorder: a third sparse file, which only
 * --trace makes. It has a control block, and then a ring for each of MPI's lanes. Unlike the
 * others it is written by both sides, and neither trusts the other's numbers.
 */
#ifndef RANKPROF_PROBE_TRACE_SHARED_H
#define RANKPROF_PROBE_TRACE_SHARED_H

#include "probe/shared.h"

#define TRACE_VARIABLE "RANKPROF_TRACE" /* like PROBE_VARIABLE */

#define TRACE_RING_SIZE (1 << 20) /* of MPI's: some 150,000 calls */
#define TRACE_RING_SLACK 512      /* a ring's bytes are followed by as many, for the writer alone */
#define TRACE_PATIENCE_S 3        /* with a full ring that the recorder does not touch */

/* Why nothing more is traced. The first reason stays. */
enum trace_stop {
    TRACE_GOES_ON,
    TRACE_STOP_RECORDER, /* it knows why, or has died */
    TRACE_STOP_STALLED,
    TRACE_STOP_NO_RING,
};

struct trace_control {
    /* Set before the program starts. */
    int32_t recorder; /* its pid */
    uint8_t wants_mpi, wants_openmp;
    uint8_t wants_function[MAX_FUNCTIONS];

    _Atomic uint32_t stop;
    _Atomic uint64_t stopped_at; /* by the probe; it is set first */
};

/* The state of a ring of bytes, whose size is a power of two. Both counts only grow. */
struct trace_ring {
    _Atomic uint64_t written; /* always up to the end of a record */
    uint8_t apart[120];
    _Atomic uint64_t taken;
};

/* Its bytes are records of format/trace_events.h, whose sites are places in the lane's list. */
struct trace_mpi_ring {
    uint64_t calls, operations; /* that were recorded */
    /* Repetitions of the last call that are not in the ring yet, and the ticks that they add. */
    _Atomic uint64_t repeats, repeat_ticks;
    struct trace_ring ring;
    uint8_t bytes[TRACE_RING_SIZE + TRACE_RING_SLACK];
};

#define TRACE_RING_AT(lane)                                                                        \
    (PROBE_PART_SIZE(struct trace_control) + (lane)*PROBE_PART_SIZE(struct trace_mpi_ring))

#endif
