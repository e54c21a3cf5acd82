/*
 * DEFINE_MAP(name, key_type, value_type) defines `struct name`, a hash map, and its name_*
 * functions. Entries lie in `items` in the order of insertion, so an entry's index can serve as an
 * id and vector_for_each visits them. Inserting moves them. All zeroes is an empty map.
 *
 * Keys are compared as bytes: they must have no padding.
 */
#ifndef RANKPROF_BASE_MAP_H
#define RANKPROF_BASE_MAP_H

#include "base/numbers.h"
#include "base/vector.h"

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(size - at, 8));
        hash = scramble(hash ^ word);
    }
    return hash;
}

/* Open addressing. A slot holds an entry's index plus 1, or 0 when free. */
struct map_index {
    uint32_t *slots;
    size_t size; /* 0 or a power of two */
};

/* The slot that holds `key`, or the free one where it belongs. Entries start with their key. */
static inline uint32_t *map_index_probe(const struct map_index *index, const void *entries,
                                        size_t entry_size, const void *key, size_t key_size)
{
    for (size_t at = hash_bytes(key, key_size);; at++) {
        uint32_t *slot = &index->slots[at & (index->size - 1)];
        if (!*slot || !memcmp((const char *)entries + (*slot - 1) * entry_size, key, key_size))
            return slot;
    }
}

/* Lets several look-ups wait for memory at once. */
static inline void map_index_prefetch(const struct map_index *index, const void *key,
                                      size_t key_size)
{
    if (index->size)
        __builtin_prefetch(&index->slots[hash_bytes(key, key_size) & (index->size - 1)]);
}

MUST_USE struct error *map_index_grow(struct map_index *index, const void *entries, size_t count,
                                      size_t entry_size, size_t key_size);

#define DEFINE_MAP(name, key_type, value_type)                                                     \
    struct name##_entry {                                                                          \
        key_type key;                                                                              \
        value_type value;                                                                          \
    };                                                                                             \
    struct name {                                                                                  \
        struct name##_entry *items;                                                                \
        size_t count, capacity;                                                                    \
        struct map_index index;                                                                    \
    };                                                                                             \
    UNUSED_OK static inline void name##_deinit(struct name *map)                                   \
    {                                                                                              \
        free(map->items);                                                                          \
        free(map->index.slots);                                                                    \
        *map = (struct name){0};                                                                   \
    }                                                                                              \
    UNUSED_OK static inline struct name##_entry *name##_find(const struct name *map, key_type key) \
    {                                                                                              \
        if (!map->count)                                                                           \
            return NULL;                                                                           \
        uint32_t slot =                                                                            \
            *map_index_probe(&map->index, map->items, sizeof *map->items, &key, sizeof key);       \
        return slot ? &map->items[slot - 1] : NULL;                                                \
    }                                                                                              \
    /* Finds the key's entry, or adds one with a zeroed value. */                                  \
    UNUSED_OK MUST_USE static inline struct error *name##_insert(struct name *map, key_type key,   \
                                                                 struct name##_entry **entry)      \
    {                                                                                              \
        if ((*entry = name##_find(map, key)))                                                      \
            return NULL;                                                                           \
        if (!map->items || map->count == map->capacity) {                                          \
            void *items = vector_grow(map->items, &map->capacity, map->count + 1, sizeof **entry); \
            if (!items)                                                                            \
                return error_no_memory();                                                          \
            map->items = items;                                                                    \
        }                                                                                          \
        if (map->count >= map->index.size / 2)                                                     \
            TRY(map_index_grow(&map->index, map->items, map->count, sizeof **entry, sizeof key));  \
        *entry = &map->items[map->count++];                                                        \
        memset(*entry, 0, sizeof **entry);                                                         \
        (*entry)->key = key;                                                                       \
        *map_index_probe(&map->index, map->items, sizeof **entry, &key, sizeof key) =              \
            (uint32_t)map->count;                                                                  \
        return NULL;                                                                               \
    }                                                                                              \
    struct name

#endif
