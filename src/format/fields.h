/* The kinds of field that chunks are made of, written and read side by side. */
#ifndef RANKPROF_FORMAT_FIELDS_H
#define RANKPROF_FORMAT_FIELDS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text.h"

/* Zigzag, so that a small step back is as short as a small step on. */
static inline void put_step(struct buffer *out, uint64_t *previous, uint64_t value)
{
    uint64_t step = value - *previous;
    *previous = value;
    buffer_add_varint(out, (step << 1) ^ (0 - (step >> 63)));
}

static inline uint64_t get_step(struct cursor *in, uint64_t *previous)
{
    uint64_t zigzag = cursor_varint(in);
    return *previous += (zigzag >> 1) ^ (0 - (zigzag & 1));
}

static inline void put_signed(struct buffer *out, int32_t value)
{
    put_step(out, &(uint64_t){0}, (uint64_t)(int64_t)value);
}

static inline int32_t get_signed(struct cursor *in)
{
    return (int32_t)get_step(in, &(uint64_t){0});
}

static inline uint32_t checked_index(struct cursor *in, uint64_t index, size_t count)
{
    if (index < count)
        return (uint32_t)index;
    cursor_fail(in);
    return 0;
}

static inline uint32_t get_index(struct cursor *in, size_t count)
{
    return checked_index(in, cursor_varint(in), count);
}

/* Every field takes a byte at least, so a false count cannot claim much memory. */
static inline size_t get_count(struct cursor *in, size_t fields)
{
    uint64_t count = cursor_varint(in);
    return checked_index(in, count, in->left / fields + 1);
}

static inline struct error *get_string(struct cursor *in, char **text)
{
    free(*text);
    return (*text = strdup(cursor_string(in))) ? NULL : error_no_memory();
}

#endif
