/*
 * The memory that the heap probe shares with the recorder: a sparse file of zeroes, one for all the
 * processes of a rank. Each writes to its own entries only, under a lock of its own. The recorder
 * reads at any moment, after a crash too, and trusts nothing here. Times are in ticks.
 */
#ifndef RANKPROF_PROBE_HEAP_SHARED_H
#define RANKPROF_PROBE_HEAP_SHARED_H

#include "probe/shared.h"

#define HEAP_VARIABLE "RANKPROF_HEAP"
#define HEAP_FILE_SIZE sizeof(struct heap_memory)
#define HEAP_LEAST_SIZE HEAP_FILE_SIZE

#define HEAP_MAX_PROCESSES 2048
#define HEAP_MAX_SITES 131072
#define HEAP_MAX_BLOCKS (1 << 22) /* sampled and live in a process; and as many mappings */
#define HEAP_STEPS 256
#define HEAP_FIRST_STEP_BITS 13 /* of beats, so about a millisecond */
#define HEAP_HUGE_BLOCKS 64
#define HEAP_NAME_SIZE 48
#define HEAP_URGENT_FAILURES 4 /* so many refused allocations each bring on a checkpoint */

#define HEAP_EXACT_BITS 20 /* a block of a MiB or more is always counted */
#define HEAP_HUGE_BYTES (UINT64_C(16) << 20)

/* Sampled bytes. */
struct heap_sum {
    uint64_t bytes;
    double variance;
};

/*
 * What is live at the peak is not copied at each new high. A site saves its own share just before
 * it first changes after one, and until then that share is simply what it holds.
 */
struct heap_site {
    _Atomic uint32_t process; /* its index plus 1, set last */
    uint32_t path, tid;       /* the thread is 0 if there were too many */
    uint32_t next;            /* in the process's hash table */
    uint64_t saved_high;      /* the number of the high that `at_peak` is of */
    struct heap_sum allocated, live, at_peak;
    double calls;
    uint64_t mapped, reserved;
};

/* Listed so that the recorder can see whether it is in memory. A size of 0 marks a free entry. */
struct heap_huge_block {
    uint64_t address, size, site;
};

enum heap_news {
    HEAP_EXITED = 1,
    HEAP_BYPASSED = 2,    /* the program's malloc does not come to the probe */
    HEAP_BLOCKS_LOST = 4, /* no room to remember them */
    HEAP_GAVE_UP = 8,     /* a thread never released the lock */
};

/* One program image: a fork or an exec starts another. */
struct heap_process {
    _Atomic uint32_t pid; /* set last */
    _Atomic uint32_t news;
    char program[HEAP_NAME_SIZE], allocator[HEAP_NAME_SIZE]; /* files' names */
    uint64_t started, exited;
    struct heap_sum live, peak;
    _Atomic uint64_t highs_seen; /* how often the peak has risen */
    uint64_t peaked;
    uint64_t failed_bytes, failed_path;
    struct heap_site others; /* for all beyond a full table */
    struct heap_huge_block huge[HEAP_HUGE_BLOCKS];
    /* The most that was live in each step of 2^step_bits from the rank's start, up to `step`. */
    uint32_t step_bits, step;
    uint64_t highs[HEAP_STEPS];
};

struct heap_memory {
    uint64_t started; /* these two are the recorder's */
    int32_t recorder;
    _Atomic uint32_t process_count, site_count; /* they can pass their limits */
    _Atomic uint32_t failures;                  /* of allocations */
    struct heap_process processes[HEAP_MAX_PROCESSES];
    struct heap_site sites[HEAP_MAX_SITES];
};

#endif
