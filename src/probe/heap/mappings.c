#include "probe/heap/mappings.h"

#include <string.h>

#include "probe/memory.h"

#define FIRST_CAPACITY 1024

static const struct block *item_at(const struct mappings *all, size_t index)
{
    return &all->items[index < all->gap ? index : index + all->capacity - all->count];
}

static void move_gap(struct mappings *all, size_t to)
{
    struct block *const before = all->items, *const after = before + (all->capacity - all->count);
    if (to < all->gap)
        memmove(after + to, before + to, (all->gap - to) * sizeof *before);
    else
        memmove(before + all->gap, after + all->gap, (to - all->gap) * sizeof *before);
    all->gap = to;
}

/* The index of the highest one that starts below the address, or the count. */
static size_t first_below(const struct mappings *all, uintptr_t address)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (item_at(all, middle)->address < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct block part_of(struct block mapping, uintptr_t start, uintptr_t end)
{
    start = MAX(start, mapping.address);
    end = MIN(end, mapping.address + mapping.size);
    const uint64_t size = subtract_or_zero(end, start), weight = mapping.weight ? size : 0;
    return (struct block){start, size, weight, weight, mapping.site};
}

bool mappings_find(uintptr_t start, uintptr_t end, struct block *part)
{
    const struct mappings *all = &books->mappings;
    const size_t index = first_below(all, end);
    return index < all->count && (*part = part_of(*item_at(all, index), start, end)).size;
}

static bool make_room(struct mappings *all)
{
    if (all->count < all->capacity)
        return true;
    const size_t capacity = MAX(2 * all->capacity, FIRST_CAPACITY);
    struct block *items =
        capacity <= HEAP_MAX_BLOCKS ? memory_allocate(capacity * sizeof *items) : NULL;
    if (!items)
        return false;
    if (all->items) {
        memcpy(items, all->items, all->count * sizeof *items);
        memory_free(all->items, all->capacity * sizeof *items);
    }
    all->items = items;
    all->capacity = capacity;
    all->gap = all->count;
    return true;
}

bool mappings_add(const struct block *mapping)
{
    struct mappings *all = &books->mappings;
    if (!make_room(all)) {
        books->process->news |= HEAP_BLOCKS_LOST;
        return false;
    }
    move_gap(all, first_below(all, mapping->address));
    all->items[all->gap++] = *mapping;
    all->count++;
    return true;
}

static void keep_rest(struct block rest)
{
    if (rest.size && mappings_add(&rest) && rest.weight)
        books_add_live(&rest, probe_ticks());
}

void mappings_cut(uintptr_t start, uintptr_t end)
{
    struct mappings *all = &books->mappings;
    for (struct block part; mappings_find(start, end, &part);) {
        move_gap(all, first_below(all, end));
        const struct block whole = *item_at(all, all->gap);
        all->count--;
        if (whole.weight)
            books_remove_live(&whole);
        keep_rest(part_of(whole, end, UINTPTR_MAX));
        keep_rest(part_of(whole, 0, start));
    }
}
