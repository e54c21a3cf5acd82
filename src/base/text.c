#include "base/text.h"

#include <stdio.h>

#include "base/scope.h"

struct error *text_vset(char **text, const char *format, va_list args)
{
    char *made;
    if (vasprintf(&made, format, args) < 0)
        return error_no_memory();
    free(*text);
    *text = made;
    return NULL;
}

struct error *text_set(char **text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(text, format, args);
    va_end(args);
    return error;
}

struct error *text_list_add(struct text_vector *list, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&text, format, args);
    va_end(args);
    TRY(error);
    TRY(text_vector_push(list, text));
    text = NULL;
    return NULL;
}

void text_list_deinit(struct text_vector *list)
{
    vector_for_each (text, list)
        free(*text);
    text_vector_deinit(list);
}

struct error *text_pool_intern(struct text_pool *pool, const char *text, const char **interned)
{
    /* Different strings with one hash take consecutive keys. */
    for (uint64_t key = hash_bytes(text, strlen(text));; key++) {
        struct text_by_hash_entry *entry;
        TRY(text_by_hash_insert(&pool->texts, key, &entry));
        if (!entry->value && !(entry->value = strdup(text)))
            return error_no_memory();
        if (!strcmp(entry->value, text)) {
            *interned = entry->value;
            return NULL;
        }
    }
}

void text_pool_deinit(struct text_pool *pool)
{
    vector_for_each (entry, &pool->texts)
        free(entry->value);
    text_by_hash_deinit(&pool->texts);
}
