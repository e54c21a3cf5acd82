/*
 * The memory that the OpenMP probe shares with the recorder: a sparse file of its own, with a
 * header and then a lane for each thread. The rules of shared.h hold here too.
 *
 * A thread's life is a series of spans, each in one place. It adds each to a row, and logs it so
 * that the recorder can look up a sample's moment afterwards.
 *
 *     opener   outside │ overhead │ work            │ wait │ overhead │ outside
 *     worker   outside │ overhead    │ work                │ overhead │ outside
 *                    begun                      earliest  latest    ended
 *
 * No runtime tells a worker that its region has ended. It learns so from the opener's `closing`
 * when it next has work, and until then the recorder reads that for it.
 *
 * To read a word that another core has written can take 200 ns. So a thread leaves the team's
 * memory alone while its stretch is brief, and counts all its time at that barrier as overhead.
 */
#ifndef RANKPROF_PROBE_OPENMP_SHARED_H
#define RANKPROF_PROBE_OPENMP_SHARED_H

#include "format/openmp_kinds.h"
#include "probe/shared.h"

#define OPENMP_VARIABLE "RANKPROF_OPENMP" /* in the form of PROBE_VARIABLE */

#define OPENMP_MAX_LANES 1024
#define OPENMP_OWN_LANES 512 /* the later ones pass from thread to thread */
#define OPENMP_MAX_ROWS 4096
#define OPENMP_MAX_DEPTH 16
#define OPENMP_MAX_FRAMES 256
#define OPENMP_PATH_WORDS 65536
#define OPENMP_SPANS 32768
#define OPENMP_CLAIMS 4096
#define OPENMP_TEAM_SIZES 16
#define OPENMP_BRIEF_US 20
#define OPENMP_RING_PART (5 << 16) /* of the file, after each lane; see openmp_ring.h */
#define OPENMP_LEAST_WAIT_US 1     /* that is traced, but for the end of a barrier */

#define OPENMP_OUTSIDE OPENMP_UNKNOWN /* as the state of a place */
#define OPENMP_UNKNOWN_PATH UINT32_MAX

/* Roughly: for thresholds only. */
static inline uint64_t openmp_ticks_in_us(uint64_t microseconds)
{
    uint64_t rate = 2500000000;
#ifdef __aarch64__
    __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
#endif
    return rate * microseconds / 1000000;
}

enum openmp_news {
    OPENMP_LOADED = 1,
    OPENMP_OTHER_TOOL = 2,
    OPENMP_NO_OMPT = 4, /* a runtime of LLVM's kind was called, and reported nothing */
    OPENMP_OLD_GCC = 8, /* there are calls to GOMP_parallel_start */
};

/* A thread has taken a lane. */
struct openmp_claim {
    uint64_t ticks;
    uint32_t tid;
    uint16_t lane, is_worker;
    _Atomic uint32_t number; /* among all claims, from 1; written last */
};

struct openmp_header {
    _Atomic uint32_t news;
    _Atomic uint32_t lanes; /* can exceed the limit */
    _Atomic uint32_t claim_count;
    _Atomic uint64_t unobserved;
    char runtime[64];
    struct openmp_claim claims[OPENMP_CLAIMS]; /* a ring */
};

struct openmp_arrivals {
    uint64_t count, work_ticks;
};

/* As struct rank_construct and struct rank_openmp_total. */
struct openmp_row {
    /* A return address, and a region's function marked with its context; 0 if not known. */
    uint64_t address, body;
    uint16_t kind, region;
    uint32_t least_team, largest_team;
    uint64_t entries, ticks[OPENMP_OVERHEAD + 1];
    uint64_t opened, opened_ticks, opened_threads;
    struct openmp_arrivals stretches[LATENESS_COUNT];
    uint64_t lock;
};

struct openmp_place {
    uint32_t path;    /* that opened the region in which it is a worker, or 0 */
    uint32_t stretch; /* its number, or 0 */
    uint16_t row, state;
};

struct openmp_span {
    uint64_t begin, end;
    struct openmp_place place;
};

/* Of a stretch that has a span in the log. */
struct openmp_outcome {
    _Alignas(8) uint32_t stretch;
    uint16_t row;
    uint8_t lateness;
    bool is_narrow; /* a sample's stall may be all that kept the team from being even */
};

