/* Sorting where qsort's comparisons would be much of a report's time. */
#ifndef RANKPROF_BASE_SORT_H
#define RANKPROF_BASE_SORT_H

#include "base/vector.h"

/* By rising keys. Items with one key keep their order. */
MUST_USE struct error *sort_by_key(void *items, size_t count, size_t size,
                                   uint64_t (*key_of)(const void *item));

#define vector_sort_by_key(vector, key_of)                                                         \
    sort_by_key((vector)->items, (vector)->count, sizeof *(vector)->items, key_of)

/* A key that rises with a number that is not negative. */
static inline uint32_t key_of_float(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return number > 0 ? bits : 0;
}

#endif
