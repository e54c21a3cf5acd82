/* Numbers messages and collectives, and logs those that all their parties pick. See
 * format/rank_meetings.h. */
#ifndef RANKPROF_PROBE_MEETINGS_H
#define RANKPROF_PROBE_MEETINGS_H

#include "probe/ranks.h"

/* Messages with world ranks beyond this are not numbered. */
#define MEETINGS_PEER_BITS 18
#define MEETINGS_MAX_PEERS (1 << MEETINGS_PEER_BITS)

#define STREAMS (1 << MEETING_STREAM_BITS)
#define STREAM_LACKS_TAG STREAMS /* a flag, until a receive's status tells */
#define BURST_BITS 4             /* a burst is 2^this times as brief as the time before it */

/* One that has been started. A receive gets its number at the end, when its source is known. */
struct meeting {
    uint64_t since, posted;
    uint32_t number;
    uint8_t part; /* enum meeting_part */
    uint8_t size_class;
    uint8_t stream;
};

/* By stream and peer, for sends and receives. They are the process's, since any thread may take a
 * message. A large world leaves room for fewer streams. */
extern INTERNAL _Atomic uint32_t meeting_numbers[MEETINGS_MAX_PEERS][2];
extern INTERNAL unsigned meeting_stream_mask;

void meetings_start(int world_size);

/* These take a copy of the call. If its address left a hot wrapper, its roles would no longer be
 * constants there. In the two for collectives, `on` can be NULL. */
struct meeting meeting_start_collective(struct call copy, const struct communicator *on,
                                        uint64_t sequence);
void meeting_end_collective(struct call copy, const struct meeting *meeting,
                            const struct communicator *on);
RARE void meeting_log(struct call copy, struct meeting meeting, uint64_t partner, uint32_t members,
                      uint64_t now);

/* After the real call. Inside a Fortran binding the clock is still running. */
static inline uint64_t call_end(const struct call *call)
{
    return call->level == call->thread->levels ? call->position->left : probe_ticks();
}

/* `on` can be NULL, and `tag` the wildcard. */
static inline uint8_t meeting_stream(const struct communicator *on, int tag)
{
    const unsigned own = on ? (unsigned)(on->id >> 1) % STREAMS : 0;
    return (uint8_t)(own ^ (tag == ABI_ANY_TAG ? STREAM_LACKS_TAG
                                               : hash_bits((unsigned)tag, MEETING_STREAM_BITS)));
}

static inline bool is_in_burst(const struct thread *thread, const struct channel *channel,
                               uint64_t now)
{
    const uint64_t before = channel->before ? channel->before : thread->begun;
    return channel->last > before && now - channel->last < (channel->last - before) >> BURST_BITS;
}

/* Notes a meeting on that channel, and returns when the thread was last level with its parties.
 * `stream_bit` is 0 for a collective. */
static inline uint64_t channel_pass(struct thread *thread, uint32_t key, uint32_t stream_bit,
                                    uint64_t now)
{
    struct channel *channel = &thread->channels[hash_bits(key, CHANNEL_BITS)];
    /* Two channels that share a place usually take turns. */
    uint64_t since = channel->key == key ? channel->last : channel->before;
    /* The peer can take the streams of a burst in any order, so each counts as the first. */
    if (channel->last > thread->entered ||
        (channel->key == key && (stream_bit & ~channel->streams) &&
         is_in_burst(thread, channel, now))) {
        since = channel->before;
        channel->streams |= stream_bit;
    } else {
        *channel = (struct channel){key, stream_bit, now, channel->last};
    }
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
    const unsigned stream = meeting->stream & meeting_stream_mask;
    const unsigned row = stream << (MEETINGS_PEER_BITS - MEETING_STREAM_BITS) | (unsigned)peer;
    _Atomic uint32_t *number = &meeting_numbers[row][receives];
    if (atomic_load_explicit(&process.concurrent, memory_order_relaxed)) {
        meeting->number = ++*number;
    } else {
        meeting->number = atomic_load_explicit(number, memory_order_relaxed) + 1;
        atomic_store_explicit(number, meeting->number, memory_order_relaxed);
    }
    meeting->number += stream << MEETING_STREAM_SHIFT;
    meeting->since = channel_pass(call->thread, (uint32_t)peer * 2 + receives, 1U << stream, now);
    meeting->size_class = (uint8_t)size_class(bytes);
}

/* Else gcc splits its cold end off, and hands that the address of the call. */
__attribute__((always_inline)) static inline void meeting_end(const struct call *call,
                                                              const struct meeting *meeting,
                                                              uint64_t partner, uint32_t members,
                                                              uint64_t now)
{
    const unsigned bits = call->thread->threshold_bits;
    const uint64_t least = (uint64_t)meeting_draw(meeting->number) << 32 >> (64 - bits);
    if (UNLIKELY(now - meeting->since >= least) && meeting->part && call->site)
        meeting_log(*call, *meeting, partner, members, now);
}

/* The rest follow the real call. They do nothing for one that MPI makes for itself. */

static inline struct meeting meeting_start_send(const struct call *call, int32_t peer,
                                                uint8_t stream, uint64_t bytes)
{
    struct meeting meeting = {.posted = call->thread->entered, .stream = stream};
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

static inline struct meeting meeting_start_receive(const struct call *call, uint8_t stream)
{
    return (struct meeting){.posted = call->thread->entered,
                            .part = call->position ? MEETING_RECEIVE : MEETING_NONE,
                            .stream = stream};
}

/* For a message that cannot be numbered as its peer does: all later numbers could be out. */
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
    const bool lacks_tag = meeting.stream & STREAM_LACKS_TAG;
    if (UNLIKELY(!call->position || (peer == PEER_ANY && !(on && status)) ||
                 (lacks_tag && !status))) {
        meetings_lose_count();
        return;
    }
    if (peer == PEER_ANY)
        peer = ranks_in_world(on, abi_status_source(status));
    if (lacks_tag)
        meeting.stream ^= meeting_stream(NULL, abi_status_tag(status));
    const uint64_t now = call_end(call);
    meeting_number(call, &meeting, peer, status ? abi_status_bytes(status) : 0, now);
    meeting_end(call, &meeting, (uint64_t)peer, 0, now);
}

#endif
