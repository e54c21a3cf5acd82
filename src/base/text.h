/* Strings: made, listed and interned. */
#ifndef RANKPROF_BASE_TEXT_H
#define RANKPROF_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>

#include "base/map.h"

/* Frees the string in `*text`, if any, and puts a new one there. The arguments may refer to it. */
MUST_USE PRINTF_LIKE(2, 3) struct error *text_set(char **text, const char *format, ...);
MUST_USE PRINTF_LIKE(2, 0) struct error *text_vset(char **text, const char *format, va_list args);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

DEFINE_VECTOR(text_vector, char *);

/* A list that owns its strings. */
MUST_USE PRINTF_LIKE(2, 3) struct error *text_list_add(struct text_vector *list, const char *format,
                                                       ...);
void text_list_deinit(struct text_vector *list);

/* Equal strings get one address, valid until the pool's end. All zeroes is an empty pool. */
DEFINE_MAP(text_by_hash, uint64_t, char *);
struct text_pool {
    struct text_by_hash texts;
};

MUST_USE struct error *text_pool_intern(struct text_pool *pool, const char *text,
                                        const char **interned);
void text_pool_deinit(struct text_pool *pool);

#endif
