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

/* One that has been started. A receive with a wildcard gets its number only at the end. */
struct meeting {
    uint64_t opened, since; /* the start and the end of the last one with its parties */
    uint64_t posted;
    uint32_t number;
    uint8_t part; /* enum meeting_part */
    uint8_t size_class;
    uint8_t stream;
    bool is_numbered;
};

/* By stream and peer, for sends and receives. They are the process's, since any thread may take a
 * message. A large world leaves room for fewer streams. */
extern INTERNAL _Atomic uint32_t meeting_numbers[MEETINGS_MAX_PEERS][2];
extern INTERNAL unsigned meeting_stream_mask;

void meetings_start(int world_size);

/* Adds the times and the site of the thread's call. */
RARE void meeting_log(struct thread *thread, const struct probe_meeting *meeting);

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

/* Whether the channel's latest run of meetings is 2^bits times as brief as the time before it. */
static inline bool follows_closely(const struct thread *thread, const struct channel *channel,
                                   uint64_t now, unsigned bits)
{
    const uint64_t before = channel->before ? channel->before : thread->begun;
    return now - channel->first < (channel->first - before) >> bits;
}

/*
 * Notes a meeting on that channel, and tells it of the last one with its parties.
 * `stream_bit` is 0 for a collective. `begun` is the start of the exchange that it is part of, or
 * 0.
 *
 * The messages of one exchange all go back to before it, so that both sides tell of the same work.
 * So do those of a burst, since the peer can take its streams in any order.
 */
static inline void channel_pass(struct thread *thread, struct meeting *meeting, uint32_t key,
                                uint32_t stream_bit, uint64_t begun, uint64_t now)
{
    struct channel *channel = &thread->channels[hash_bits(key, CHANNEL_BITS)];
    /* Two channels that share a place usually take turns. */
    uint64_t since = LIKELY(channel->key == key) ? channel->last : channel->before;
    uint64_t opened = LIKELY(channel->key == key) ? channel->opened : channel->opened_before;
    const bool in_exchange = begun && begun < channel->last;
    if (channel->last > thread->entered ||
        (channel->key == key && (in_exchange || (stream_bit & ~channel->streams)) &&
         follows_closely(thread, channel, now, in_exchange ? 1 : BURST_BITS))) {
        since = channel->before;
        opened = channel->opened_before;
        channel->streams |= stream_bit;
        channel->last = now;
    } else {
        *channel = (struct channel){
            key, stream_bit, now, now, channel->last, meeting->posted, channel->opened};
    }
    meeting->since = since > thread->level_since ? since : thread->level_since;
    meeting->opened = opened > thread->level_opened ? opened : thread->level_opened;
}

/* `step` is 1, or -1 to give a number back. */
static inline void meeting_count(struct meeting *meeting, int32_t peer, int step)
{
    const unsigned stream = meeting->stream & meeting_stream_mask;
    const unsigned row = stream << (MEETINGS_PEER_BITS - MEETING_STREAM_BITS) | (unsigned)peer;
    _Atomic uint32_t *number = &meeting_numbers[row][meeting->part == MEETING_RECEIVE];
    if (UNLIKELY(atomic_load_explicit(&process.concurrent, memory_order_relaxed))) {
        meeting->number = atomic_fetch_add(number, (uint32_t)step) + (uint32_t)step;
    } else {
        meeting->number = atomic_load_explicit(number, memory_order_relaxed) + (uint32_t)step;
        atomic_store_explicit(number, meeting->number, memory_order_relaxed);
    }
    meeting->number += stream << MEETING_STREAM_SHIFT;
    meeting->is_numbered = step > 0;
}

static inline void meeting_place(const struct call *call, struct meeting *meeting, int32_t peer,
                                 uint64_t bytes, uint64_t now)
{
    const bool receives = meeting->part == MEETING_RECEIVE;
    if (UNLIKELY((uint32_t)peer >= MEETINGS_MAX_PEERS)) {
        meeting->part = MEETING_NONE;
        return;
    }
    if (!meeting->is_numbered)
        meeting_count(meeting, peer, 1);
    channel_pass(call->thread, meeting, (uint32_t)peer * 2 + receives,
                 1U << (meeting->stream & meeting_stream_mask),
                 receives ? meeting->posted : call->thread->exchange_begun, now);
    meeting->size_class = (uint8_t)size_class(bytes);
}

