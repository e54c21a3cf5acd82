#include "base/map.h"

struct error *map_index_grow(struct map_index *index, const void *entries, size_t count,
                             size_t entry_size, size_t key_size)
{
    struct map_index grown = {.size = index->size ? index->size * 2 : 16};
    if (grown.size > UINT32_MAX || !(grown.slots = calloc(grown.size, sizeof *grown.slots)))
        return error_no_memory();
    for (size_t i = 0; i < count; i++) {
        const char *key = (const char *)entries + i * entry_size;
        *map_index_probe(&grown, entries, entry_size, key, key_size) = (uint32_t)i + 1;
    }
    free(index->slots);
    *index = grown;
    return NULL;
}
