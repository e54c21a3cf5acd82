/*
 * The memory that the probe, inside the program, shares with the recorder. It is a sparse file of
 * zeroes: a header, and then a lane for each thread that calls MPI. The probe writes, and the
 * recorder only reads, at any moment and after a crash too. It trusts nothing here.
 *
 * A list grows by filling an entry and then raising its count, with release order.
 */
#ifndef RANKPROF_PROBE_SHARED_H
#define RANKPROF_PROBE_SHARED_H

#include <stdatomic.h>
#include <stdint.h>

#include "format/mpi_kinds.h"

/* "PATH:NAME". PATH is in /proc, and means that file only if it is a link to "/memfd:NAME". On
 * another host it can be anything. NAME is different for each rank and each layout. */
#define PROBE_VARIABLE "RANKPROF_PROBE"
#define PROBE_LAYOUT 3

#define MAX_FUNCTIONS 400
#define PROBE_MAX_LANES 1024 /* fewer if `ulimit -f` keeps the file shorter */
#define PROBE_MAX_SITES 4096 /* of a lane, those for "other" included */
#define PROBE_MAX_PEERS 40960
#define PROBE_MAX_COMMUNICATORS 4096
#define PROBE_MAX_AWAITED 64
#define PROBE_NAME_SIZE 40
#define PROBE_LOGGED_STRETCHES 8192 /* a third of a second's worth, at the worst */
#define PROBE_LOGGED_MEETINGS 3072
#define PROBE_KEPT_MEETINGS 768

/* The clock of all times here. The recorder finds its rate. */
static inline uint64_t probe_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* A beat is 2^this ticks, about 100 ns. */
static inline unsigned probe_beat_bits(void)
{
#ifdef __x86_64__
    return 8;
#else
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return 63 - (unsigned)__builtin_clzll((hertz + hertz / 2) >> 23 | 1);
#endif
}

/* A stretch is logged if it or its call spans a multiple of 2^this beats, which bounds the rate. */
#define PROBE_GRID_BITS 9

/* Bits that any process of the rank can set. */
enum probe_news {
    PROBE_LOADED = 1,
    PROBE_UNKNOWN_ABI = 2, /* calls were passed on uncounted */
    PROBE_COUNTING = 4,
    PROBE_PAUSED = 8, /* at some time, by MPI_Pcontrol */
    PROBE_FINALIZED = 16,
    PROBE_SEVERAL_RANKS = 32, /* a process found another world rank here, so the counts are mixed */
    PROBE_HEEDS_PAUSES = 64,  /* a process that counts has known to look for them */
    PROBE_UNNUMBERED = 1024,  /* the numbers of messages may differ from those of their peers */
    PROBE_UNPAIRED = 2048,    /* a trace lacks some message, or its peer or tag */
};

/* One that is alive. An id of 0 marks a free entry. */
struct probe_communicator {
    _Atomic uint64_t id;  /* the same in all its members, and in no other communicator */
    uint64_t collectives; /* that this rank has entered, non-blocking ones too */
    uint32_t size;        /* of both groups, in an intercommunicator */
};

struct probe_header {
    _Atomic uint32_t news;
    _Atomic uint32_t lanes;            /* claimed so far; can exceed the limit */
    _Atomic uint32_t communicators;    /* entries that were ever used */
    uint32_t world_rank, world_size;   /* the size is 0 until they are known */
    _Atomic uint32_t first_rank;       /* the first world rank seen, plus 1; for the probe alone */
    _Atomic uint64_t uncounted_calls;  /* of threads that got no lane */
    _Atomic uint64_t unmeasured_calls; /* counted, but their bytes are not known */
    _Atomic uint64_t split_ticks;      /* recorded, in calls that were paused in part */
    char library[128];                 /* the first line of its version, or its file's name */
    struct probe_communicator communicator[PROBE_MAX_COMMUNICATORS];
};

