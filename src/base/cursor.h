/*
 * The one way to read bytes from outside. Reading past the end sets `failed` and gives zeroes from
 * then on, so a parser checks once, after a group of reads. Integers are little-endian.
 */
#ifndef RANKPROF_BASE_CURSOR_H
#define RANKPROF_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        cursor_fail(cursor);
        return *cursor;
    }
    struct cursor part = cursor_over(cursor->at, size);
    if (size) {
        cursor->at += size;
        cursor->left -= size;
    }
    return part;
}

/* An unsigned integer of `size` bytes, 1 to 8. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct cursor part = cursor_take(cursor, size);
    if (!part.failed)
        memcpy(&value, part.at, size);
    return le64toh(value);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    /* Most have one byte or two, in no order that a branch could predict. */
    if (cursor->left >= 2 && !(cursor->at[0] & cursor->at[1] & 0x80)) {
        uint64_t low = cursor->at[0], high = cursor->at[1], more = low >> 7;
        cursor->at += 1 + more;
        cursor->left -= 1 + more;
        return (low & 0x7f) | (high << 7) * more;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return cursor->failed ? 0 : value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A string that ends in NUL, in place; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    struct cursor part = cursor_take(cursor, length + 1);
    return part.failed ? "" : (const char *)part.at;
}

#endif
