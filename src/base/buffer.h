/*
 * The cursor's counterpart: bytes on their way out. Running out of memory sets `failed` and drops
 * all later writes, so an encoder checks once, at its end. All zeroes is an empty buffer.
 */
#ifndef RANKPROF_BASE_BUFFER_H
#define RANKPROF_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed;
};

void buffer_deinit(struct buffer *buffer);

/* Room for `size` more bytes, or NULL. The caller adds what it used to `buffer->size`. */
uint8_t *buffer_room(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_unsigned(struct buffer *buffer, uint64_t value, size_t size);
/* With its NUL. NULL is written as "". */
void buffer_add_string(struct buffer *buffer, const char *text);

/* Unsigned LEB128. Inline, since a checkpoint is little else. */
static inline void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
    enum {
        LONGEST = 10
    };
    if (buffer->failed ||
        (buffer->capacity - buffer->size < LONGEST && !buffer_room(buffer, LONGEST)))
        return;
    uint8_t *at = buffer->bytes + buffer->size;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->size = (size_t)(at - buffer->bytes);
}

/* Appends a file of at most `limit` bytes, followed by a NUL that `size` does not count. */
MUST_USE struct error *buffer_add_file(struct buffer *buffer, const char *path, size_t limit);

#endif
