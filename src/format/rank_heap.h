/*
 * The heap of one rank, as the probe saw it. A part of `struct rank`.
 *
 * Sizes are those that the program asked for. Each process has a peak of its own, and the rank's is
 * that of its largest process. All other amounts are sums over its processes.
 */
#ifndef RANKPROF_FORMAT_RANK_HEAP_H
#define RANKPROF_FORMAT_RANK_HEAP_H

#include "base/text.h"

/* A reader takes a value that it does not know for RANK_HEAP_ABSENT. */
enum rank_heap_probe {
    RANK_HEAP_ABSENT,     /* recorded without --heap */
    RANK_HEAP_UNOBSERVED, /* `problem` says why, and the fix; there is nothing else */
    RANK_HEAP_OBSERVED,   /* `problem` says what the figures lack, or is "" */
    RANK_HEAP_PROBE_COUNT,
};

/* An estimate and its standard error, which is 0 if every block was counted. */
struct heap_amount {
    uint64_t bytes, error;
};

enum heap_measure {
    HEAP_ALLOCATED, /* while recording was not paused; pauses change none of the others */
    HEAP_AT_PEAK,   /* live at the rank's peak */
    HEAP_LEAKED,    /* live when its process exited */
    HEAP_HELD,      /* live when its process was killed or ran out of memory, or is still running */
    HEAP_MEASURE_COUNT,
};

#define RANK_HEAP_NO_THREAD UINT32_MAX

/* The blocks that one thread allocated on one call path, whoever freed them. */
struct rank_heap_site {
    uint32_t node;   /* the root stands for all beyond a full table */
    uint32_t thread; /* indexes the rank's, or is RANK_HEAP_NO_THREAD */
    uint64_t calls;  /* an estimate, like the bytes allocated */
    struct heap_amount amounts[HEAP_MEASURE_COUNT];
    uint64_t mapped_bytes;    /* the part of those allocated that came from mmap */
    uint64_t reserved_bytes;  /* mapped with no access or no backing, and in no other amount */
    uint64_t untouched_bytes; /* of its largest blocks, found not to be in memory near the peak */
};

DEFINE_VECTOR(rank_heap_sites, struct rank_heap_site);

struct rank_heap {
    uint64_t probe;          /* enum rank_heap_probe */
    char *problem;           /* these two can be NULL with RANK_HEAP_ABSENT */
    char *allocator;         /* the file name of the library that has malloc */
    struct heap_amount peak; /* from more samples than the sites', so their sum can differ */
    uint64_t peak_ns;
    uint64_t has_exited;    /* 1 if the largest process did, with no lack of memory */
    uint64_t has_untouched; /* 1 if the sites' `untouched_bytes` were looked for */
    uint64_t failed_bytes;  /* of the last large allocation that was refused, or 0 */
    uint32_t failed_node;
    uint64_t step_ns;
    struct u64_vector highs;      /* of any one process, in each step from the program's start */
    struct rank_heap_sites sites; /* a key can occur several times */
};

void rank_heap_deinit(struct rank_heap *heap);

/* `nodes` has the new number for each old one. */
void rank_heap_renumber(struct rank_heap *heap, const uint32_t *nodes);

#endif