static inline uint32_t call_operations(const struct call *call)
{
    if (call_has(call, ROLE_OUTCOUNT))
        return (uint32_t)call_output(call, ROLE_OUTCOUNT);
    return call_has(call, ROLE_INDEX) ? 1 : call->thread->awaited_count;
}

static inline void meeting_end(const struct call *call, const struct meeting *meeting,
                               uint64_t partner, uint32_t members, uint64_t now)
{
    const unsigned bits = call->thread->threshold_bits;
    const uint64_t least = (uint64_t)meeting_draw(meeting->number) << 32 >> (64 - bits);
    if (UNLIKELY(now - meeting->opened >= least) && meeting->part && call->site)
        meeting_log(call->thread, &(struct probe_meeting){.opened = meeting->opened,
                                                          .since = meeting->since,
                                                          .posted = meeting->posted,
                                                          .left = now,
                                                          .partner = partner,
                                                          .members = members,
                                                          .number = meeting->number,
                                                          .operations = call_operations(call),
                                                          .part = meeting->part,
                                                          .size_class = meeting->size_class});
}

/* The rest follow the real call. They do nothing for one that MPI makes for itself. */

static inline struct meeting meeting_start_send(const struct call *call, int32_t peer,
                                                uint8_t stream, uint64_t bytes)
{
    struct meeting meeting = {.posted = call->thread->entered, .stream = stream};
    if (call->position) {
        meeting.part = MEETING_SEND;
        meeting_place(call, &meeting, peer, bytes, call_end(call));
    }
    return meeting;
}

static inline void meeting_end_send(const struct call *call, const struct meeting *meeting,
                                    int32_t peer)
{
    if (call->position)
        meeting_end(call, meeting, (uint64_t)peer, 0, call_end(call));
}

/* `peer` can be PEER_ANY. */
static inline struct meeting meeting_start_receive(const struct call *call, int32_t peer,
                                                   uint8_t stream)
{
    struct meeting meeting = {.posted = call->thread->entered,
                              .part = call->position ? MEETING_RECEIVE : MEETING_NONE,
                              .stream = stream};
    /* MPI matches receives in the order of posting, whichever is waited for first. */
    if (meeting.part && (uint32_t)peer < MEETINGS_MAX_PEERS && !(stream & STREAM_LACKS_TAG))
        meeting_count(&meeting, peer, 1);
    return meeting;
}

static inline void meeting_cancel(struct meeting *meeting, int32_t peer)
{
    if (meeting->part == MEETING_RECEIVE && meeting->is_numbered)
        meeting_count(meeting, peer, -1);
    meeting->part = MEETING_NONE;
}

/* An exchange lasts from a message's request to the next call that completes any. */
static inline void meetings_begin_exchange(const struct call *call)
{
    if (!call->thread->exchange_begun)
        call->thread->exchange_begun = call->thread->entered;
}

/* For a message that cannot be numbered as its peer does: all later numbers could be out. */
static inline void meetings_lose_number(void)
{
    process.header->news |= PROBE_UNNUMBERED;
}

/* Likewise, where a trace knows no better. */
static inline void meetings_lose_count(void)
{
    process.header->news |= PROBE_UNNUMBERED | PROBE_UNPAIRED;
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
        meetings_lose_number();
        return;
    }
    if (peer == PEER_ANY)
        peer = ranks_in_world(on, abi_status_source(status));
    if (lacks_tag)
        meeting.stream ^= meeting_stream(NULL, abi_status_tag(status));
    const uint64_t now = call_end(call);
    meeting_place(call, &meeting, peer, status ? abi_status_bytes(status) : 0, now);
    meeting_end(call, &meeting, (uint64_t)peer, 0, now);
}

#endif
