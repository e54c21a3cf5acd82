/* The meetings that collective calls are. */
#ifndef RANKPROF_PROBE_MEETINGS_COLLECTIVE_H
#define RANKPROF_PROBE_MEETINGS_COLLECTIVE_H

#include "probe/meetings.h"

static inline enum meeting_part meeting_part_of(const struct call *call,
                                                const struct communicator *on)
{
    const bool is_root = call_has(call, ROLE_ROOT) && call_int(call, ROLE_ROOT) == on->rank;
    if (on->is_inter)
        return MEETING_LOOSE;
    switch (call->function->shape) {
    case SHAPE_BARRIER:
    case SHAPE_FINALIZE:
        return MEETING_BARRIER;
    case SHAPE_ALLREDUCE:
    case SHAPE_ALLGATHER:
    case SHAPE_ALLTOALL:
    case SHAPE_REDUCE_SCATTER:
        return call_has(call, ROLE_RCOUNTS) ? MEETING_LOOSE : MEETING_N_BY_N;
    case SHAPE_BCAST:
    case SHAPE_SCATTER:
        return is_root ? MEETING_SPREAD_ROOT : MEETING_SPREAD_LEAF;
    case SHAPE_REDUCE:
    case SHAPE_GATHER:
        return is_root ? MEETING_COLLECT_ROOT : MEETING_COLLECT_LEAF;
    default:
        return MEETING_LOOSE;
    }
}

/* In both, `on` can be NULL. */
static inline struct meeting
meeting_start_collective(const struct call *call, const struct communicator *on, uint64_t sequence)
{
    if (!call->position || !on || !on->id || !sequence || on->size + on->is_inter < 2)
        return (struct meeting){0};
    /* A late rank can pass one kind of collective unnoticed, and be waited for in another. */
    const uint32_t root = call_has(call, ROLE_ROOT) ? (uint32_t)call_int(call, ROLE_ROOT) : 0;
    const uint32_t key =
        UINT32_C(1) << 31 | (uint32_t)on->number << 18 | (root << 5 ^ call->function->shape);
    struct meeting meeting = {.posted = call->thread->entered,
                              .number = (uint32_t)sequence,
                              .part = (uint8_t)meeting_part_of(call, on)};
    channel_pass(call->thread, &meeting, key, 0, 0, call_end(call));
    return meeting;
}

static inline void meeting_end_collective(const struct call *call, const struct meeting *meeting,
                                          const struct communicator *on)
{
    if (!call->position || !meeting->part || !on)
        return;
    const uint64_t now = call_end(call);
    const int members = on->size + (on->is_inter ? on->peer_count : 0);
    meeting_end(call, meeting, on->id, (uint32_t)members, now);
    /* A non-blocking one says nothing of where the others are by now. */
    if ((meeting->part == MEETING_BARRIER || meeting->part == MEETING_N_BY_N) &&
        meeting->posted == call->thread->entered && world && members == world->size) {
        call->thread->level_since = now;
        call->thread->level_opened = meeting->posted;
    }
}

#endif
