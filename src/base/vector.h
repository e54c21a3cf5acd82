/*
 * DEFINE_VECTOR(name, type) defines `struct name`, a growing array, and its name_* functions.
 * All zeroes is an empty vector. Growing moves the items. Items are not freed with it.
 */
#ifndef RANKPROF_BASE_VECTOR_H
#define RANKPROF_BASE_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define UNUSED_OK __attribute__((unused))

/* Returns the moved items, or NULL and changes nothing. */
void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vector_for_each(item, vector)                                                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item != (vector)->items + (vector)->count; item++)

#define DEFINE_VECTOR(name, type)                                                                  \
    typedef type name##_item;                                                                      \
    struct name {                                                                                  \
        name##_item *items;                                                                        \
        size_t count, capacity;                                                                    \
    };                                                                                             \
    UNUSED_OK static inline void name##_deinit(struct name *vector)                                \
    {                                                                                              \
        free(vector->items);                                                                       \
        *vector = (struct name){0};                                                                \
    }                                                                                              \
    UNUSED_OK MUST_USE static inline struct error *name##_reserve(struct name *vector,             \
                                                                  size_t wanted)                   \
    {                                                                                              \
        if (vector->items && wanted <= vector->capacity)                                           \
            return NULL;                                                                           \
        name##_item *items =                                                                       \
            vector_grow(vector->items, &vector->capacity, wanted, sizeof(name##_item));            \
        if (!items)                                                                                \
            return error_no_memory();                                                              \
        vector->items = items;                                                                     \
        return NULL;                                                                               \
    }                                                                                              \
    /* New items are zeroed. */                                                                    \
    UNUSED_OK MUST_USE static inline struct error *name##_resize(struct name *vector,              \
                                                                 size_t count)                     \
    {                                                                                              \
        TRY(name##_reserve(vector, count));                                                        \
        if (count > vector->count)                                                                 \
            memset(vector->items + vector->count, 0,                                               \
                   (count - vector->count) * sizeof(name##_item));                                 \
        vector->count = count;                                                                     \
        return NULL;                                                                               \
    }                                                                                              \
    UNUSED_OK MUST_USE static inline struct error *name##_push(struct name *vector,                \
                                                               name##_item item)                   \
    {                                                                                              \
        TRY(name##_reserve(vector, vector->count + 1));                                            \
        vector->items[vector->count++] = item;                                                     \
        return NULL;                                                                               \
    }                                                                                              \
    UNUSED_OK static inline void name##_sort(struct name *vector,                                  \
                                             int (*compare)(const void *, const void *))           \
    {                                                                                              \
        if (vector->count > 1)                                                                     \
            qsort(vector->items, vector->count, sizeof(name##_item), compare);                     \
    }                                                                                              \
    struct name

DEFINE_VECTOR(u32_vector, uint32_t);
DEFINE_VECTOR(u64_vector, uint64_t);

#endif
