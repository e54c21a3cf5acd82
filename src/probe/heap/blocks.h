/* The sampled blocks that are live, by address. Changing them takes the process's lock. */
#ifndef RANKPROF_PROBE_HEAP_BLOCKS_H
#define RANKPROF_PROBE_HEAP_BLOCKS_H

#include "probe/heap/next.h"
#include "probe/heap/shared.h"

#define BLOCK_MARK_BITS 20
#define BLOCK_BUCKET_BITS 16
#define BLOCKS_PER_SHELF 4096

struct block {
    uintptr_t address;
    uint64_t size;
    uint64_t weight;        /* in its process's total */
    uint64_t site_weight;   /* in its site's */
    struct heap_site *site; /* NULL if its call path was not taken */
};

struct block_entry {
    struct block block;
    uint32_t next;
};

/* All zeroes is empty. Entries count from 1, and never move. */
struct blocks {
    uint32_t count, used, first_free;
    struct block_entry *shelves[HEAP_MAX_BLOCKS / BLOCKS_PER_SHELF];
    uint32_t buckets[1 << BLOCK_BUCKET_BITS];
};

/* A bit is set while a sampled block has that mark. A forked child keeps its parent's bits. */
extern HEAP_HIDDEN _Atomic uint64_t block_marks[(1 << BLOCK_MARK_BITS) / 64];

/* A cache line of marks covers 32 KiB. The second term keeps the threads' arenas apart. */
static inline uint32_t block_mark(uintptr_t address)
{
    return ((uint32_t)(address >> 6) + (uint32_t)(address >> 26) * 0x278dde6d) &
           ((1 << BLOCK_MARK_BITS) - 1);
}

static inline bool block_is_marked(const void *address)
{
    const uint32_t mark = block_mark((uintptr_t)address);
    return atomic_load_explicit(&block_marks[mark / 64], memory_order_relaxed) >> mark % 64 & 1;
}

/* Lets the waits for memory of a later blocks_add overlap. */
void blocks_prefetch(const struct blocks *blocks, uintptr_t address);

/* False if there is no room. */
bool blocks_add(struct blocks *blocks, const struct block *block);

/* Copies the block at that address and removes it, if there is one. */
bool blocks_take(struct blocks *blocks, uintptr_t address, struct block *block);

/* Safe with no lock, but then false is true only if nothing was changed meanwhile. */
bool blocks_may_hold(const struct blocks *blocks, uintptr_t address);

#endif
