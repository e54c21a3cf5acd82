#include "base/buffer.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/scope.h"
#include "base/vector.h"

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (buffer->failed)
        return NULL;
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        uint8_t *bytes = vector_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
        if (!bytes) {
            buffer->failed = true;
            return NULL;
        }
        buffer->bytes = bytes;
    }
    return buffer->bytes + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *room = buffer_room(buffer, size);
    if (room && size) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value, size_t size)
{
    value = htole64(value);
    buffer_add(buffer, &value, size);
}

void buffer_add_string(struct buffer *buffer, const char *text)
{
    if (!text)
        text = "";
    buffer_add(buffer, text, strlen(text) + 1);
}

struct error *buffer_add_file(struct buffer *buffer, const char *path, size_t limit)
{
    /* Opening a FIFO would wait for a writer. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status))
        return error_from_errno("cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_new("%s is not a regular file", path);

    /* Files in /proc claim to be empty, and a running job's files grow. */
    size_t piece = (size_t)status.st_size + 4 * KIB;
    for (size_t total = 0; MAX(total, (size_t)status.st_size) <= limit; piece = 4 * KIB) {
        uint8_t *room = buffer_room(buffer, piece);
        if (!room)
            return error_no_memory();
        ssize_t got = read(fd, room, piece);
        if (got < 0)
            return error_from_errno("cannot read %s", path);
        if (!got) {
            *room = 0;
            return NULL;
        }
        buffer->size += (size_t)got;
        total += (size_t)got;
    }
    return error_new("%s is larger than the limit of %zu bytes", path, limit);
}
