/*
 * The records that a trace's streams are made of, and their encoders; see docs/format.md. The probe
 * writes MPI's itself, so that the recorder only has to copy them. So nothing here allocates or
 * checks for room: each function writes at `at`, and returns the end.
 */
#ifndef RANKPROF_FORMAT_TRACE_EVENTS_H
#define RANKPROF_FORMAT_TRACE_EVENTS_H

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "format/mpi_kinds.h"

#define EVENT_MOST_BYTES 128 /* that any one function here writes */
#define EVENT_SLOT_BITS 8
#define EVENT_SLOTS (1 << EVENT_SLOT_BITS)

/* A record's first number ends in these bits. The usual ones leave most room for an argument. */
enum {
    EVENT_CALL = 0,
    EVENT_CALL_BITS = 1,
    EVENT_START = 1,
    EVENT_START_BITS = 2,
    EVENT_END = 3,
    EVENT_END_BITS = 3,
    EVENT_OTHER = 7, /* its argument is one of those below */
    EVENT_OTHER_BITS = 3,
};

enum event_other {
    EVENT_SHAPE,
    EVENT_COMMUNICATOR,
    EVENT_SEQUENCE,
    EVENT_FOREIGN_END,
    EVENT_REPEATS,
    EVENT_NO_CALL,
    EVENT_UNDER_WAY,
    EVENT_SAMPLE,
    EVENT_TEAM,
    EVENT_REGION,
    EVENT_WAIT,
};

enum event_outcome {
    OUTCOME_AS_STARTED,
    OUTCOME_CANCELLED,
    OUTCOME_IN_SLOT, /* plus the slot whose shape has the peer, the tag and the bytes received */
};

/* What an operation moves, and where. Programs repeat a few, so a stream keeps them in slots. */
struct event_shape {
    uint64_t sent, received;
    uint32_t communicator; /* a key that event_put_communicator has explained, or 0 */
    int32_t peer, tag;
    uint16_t part;   /* enum meeting_part */
    uint16_t blocks; /* 1 if it ends in the call that starts it */
};

/* What the decoder of a stream of calls remembers too. It starts as zeroes. */
struct event_coder {
    uint64_t clock;
    uint64_t operations; /* started so far; each is known by the count that includes it */
    uint32_t sequence;
    struct event_shape slots[EVENT_SLOTS];
};

static inline bool meeting_is_collective(unsigned part)
{
    return part > MEETING_RECEIVE;
}

static inline uint8_t *event_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* The same for a time, whose length no branch could predict. It can write 3 bytes beyond the end.
 */
static inline uint8_t *event_put_ticks(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value >> 28 != 0, 0))
        return event_put(at, value);
    const uint32_t low = (uint32_t)value;
    const unsigned more = (unsigned)(low >= 1 << 7) + (low >= 1 << 14) + (low >= 1 << 21);
    const uint32_t spread =
        (low & 0x7f) | (low << 1 & 0x7f00) | (low << 2 & 0x7f0000) | (low << 3 & 0x7f000000);
    const uint32_t bytes = htole32(spread | 0x808080U >> (24 - 8 * more));
    memcpy(at, &bytes, sizeof bytes);
    return at + 1 + more;
}

static inline uint8_t *event_put_signed(uint8_t *at, int64_t value)
{
    return event_put(at, (uint64_t)value << 1 ^ (0 - ((uint64_t)value >> 63)));
}

static inline uint8_t *event_put_other(uint8_t *at, enum event_other kind)
{
    return event_put(at, (uint64_t)kind << EVENT_OTHER_BITS | EVENT_OTHER);
}

/* It follows the starts and ends of operations that happened in it. */
static inline uint8_t *event_put_call(uint8_t *at, struct event_coder *coder, uint32_t site,
                                      uint64_t entered, uint64_t left)
{
    /* The thread may have moved to a CPU whose clock is a little behind. */
    const uint64_t before = coder->clock;
    entered = entered > before ? entered : before;
    coder->clock = left = left > entered ? left : entered;
    at = event_put(at, (uint64_t)site << EVENT_CALL_BITS | EVENT_CALL);
    return event_put_ticks(event_put_ticks(at, entered - before), left - entered);
}

