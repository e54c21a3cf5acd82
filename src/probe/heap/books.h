/* What one process knows of its heap, and its sums in the shared memory. */
#ifndef RANKPROF_PROBE_HEAP_BOOKS_H
#define RANKPROF_PROBE_HEAP_BOOKS_H

#include "probe/heap/blocks.h"
#include "probe/heap/pace.h"
#include "probe/heap/sampler.h"

#define SITE_BUCKET_BITS 13

/*
 * Blocks are drawn twice. Many are followed, which is cheap, and gives the total and the moment of
 * its peak. With few, the highest of their noisy totals would lie far above the truth. Some of
 * those are drawn again, to have their call path taken.
 */
struct heap_thread {
    struct sampler follow, trace;
    const struct heap_process *process; /* that `tid` is of */
    uint32_t tid;
    int kept_errno; /* while it has the lock */
    /* Volatile for the sake of signal handlers, and of calls that come back to the probe. */
    volatile bool is_inside; /* a wrapper that counts the block itself */
    volatile bool was_reentered;
    volatile bool holds_lock;
};

extern HEAP_HIDDEN _Thread_local struct heap_thread heap_thread
    __attribute__((tls_model("initial-exec")));

/* Sorted by falling address, since that is how the kernel hands them out. The spare room lies where
 * the last change was, so a run of neighbours moves nothing. A reservation weighs 0. */
struct mappings {
    struct block *items;
    _Atomic size_t count;
    size_t capacity, gap; /* so many come before the spare room */
};

/* A forked child finds all zeroes here: no blocks, and a free lock. */
struct books {
    _Atomic uint32_t version; /* odd while the lock is held */
    _Atomic bool are_closed;
    bool has_news; /* for the recorder */
    struct heap_process *process;
    uint32_t threads;
    uint64_t sure_peak; /* the peak, less a margin for its error */
    uint64_t news_above;
    struct pace follow, trace;
    struct novelty novelty;
    struct mappings mappings;
    uint32_t site_buckets[1 << SITE_BUCKET_BITS];
    struct blocks blocks;
};

/* NULL until books_open has succeeded. */
extern HEAP_HIDDEN struct books *books;

/* False if nothing is to be counted, or not yet. These three keep errno. */
bool books_open(void);

/* If false, it is not held and the block goes uncounted. */
bool books_lock(void);
void books_unlock(void);

/* For the thread's samplers. */
uint64_t books_stratum(const struct pace *pace);

/* The rest need the lock. Times are in ticks. */
struct heap_site *books_site(uint32_t path);
void books_allocate(const struct block *block, bool is_mapping, uint64_t now);
void books_add_live(const struct block *block, uint64_t now);
void books_remove_live(const struct block *block);

/* After a sample, whose site was sought between those two times. */
void books_adjust_paces(const struct block *block, uint64_t begun, uint64_t placed);

/* Ends the counting in this process. Needs no lock. */
void books_close(enum heap_news why);

/* For books.c and sums.c. */
extern HEAP_HIDDEN struct heap_memory *heap_memory;

#endif
