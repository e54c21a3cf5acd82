#include "probe/meetings.h"

/* Of the meetings that are logged at one threshold, half outlast the next. */
#define LOGGED_PER_THRESHOLD PROBE_KEPT_MEETINGS
#define MOST_THRESHOLD_BITS 56
#define AGE_TO_THRESHOLD_BITS 10

_Atomic uint32_t meeting_numbers[MEETINGS_MAX_PEERS][2];
unsigned meeting_stream_mask;

void meetings_start(int world_size)
{
    unsigned mask = STREAMS - 1;
    for (int room = MEETINGS_MAX_PEERS / STREAMS; mask && room < world_size; room *= 2)
        mask &= mask - 1;
    meeting_stream_mask = mask;
    if (world_size > MEETINGS_MAX_PEERS)
        meetings_lose_count();
}

/* It also keeps up with the thread's age. Else quick calls after a long wait would be logged so
 * densely that they overwrote it before the recorder looked. */
static void raise_threshold(struct thread *thread, uint64_t logged, uint64_t now)
{
    const uint64_t least = now > thread->begun ? (now - thread->begun) >> AGE_TO_THRESHOLD_BITS : 0;
    unsigned bits = thread->threshold_bits + (logged % LOGGED_PER_THRESHOLD == 0 ? 1U : 0);
    while (least >> bits > 1)
        bits++;
    if (bits > thread->threshold_bits && bits <= MOST_THRESHOLD_BITS) {
        thread->threshold_bits = (uint8_t)bits;
        thread->tally.lane->threshold = UINT64_C(1) << bits;
    }
}

static uint32_t operations_of(const struct call *call)
{
    if (call_has(call, ROLE_OUTCOUNT))
        return (uint32_t)call_output(call, ROLE_OUTCOUNT);
    return call_has(call, ROLE_INDEX) ? 1 : call->thread->awaited_count;
}

void meeting_log(struct call copy, struct meeting meeting, uint64_t partner, uint32_t members,
                 uint64_t now)
{
    const struct call *call = &copy;
    struct thread *thread = call->thread;
    struct probe_lane *lane = thread->tally.lane;
    const uint64_t count = lane->meeting_count;
    const bool lead_is_longer = thread->lead_ticks > now - thread->entered;
    lane->meetings[count % PROBE_LOGGED_MEETINGS] = (struct probe_meeting){
        .since = meeting.since,
        .posted = meeting.posted,
        .entered = thread->entered - thread->lead_ticks,
        .left = now,
        .partner = partner,
        .members = members,
        .number = meeting.number,
        .operations = operations_of(call),
        .site = (uint16_t)(lead_is_longer ? thread->lead_site : call->position->site),
        .part = meeting.part,
        .size_class = meeting.size_class,
    };
    raise_threshold(thread, count + 1, now);
    atomic_store_explicit(&lane->meeting_count, count + 1, memory_order_release);
}

static enum meeting_part part_of(const struct call *call, const struct communicator *on)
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

struct meeting meeting_start_collective(struct call copy, const struct communicator *on,
                                        uint64_t sequence)
{
    const struct call *call = &copy;
    if (!call->position || !on || !on->id || !sequence || on->size + on->is_inter < 2)
        return (struct meeting){0};
    /* A rank that is late can pass one kind of collective unnoticed, and be waited for in another.
     */
    const uint32_t root = call_has(call, ROLE_ROOT) ? (uint32_t)call_int(call, ROLE_ROOT) : 0;
    const uint32_t key =
        UINT32_C(1) << 31 | (uint32_t)on->number << 18 | (root << 5 ^ call->function->shape);
    return (struct meeting){.since = channel_pass(call->thread, key, 0, call_end(call)),
                            .posted = call->thread->entered,
                            .number = (uint32_t)sequence,
                            .part = (uint8_t)part_of(call, on)};
}

void meeting_end_collective(struct call copy, const struct meeting *meeting,
                            const struct communicator *on)
{
    const struct call *call = &copy;
    if (!call->position || !meeting->part || !on)
        return;
    const uint64_t now = call_end(call);
    const int members = on->size + (on->is_inter ? on->peer_count : 0);
    meeting_end(call, meeting, on->id, (uint32_t)members, now);
    /* A non-blocking one says nothing of where the others are by now. */
    if ((meeting->part == MEETING_BARRIER || meeting->part == MEETING_N_BY_N) &&
        meeting->posted == call->thread->entered && world && members == world->size)
        call->thread->level_since = now;
}
