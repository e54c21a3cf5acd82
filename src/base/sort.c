#include "base/sort.h"

#include "base/scope.h"

struct keyed {
    uint64_t key;
    size_t index;
};

static void sort_by_byte(const struct keyed *from, struct keyed *to, size_t count, int shift)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(uint8_t)(from[i].key >> shift) + 1]++;
    for (size_t byte = 0; byte < UINT8_MAX; byte++)
        starts[byte + 1] += starts[byte];
    for (size_t i = 0; i < count; i++)
        to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

struct error *sort_by_key(void *items, size_t count, size_t size,
                          uint64_t (*key_of)(const void *item))
{
    if (count < 2)
        return NULL;
    AUTO_FREE struct keyed *order = calloc(count, sizeof *order);
    AUTO_FREE void *spare = calloc(count, size > sizeof *order ? size : sizeof *order);
    if (!order || !spare)
        return error_no_memory();
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = (struct keyed){key_of((char *)items + i * size), i};
        differing |= order[i].key ^ order[0].key;
    }
    struct keyed *from = order, *to = spare;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;
        sort_by_byte(from, to, count, shift);
        to = from;
        from = from == order ? spare : order;
    }
    if (from != order)
        memcpy(order, from, count * sizeof *order);
    memcpy(spare, items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, (char *)spare + order[i].index * size, size);
    return NULL;
}