/* One function, called from one place. A call is counted on entry, and timed on return. */
struct probe_site {
    uint64_t return_address; /* marked with its context; 0 for all others, once the lane is full */
    uint64_t calls, ticks, min_ticks, max_ticks; /* the least is UINT64_MAX until a return */
    uint64_t bytes_sent, bytes_received;
    uint32_t kind; /* enum call_kind */
    char function[PROBE_NAME_SIZE];
};

struct probe_traffic {
    uint64_t messages, bytes;
};

/* Packed, since a thread can have one for each rank. */
struct __attribute__((packed, aligned(4))) probe_peer {
    uint32_t key;
    struct probe_traffic traffic;
};

/* `rank` is in the world, or PEER_OTHER. */
static inline uint32_t probe_peer_key(enum flow flow, int32_t rank)
{
    return (uint32_t)(rank - PEER_OTHER) * FLOW_COUNT + flow;
}

static inline enum flow probe_peer_flow(const struct probe_peer *peer)
{
    return peer->key % FLOW_COUNT;
}

static inline int32_t probe_peer_rank(const struct probe_peer *peer)
{
    return (int32_t)(peer->key / FLOW_COUNT) + PEER_OTHER;
}

/* Why a call is not being counted. */
enum probe_pause {
    PROBE_NOT_PAUSED,
    PROBE_PAUSED_BY_MPI,
    PROBE_PAUSED_AT_ENTRY, /* by the switches; it counts after all if it lasts beyond the pause */
};

/* Where the thread is. The fields are written first, and `entered` last. */
struct probe_position {
    _Atomic uint64_t entered; /* when; 0 outside MPI */
    uint64_t left;            /* when its last call returned */
    uint64_t polling_since;   /* the first of an unbroken run of tests that found nothing, or 0 */
    uint32_t site;            /* of this call or the last, plus 1; 0 before the first */
    uint32_t paused;          /* enum probe_pause */
    uint32_t awaited_count;   /* can exceed the limit; 0 if the call waits for nobody known */
    struct awaited awaited[PROBE_MAX_AWAITED];
};

/* The time between two calls, and the second call. */
struct probe_stretch {
    uint64_t begun, entered;
    uint64_t lasted : 48, site : 16; /* as in the position */
};

/* See format/rank_meetings.h. Probes and vain tests just before the call count as a part of it. */
struct probe_meeting {
    uint64_t opened, since, posted, entered, left;
    uint64_t partner;
    uint32_t members, number, operations;
    uint16_t site; /* as in the position */
    uint8_t part, size_class;
};

/* A thread that finds no fresh lane continues that of an ended thread of its process. */
struct probe_lane {
    _Atomic uint32_t pid; /* written last, when the lane is claimed */
    uint32_t tid;         /* of its first thread */
    _Atomic uint32_t site_count, peer_count;
    /* Non-blocking receives that it started, less those that it completed. Too high is safe. */
    int64_t open_receives;
    /* Of all that were ever logged. Each log is a ring. */
    _Atomic uint64_t stretch_count, meeting_count;
    uint64_t threshold; /* for meetings, in ticks; 0 while it is the first */
    struct probe_position position;
    struct probe_traffic sizes[TRAFFIC_KIND_COUNT][SIZE_CLASS_COUNT];
    struct probe_site sites[PROBE_MAX_SITES];
    struct probe_peer peers[PROBE_MAX_PEERS];
    struct probe_stretch stretches[PROBE_LOGGED_STRETCHES];
    struct probe_meeting meetings[PROBE_LOGGED_MEETINGS];
};

/* Each part is mapped by itself, to spare address space, so each starts a page of any size. */
#define PROBE_PART_SIZE(type) ((sizeof(type) + 0xffff) & ~(size_t)0xffff)
#define PROBE_LANE_AT(n)                                                                           \
    (PROBE_PART_SIZE(struct probe_header) + (n)*PROBE_PART_SIZE(struct probe_lane))
#define PROBE_FILE_SIZE PROBE_LANE_AT(PROBE_MAX_LANES)

#endif
