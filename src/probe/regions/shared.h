/*
 * The memory that named regions and pauses share with the recorder: a sparse file with the
 * switches, the tables of names and contexts, and then a lane for each thread that is in regions.
 * The rules of ../shared.h hold here too, except that the recorder switches and frees lanes.
 *
 * format/rank_regions.h says what a context is. Its number is the same in all of a rank's
 * processes, since it is its place in their common table.
 */
#ifndef RANKPROF_PROBE_REGIONS_SHARED_H
#define RANKPROF_PROBE_REGIONS_SHARED_H

#include "format/region_kinds.h"
#include "probe/regions/switches.h"

#define REGIONS_VARIABLE "RANKPROF_REGIONS" /* in the form of PROBE_VARIABLE */

#define REGIONS_MAX_NAMES 4096
#define REGIONS_MAX_NESTS 8192 /* contexts; each can have one more within it, for "other" */
#define REGIONS_MAX_DEPTH 256
#define REGIONS_MAX_LANES 1024 /* at one time */
#define REGIONS_SPANS 65536

#define REGIONS_NAME_BITS 13
#define REGIONS_OTHER_NAME (1 << REGIONS_NAME_BITS)
#define REGIONS_CONTEXT_BITS 15
#define REGIONS_CONTEXTS ((1 << REGIONS_CONTEXT_BITS) + 1) /* 0 is outside all regions */

/* The tables of MPI and OpenMP keep contexts apart by putting them above an address. */
#define REGIONS_ADDRESS_BITS 48
#define REGIONS_MIXED 0xffff /* in place of a context, once such a table is half full */

static inline uint64_t regions_mark(uint64_t address, uint32_t context)
{
    return address | (uint64_t)context << REGIONS_ADDRESS_BITS;
}

static inline uint64_t regions_address_in(uint64_t marked)
{
    return marked & ((UINT64_C(1) << REGIONS_ADDRESS_BITS) - 1);
}

static inline uint32_t regions_context_in(uint64_t marked)
{
    return (uint32_t)(marked >> REGIONS_ADDRESS_BITS);
}

struct regions_name {
    _Atomic uint32_t is_written; /* the text, which follows its hash by a moment */
    _Atomic uint32_t traits;     /* enum rank_region_trait */
    _Atomic uint64_t stray_ends, cut_short;
    char text[RANK_REGION_NAME_SIZE];
};

/* What a context's place holds. It is never 0. */
static inline uint32_t regions_nest(uint32_t parent, uint32_t name)
{
    return parent << 16 | (name + 1);
}

static inline uint32_t regions_parent_in(uint32_t nest)
{
    return nest >> 16;
}

static inline uint32_t regions_name_in(uint32_t nest)
{
    return (nest & 0xffff) - 1;
}

/* Both tables use open addressing, and an entry is added by one exchange. */
struct regions_tables {
    _Atomic uint32_t overflows; /* enum rank_region_overflow */
    _Atomic uint32_t name_count, nest_count;
    _Atomic uint32_t claims;                    /* of lanes, ever */
    _Atomic uint32_t owners[REGIONS_MAX_LANES]; /* a thread's id, or 0 if the lane is free */
    _Atomic uint64_t hashes[1 << REGIONS_NAME_BITS];
    _Atomic uint32_t nests[REGIONS_CONTEXTS];
    struct regions_name names[REGIONS_OTHER_NAME + 1];
};

struct regions_row {
    uint64_t calls, ticks, prelude_ticks;
    uint32_t context;
};

struct regions_open {
    uint32_t row;
    uint32_t repeats;   /* further calls of it, directly within itself */
    uint64_t paused_at; /* the switches' clock plus 1, if it began in a pause and is not counted */
};

/* A time in one context. It began `length` before its end, or long before if that is full. */
struct regions_span {
    uint64_t end;
    uint32_t length;
    uint16_t context;
    uint16_t around; /* holds all the brief spans since the last entry, which are not logged */
};

struct regions_lane {
    _Atomic uint32_t pid; /* written last, when the lane is claimed */
    _Atomic uint32_t row_count, depth;
    uint32_t row; /* that gets the present span; 0 is for time in none of the thread's own */
    uint16_t context, around;
    uint64_t claimed;
    uint64_t clock;         /* that of the switches, at `since` */
    _Atomic uint64_t since; /* written after the last span is logged, and before the next context */
    _Atomic uint64_t ended; /* when the thread did */
    _Atomic uint64_t span_count;
    struct regions_open open[REGIONS_MAX_DEPTH];
    struct regions_row rows[REGIONS_CONTEXTS];
    struct regions_span spans[REGIONS_SPANS]; /* a ring */
};

#define REGIONS_TABLES_AT PROBE_PART_SIZE(char[SWITCHES_SIZE])
#define REGIONS_LANE_AT(n)                                                                         \
    (REGIONS_TABLES_AT + PROBE_PART_SIZE(struct regions_tables) +                                  \
     (n)*PROBE_PART_SIZE(struct regions_lane))
#define REGIONS_LEAST_SIZE REGIONS_LANE_AT(1)
#define REGIONS_FILE_SIZE REGIONS_LANE_AT(REGIONS_MAX_LANES)

#endif
