/* The words in which the probe and the rank file describe MPI. The numbers are stored: add only. */
#ifndef RANKPROF_FORMAT_MPI_KINDS_H
#define RANKPROF_FORMAT_MPI_KINDS_H

#include <stddef.h>
#include <stdint.h>

enum call_kind {
    CALL_OTHER,
    CALL_POINT_TO_POINT, /* probes, and the starts, waits and tests of any request too */
    CALL_COLLECTIVE,
    CALL_ONE_SIDED,
    CALL_FILE,
    CALL_COMMUNICATOR, /* making and freeing them */
    CALL_LIFETIME,     /* init, finalize and abort */
    CALL_KIND_COUNT,
};

/* What the size histograms count. */
enum traffic_kind {
    TRAFFIC_MESSAGE,    /* point-to-point, at the sender */
    TRAFFIC_COLLECTIVE, /* a call, by the larger of what this rank sends and receives */
    TRAFFIC_ONE_SIDED,  /* a call, likewise, at the origin */
    TRAFFIC_FILE,       /* a read or a write */
    TRAFFIC_KIND_COUNT,
};

/* Class 0 is 0 bytes, and class n is 2^(n-1) to 2^n - 1. The last has no upper end. */
#define SIZE_CLASS_COUNT 42

static inline unsigned size_class(uint64_t bytes)
{
    unsigned bits = bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
    return bits < SIZE_CLASS_COUNT ? bits : SIZE_CLASS_COUNT - 1;
}

/* What the matrix counts, at the rank that made the call. */
enum flow {
    FLOW_SENT, /* point-to-point */
    FLOW_PUT,  /* one-sided, to the peer: puts and accumulates */
    FLOW_GOT,  /* one-sided, from the peer */
    FLOW_COUNT,
};

enum {
    PEER_OTHER = -1, /* outside this world, or beyond a full table */
    PEER_ANY = -2,
    TAG_ANY = -1,
};

enum awaited_kind {
    AWAITED_UNKNOWN,
    AWAITED_RECEIVE,    /* a message from the peer */
    AWAITED_SEND,       /* the peer's receive */
    AWAITED_COLLECTIVE, /* the communicator's other members */
    AWAITED_KIND_COUNT,
};

/* A party's part in a meeting; see rank_meetings.h. */
enum meeting_part {
    MEETING_NONE,
    MEETING_SEND,
    MEETING_RECEIVE,
    MEETING_BARRIER, /* in these two, nobody can leave before all have come */
    MEETING_N_BY_N,
    MEETING_LOOSE,       /* a collective in which a member may need only some of the others */
    MEETING_SPREAD_ROOT, /* a broadcast or a scatter */
    MEETING_SPREAD_LEAF,
    MEETING_COLLECT_ROOT, /* a reduction or a gather */
    MEETING_COLLECT_LEAF,
    MEETING_PART_COUNT,
};

/* MPI keeps messages in order only if they have one tag and communicator. So those with a peer are
 * counted in streams, by a hash of both. The stream is added to the top bits of the number. */
#define MEETING_STREAM_BITS 4
#define MEETING_STREAM_SHIFT (32 - MEETING_STREAM_BITS)

/* A fraction of 2^32, mixed well enough to be in step with no loop. It is the same in all streams,
 * so that the messages of one exchange are kept together. */
static inline uint32_t meeting_draw(uint32_t number)
{
    const uint64_t count = number & ((UINT32_C(1) << MEETING_STREAM_SHIFT) - 1);
    const uint64_t mixed = count * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32) | 1;
}

/* An operation that a call was given to wait for. Where it has several, some may be complete. */
struct awaited {
    uint64_t communicator; /* its id; 0 if not known */
    uint64_t sequence;     /* a collective's number there, from 1 */
    uint32_t kind;         /* enum awaited_kind */
    int32_t peer, tag;     /* of a message; the peer is a world rank */
};

#endif