struct openmp_barrier {
    _Atomic uint64_t first; /* the earliest arrival, shifted to make room for their count */
    _Atomic uint64_t latest;
};

struct openmp_closing {
    uint64_t begun, earliest, latest, ended; /* those between can be 0 */
};

/* The regions that one thread opens at one depth, one after another. */
struct openmp_team {
    /* In turn, since a thread can come to the next before another has left the last. */
    _Alignas(64) struct openmp_barrier barriers[2];
    _Alignas(64) struct openmp_closing closing;
    uint64_t begun; /* 0 unless a region is open */
    uint32_t row;
    /* For the workers that a smaller team has left out. By size. */
    _Alignas(64) struct openmp_closing earlier[OPENMP_TEAM_SIZES];
};

/* What a worker needs to finish the region at whose closing barrier it is. */
struct openmp_ticket {
    uint32_t size;        /* of the team; 0 unless it is there */
    uint16_t lane, depth; /* of the team */
    uint64_t stretch_begun, stretch_work;
};

struct openmp_lane {
    _Atomic uint32_t pid; /* written last, when the lane is claimed */
    uint32_t is_reused;
    uint32_t traced_tid;                     /* of its first thread; 0 unless it has a ring */
    uint64_t runtime_address, probe_address; /* somewhere in their code */
    _Atomic uint32_t row_count;
    _Atomic uint64_t span_count;
    _Atomic uint64_t since; /* written after the last span is logged, and before the next place */
    struct openmp_place place;
    struct openmp_ticket ticket;
    struct openmp_team teams[OPENMP_MAX_DEPTH];
    struct openmp_row rows[OPENMP_MAX_ROWS];
    /* A path is the path of its thread's place, a count, and return addresses from the inside. */
    uint64_t paths[OPENMP_PATH_WORDS];
    struct openmp_outcome outcomes[OPENMP_SPANS]; /* by number */
    struct openmp_span spans[OPENMP_SPANS];       /* a ring */
};

#define OPENMP_PATH(lane, offset) ((lane)*OPENMP_PATH_WORDS + (offset) + 1)
#define OPENMP_LANE_STEP (PROBE_PART_SIZE(struct openmp_lane) + OPENMP_RING_PART)
#define OPENMP_LANE_AT(n) (PROBE_PART_SIZE(struct openmp_header) + (n)*OPENMP_LANE_STEP)
#define OPENMP_RING_AT(n) (OPENMP_LANE_AT(n) + PROBE_PART_SIZE(struct openmp_lane))

static inline bool openmp_is_open(const struct openmp_team *team,
                                  const struct openmp_ticket *ticket)
{
    return team->closing.ended < ticket->stretch_begun;
}

/* False if the region is still open, or its closing has been overwritten. */
static inline bool openmp_find_closing(const struct openmp_team *team,
                                       const struct openmp_ticket *ticket,
                                       struct openmp_closing *closing)
{
    const struct openmp_closing *found = &team->closing;
    if (found->begun > ticket->stretch_begun)
        found = &team->earlier[ticket->size % OPENMP_TEAM_SIZES];
    const uint64_t ended = found->ended;
    atomic_thread_fence(memory_order_acquire);
    *closing = *found;
    atomic_thread_fence(memory_order_acquire);
    return closing->begun <= ticket->stretch_begun && ticket->stretch_begun <= ended &&
           found->ended == ended;
}

/* The outcome of a stretch from `begun` to `arrived`, less its number and row. */
static inline struct openmp_outcome openmp_judge(uint64_t begun, uint64_t arrived,
                                                 uint64_t earliest, uint64_t latest)
{
    const int64_t ahead = latest > arrived ? (int64_t)(latest - arrived) : 0;
    const int64_t behind = earliest && earliest < arrived ? (int64_t)(arrived - earliest) : 0;
    const int64_t stall = (int64_t)openmp_ticks_in_us(10);
    const int64_t beyond = ahead + behind - stall - ((int64_t)(arrived - begun) + ahead) / 32;
    if (beyond <= 0)
        return (struct openmp_outcome){.lateness = LATENESS_EVEN};
    return (struct openmp_outcome){.lateness = ahead > behind ? LATENESS_EARLY : LATENESS_LATE,
                                   .is_narrow = beyond < stall};
}

#endif
