/* Numbers messages and collectives, and logs those that all their parties pick. See
 * format/rank_meetings.h. */
#ifndef RANKPROF_PROBE_MEETINGS_H
#define RANKPROF_PROBE_MEETINGS_H

#include "probe/ranks.h"

/* Messages with world ranks beyond this are not numbered. */
#define MEETINGS_MAX_PEERS (1 << 18)

/* One that has been started. A receive gets its number at the end, when its source is known. */
struct meeting {
    uint64_t since, posted;
    uint32_t number;
    uint8_t part; /* enum meeting_part */
    uint8_t size_class;
};

/* By peer, for sends and receives. They are the process's, since any thread may take a message. */
extern INTERNAL _Atomic uint32_t meeting_numbers[MEETINGS_MAX_PEERS][2];

RARE void meeting_log(const struct call *call, const struct meeting *meeting, uint64_t partner,
                      uint32_t members, uint64_t now);

/* After the real call. Inside a Fortran binding the clock is still running. */
static inline uint64_t call_end(const struct call *call)
{
    return call->level == call->thread->levels ? call->position->left : probe_ticks();
}

/* Notes a meeting on that channel, and returns when the thread was last level with its parties. */
static inline uint64_t channel_pass(struct thread *thread, uint32_t key, uint64_t now)
{
    struct channel *channel = &thread->channels[hash_bits(key, CHANNEL_BITS)];
    /* Two channels that share a place usually take turns. */
    uint64_t since = channel->key == key ? channel->last : channel->before;
    if (channel->last > thread->entered)
        since = channel->before;
    else
        *channel = (struct channel){key, now, channel->last};
    return since > thread->level_since ? since : thread->level_since;
}

static inline void meeting_number(const struct call *call, struct meeting *meeting, int32_t peer,
                                  uint64_t bytes, uint64_t now)
{
    const bool receives = meeting->part == MEETING_RECEIVE;
    if ((uint32_t)peer >= MEETINGS_MAX_PEERS) {
        meeting->part = MEETING_NONE;
        return;
    }
    _Atomic uint32_t *number = &meeting_numbers[peer][receives];
    if (atomic_load_explicit(&process.concurrent, memory_order_relaxed)) {
        meeting->number = ++*number;
    } else {
        meeting->number = atomic_load_explicit(number, memory_order_relaxed) + 1;
        atomic_store_explicit(number, meeting->number, memory_order_relaxed);
    }
    meeting->since = channel_pass(call->thread, (uint32_t)peer * 2 + receives, now);
    meeting->size_class = (uint8_t)size_class(bytes);
}

static inline void meeting_end(const struct call *call, const struct meeting *meeting,
                               uint64_t partner, uint32_t members, uint64_t now)
{
    const unsigned bits = call->thread->threshold_bits;
    const uint64_t least = (uint64_t)meeting_draw(meeting->number) << 32 >> (64 - bits);
    if (UNLIKELY(now - meeting->since >= least) && meeting->part && call->site)
        meeting_log(call, meeting, partner, members, now);
}

/* The rest follow the real call. They do nothing for one that MPI makes for itself. */

static inline struct meeting meeting_start_send(const struct call *call, int32_t peer,
                                                uint64_t bytes)
{
    struct meeting meeting = {.posted = call->thread->entered};
    if (call->position) {
        meeting.part = MEETING_SEND;
        meeting_number(call, &meeting, peer, bytes, call_end(call));
    }
    return meeting;
}

static inline void meeting_end_send(const struct call *call, const struct meeting *meeting,
                                    int32_t peer)
{
    if (call->position)
        meeting_end(call, meeting, (uint64_t)peer, 0, call_end(call));
}

static inline struct meeting meeting_start_receive(const struct call *call)
{
    return (struct meeting){.posted = call->thread->entered,
                            .part = call->position ? MEETING_RECEIVE : MEETING_NONE};
}

/* For a receive whose source will never be known: all later numbers could be out. */
static inline void meetings_lose_count(void)
{
    process.header->news |= PROBE_UNNUMBERED;
}

/* `peer` can be PEER_ANY. `on` can be NULL, and `status` 0. */
static inline void meeting_end_receive(const struct call *call, struct meeting meeting,
                                       const struct communicator *on, int32_t peer, word status)
{
    if (!meeting.part)
        return;
    if (UNLIKELY(!call->position || (peer == PEER_ANY && !(on && status)))) {
        meetings_lose_count();
        return;
    }
    if (peer == PEER_ANY)
        peer = ranks_in_world(on, abi_status_source(status));
    const uint64_t now = call_end(call);
    meeting_number(call, &meeting, peer, status ? abi_status_bytes(status) : 0, now);
    meeting_end(call, &meeting, (uint64_t)peer, 0, now);
}

/* In both, `on` can be NULL. */
struct meeting meeting_start_collective(const struct call *call, const struct communicator *on,
                                        uint64_t sequence);
void meeting_end_collective(const struct call *call, const struct meeting *meeting,
                            const struct communicator *on);

#endif
