#include "probe/heap/blocks.h"

#include "probe/memory.h"

#define LONGEST_UNLOCKED_WALK 64

_Atomic uint64_t block_marks[(1 << BLOCK_MARK_BITS) / 64];

/* Blocks with one mark share a bucket, so it tells when the mark can be cleared. Neighbours have
 * neighbouring buckets, which spares a small heap many misses of the caches. */
static unsigned bucket_of(uintptr_t address)
{
    return block_mark(address) >> (BLOCK_MARK_BITS - BLOCK_BUCKET_BITS);
}

static struct block_entry *entry_at(const struct blocks *blocks, uint32_t number)
{
    return &blocks->shelves[number / BLOCKS_PER_SHELF][number % BLOCKS_PER_SHELF];
}

static void set_mark(uintptr_t address, bool is_set)
{
    const uint32_t mark = block_mark(address);
    _Atomic uint64_t *word = &block_marks[mark / 64];
    const uint64_t bit = UINT64_C(1) << mark % 64;
    const uint64_t others = atomic_load_explicit(word, memory_order_relaxed) & ~bit;
    atomic_store_explicit(word, is_set ? others | bit : others, memory_order_relaxed);
}

static uint32_t free_entry(struct blocks *blocks)
{
    uint32_t number = blocks->first_free;
    if (number) {
        blocks->first_free = entry_at(blocks, number)->next;
        return number;
    }
    if ((number = blocks->used + 1) == HEAP_MAX_BLOCKS)
        return 0;
    struct block_entry **shelf = &blocks->shelves[number / BLOCKS_PER_SHELF];
    if (!*shelf && !(*shelf = memory_allocate(BLOCKS_PER_SHELF * sizeof **shelf)))
        return 0;
    return blocks->used = number;
}

void blocks_prefetch(const struct blocks *blocks, uintptr_t address)
{
    __builtin_prefetch(&blocks->buckets[bucket_of(address)], 1);
    __builtin_prefetch((const void *)&block_marks[block_mark(address) / 64], 1);
}

bool blocks_add(struct blocks *blocks, const struct block *block)
{
    const uint32_t number = free_entry(blocks);
    if (!number)
        return false;
    uint32_t *bucket = &blocks->buckets[bucket_of(block->address)];
    struct block_entry *entry = entry_at(blocks, number);
    entry->block = *block;
    __atomic_store_n(&entry->next, *bucket, __ATOMIC_RELEASE);
    __atomic_store_n(bucket, number, __ATOMIC_RELEASE);
    blocks->count++;
    set_mark(block->address, true);
    return true;
}

bool blocks_take(struct blocks *blocks, uintptr_t address, struct block *block)
{
    uint32_t *found = NULL;
    bool is_mark_shared = false;
    for (uint32_t *link = &blocks->buckets[bucket_of(address)]; *link;
         link = &entry_at(blocks, *link)->next) {
        const uintptr_t other = entry_at(blocks, *link)->block.address;
        if (other == address)
            found = link;
        else
            is_mark_shared |= block_mark(other) == block_mark(address);
    }
    if (!found)
        return false;
    const uint32_t number = *found;
    struct block_entry *entry = entry_at(blocks, number);
    *block = entry->block;
    __atomic_store_n(found, entry->next, __ATOMIC_RELEASE);
    __atomic_store_n(&entry->next, blocks->first_free, __ATOMIC_RELEASE);
    blocks->first_free = number;
    blocks->count--;
    set_mark(address, is_mark_shared);
    return true;
}

bool blocks_may_hold(const struct blocks *blocks, uintptr_t address)
{
    const uint32_t *link = &blocks->buckets[bucket_of(address)];
    for (int steps = 0; steps < LONGEST_UNLOCKED_WALK; steps++) {
        const uint32_t number = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!number)
            return false;
        const struct block_entry *entry = entry_at(blocks, number);
        if (__atomic_load_n(&entry->block.address, __ATOMIC_RELAXED) == address)
            break;
        link = &entry->next;
    }
    return true;
}
