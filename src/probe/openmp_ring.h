/*
 * With --trace, a ring follows each lane. A record is varints: its row and kind, and the ticks from
 * the last time in the ring to its own; then what its kind says.
 */
#ifndef RANKPROF_PROBE_OPENMP_RING_H
#define RANKPROF_PROBE_OPENMP_RING_H

#include <assert.h>

#include "probe/openmp_shared.h"
#include "probe/trace_shared.h"

#define OPENMP_RING_SIZE (1 << 18) /* some 15,000 regions */

enum openmp_record {
    OPENMP_RECORD_ENTER, /* a region: the path that opened it, the opener's lane, the team's size */
    OPENMP_RECORD_LEAVE,
    OPENMP_RECORD_WAIT, /* its ticks */
    OPENMP_RECORD_WAIT_AND_LEAVE,
    OPENMP_RECORD_END, /* of the ring's last thread */
};
#define OPENMP_RECORD_BITS 3

struct openmp_ring {
    struct trace_ring ring;
    uint8_t bytes[OPENMP_RING_SIZE + TRACE_RING_SLACK];
};
static_assert(sizeof(struct openmp_ring) <= OPENMP_RING_PART, "the next lane follows");

#endif