/* The last call was made `more` times again, which took `ticks` longer. */
static inline uint8_t *event_put_repeats(uint8_t *at, uint32_t more, uint64_t ticks)
{
    return event_put(event_put(event_put_other(at, EVENT_REPEATS), more), ticks);
}

static inline uint8_t *event_put_communicator(uint8_t *at, uint32_t key, uint64_t id, uint32_t size,
                                              uint32_t rank, bool is_inter, bool is_window)
{
    at = event_put(event_put(event_put_other(at, EVENT_COMMUNICATOR), key), id);
    return event_put(event_put(event_put(at, size), rank), is_inter + 2U * is_window);
}

static inline uint32_t event_slot(const struct event_shape *shape)
{
    const uint64_t mixed = (shape->sent + 3 * shape->received) * UINT64_C(0x9e3779b97f4a7c15) +
                           (uint32_t)shape->peer * UINT64_C(0xd6e8feb86659fd93) +
                           (uint32_t)shape->tag * UINT64_C(0x94d049bb133111eb) +
                           (shape->communicator * 32 + shape->part * 2U + shape->blocks) *
                               UINT64_C(0xbf58476d1ce4e5b9);
    return (uint32_t)(mixed >> (64 - EVENT_SLOT_BITS));
}

__attribute__((noinline, unused)) static uint8_t *
event_put_new_shape(uint8_t *at, const struct event_shape *shape, uint32_t slot)
{
    at = event_put(event_put_other(at, EVENT_SHAPE), slot);
    at = event_put(event_put(at, shape->part * 2U + shape->blocks), shape->communicator);
    at = event_put_signed(event_put_signed(at, shape->peer), shape->tag);
    return event_put(event_put(at, shape->sent), shape->received);
}

/* By fields. A whole copy's wide loads would wait for the narrow stores that have just made it. */
static inline void event_shape_store(struct event_shape *to, const struct event_shape *from)
{
    to->sent = from->sent;
    to->received = from->received;
    to->communicator = from->communicator;
    to->peer = from->peer;
    to->tag = from->tag;
    to->part = from->part;
    to->blocks = from->blocks;
}

/* Writes nothing if the shape is in its slot already. */
static inline uint8_t *event_put_shape(uint8_t *at, struct event_coder *coder,
                                       const struct event_shape *shape, uint32_t *slot)
{
    struct event_shape *kept = &coder->slots[ *slot = event_slot(shape)];
    if (__builtin_expect(kept->sent == shape->sent && kept->received == shape->received &&
                             kept->communicator == shape->communicator &&
                             kept->peer == shape->peer && kept->tag == shape->tag &&
                             kept->part == shape->part && kept->blocks == shape->blocks,
                         1))
        return at;
    event_shape_store(kept, shape);
    return event_put_new_shape(at, kept, *slot);
}

/* `sequence` matters for a collective only. */
static inline uint8_t *event_put_start(uint8_t *at, struct event_coder *coder,
                                       const struct event_shape *shape, uint32_t sequence)
{
    uint32_t slot;
    at = event_put_shape(at, coder, shape, &slot);
    if (meeting_is_collective(shape->part) && ++coder->sequence != sequence)
        at = event_put(event_put_other(at, EVENT_SEQUENCE), coder->sequence = sequence);
    coder->operations++;
    return event_put(at, slot << EVENT_START_BITS | EVENT_START);
}

/* Of an operation that this stream started. */
static inline uint8_t *event_put_end(uint8_t *at, const struct event_coder *coder,
                                     uint64_t operation, uint32_t outcome)
{
    at = event_put(at, (coder->operations - operation) << EVENT_END_BITS | EVENT_END);
    return event_put(at, outcome);
}

/* Of one that another did, which has that `name`. */
static inline uint8_t *event_put_foreign_end(uint8_t *at, uint32_t name, uint64_t operation,
                                             uint32_t outcome)
{
    at = event_put(event_put_other(at, EVENT_FOREIGN_END), name);
    return event_put(event_put(at, operation), outcome);
}

#endif
