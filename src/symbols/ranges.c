#include "symbols/ranges.h"

#include "base/numbers.h"

struct error *ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, size_t value)
{
    if (start >= end)
        return NULL;
    return ranges_push(ranges, (struct range){start, end, (uint32_t)value, 0});
}

static int outer_first(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    /* Of equal ranges, a search meets the one with the lowest value first. */
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(b->value, a->value);
}

static const struct range *outer_of(const struct ranges *ranges, const struct range *range)
{
    return range->outer ? &ranges->items[range->outer - 1] : NULL;
}

static const struct range *reaching(const struct ranges *ranges, const struct range *range,
                                    uint64_t address)
{
    while (range && range->end <= address)
        range = outer_of(ranges, range);
    return range;
}

void ranges_finish(struct ranges *ranges)
{
    ranges_sort(ranges, outer_first);
    for (size_t i = 0; i < ranges->count; i++) {
        struct range *range = &ranges->items[i];
        const struct range *outer = i ? reaching(ranges, range - 1, range->start) : NULL;
        range->outer = outer ? (uint32_t)(outer - ranges->items) + 1 : 0;
    }
}

const struct range *ranges_before(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges->items[low - 1] : NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    return reaching(ranges, ranges_before(ranges, address), address);
}

const struct range *ranges_find_next(const struct ranges *ranges, const struct range *found,
                                     uint64_t address)
{
    return reaching(ranges, outer_of(ranges, found), address);
}
