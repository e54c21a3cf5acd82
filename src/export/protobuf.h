/* Writes the fields of protocol buffers. */
#ifndef RANKPROF_EXPORT_PROTOBUF_H
#define RANKPROF_EXPORT_PROTOBUF_H

#include <string.h>

#include "base/buffer.h"

static inline void protobuf_number(struct buffer *out, uint32_t field, uint64_t value)
{
    buffer_add_varint(out, field << 3);
    buffer_add_varint(out, value);
}

static inline void protobuf_fixed64(struct buffer *out, uint32_t field, uint64_t value)
{
    buffer_add_varint(out, field << 3 | 1);
    buffer_add_unsigned(out, value, sizeof value);
}

static inline void protobuf_bytes(struct buffer *out, uint32_t field, const void *bytes,
                                  size_t size)
{
    buffer_add_varint(out, field << 3 | 2);
    buffer_add_varint(out, size);
    buffer_add(out, bytes, size);
}

static inline void protobuf_text(struct buffer *out, uint32_t field, const char *text)
{
    protobuf_bytes(out, field, text, strlen(text));
}

/* Starts a nested message, and returns what protobuf_end needs. */
static inline size_t protobuf_begin(struct buffer *out, uint32_t field)
{
    buffer_add_varint(out, field << 3 | 2);
    return out->size;
}

/* Puts its length before it. */
static inline void protobuf_end(struct buffer *out, size_t start)
{
    const size_t size = out->size - start;
    buffer_add_varint(out, size);
    if (out->failed)
        return;
    uint8_t length[10], *message = out->bytes + start;
    const size_t digits = out->size - start - size;
    memcpy(length, message + size, digits);
    memmove(message + digits, message, size);
    memcpy(message, length, digits);
}

#endif
