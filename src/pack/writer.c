#include "pack/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/scope.h"
#include "format/folder.h"
#include "pack/layout.h"
#include "pack/reader.h"

#define MOST_DRAFTS 1000

static struct error *check_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!fnmatch(FOLDER_RANK_PREFIX "[0-9]*" FOLDER_RANK_SUFFIX, slash ? slash + 1 : path, 0))
        return error_new("%s is named like a rank file; choose another name", path);
    AUTO_FREE char *copy = NULL;
    TRY(text_set(&copy, "%s", path));
    return access(dirname(copy), W_OK | X_OK) ? error_from_errno("cannot write %s", path) : NULL;
}

struct error *pack_writer_check(const char *path)
{
    struct stat status;
    if (lstat(path, &status))
        return errno == ENOENT ? check_name(path) : error_from_errno("cannot write %s", path);
    if (stat(path, &status))
        return error_from_errno("cannot write through the link %s", path);
    if (S_ISDIR(status.st_mode))
        return error_new("%s is a folder; --pack takes the file to write, and then the profile",
                         path);
    if (!S_ISREG(status.st_mode) || (status.st_size && !pack_is_at(path)))
        return error_new("%s exists and is not a packed profile; choose another name", path);
    if (access(path, W_OK))
        return error_from_errno("cannot write %s", path);
    AUTO_FREE char *target = realpath(path, NULL);
    return check_name(target ? target : path);
}

struct error *pack_writer_init(struct pack_writer *writer, const char *path)
{
    *writer = (struct pack_writer){.fd = -1, .size = PACK_HEADER_SIZE};
    TRY(pack_writer_check(path));
    TRY(text_set(&writer->path, "%s", path));
    if (!(writer->target = realpath(path, NULL)))
        TRY(text_set(&writer->target, "%s", path));

    /* A file that was private stays so. */
    struct stat status;
    mode_t mode = stat(path, &status) ? 0666 : status.st_mode & 0666;
    AUTO_FREE char *draft = NULL;
    for (int number = 0; writer->fd < 0; number++) {
        TRY(text_set(&draft, "%s.%d.tmp", writer->target, getpid() + number));
        writer->fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (writer->fd < 0 && (errno != EEXIST || number == MOST_DRAFTS))
            return error_from_errno("cannot write %s", path);
    }
    writer->draft = TAKE(draft);
    return NULL;
}

void pack_writer_deinit(struct pack_writer *writer)
{
    if (writer->draft) {
        scope_close(&writer->fd);
        unlink(writer->draft);
    }
    pack_tables_deinit(&writer->tables);
    free(writer->draft);
    free(writer->target);
    free(writer->path);
    *writer = (struct pack_writer){0};
}

static struct error *write_at(const struct pack_writer *writer, uint64_t offset,
                              const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(writer->fd, bytes + done, size - done, (off_t)(offset + done));
        if (wrote < 0)
            return error_from_errno("cannot write %s", writer->path);
        done += (size_t)wrote;
    }
    return NULL;
}

struct error *pack_writer_append(struct pack_writer *writer, const void *bytes, size_t size)
{
    writer->size += size;
    return write_at(writer, writer->size - size, bytes, size);
}

struct error *pack_writer_add_rank(struct pack_writer *writer, struct pack_rank rank,
                                   const void *bytes)
{
    rank.offset = writer->size;
    TRY(pack_ranks_push(&writer->tables.ranks, rank));
    return pack_writer_append(writer, bytes, rank.size);
}

static struct error *end_with_checksum(struct buffer *header)
{
    buffer_add_unsigned(header, crc32_z(0, header->bytes, header->size), 4);
    return header->failed ? error_no_memory() : NULL;
}

static struct error *add_chunk(struct pack_writer *writer, const struct pack_chunk *chunk)
{
    AUTO(buffer) struct buffer payload = {0};
    TRY(chunk->encode(&writer->tables, &payload));
    if (payload.size > PACK_MAX_CHUNK_SIZE)
        return error_new("cannot write %s: its %s chunk would exceed the limit of %" PRIu64 " MiB",
                         writer->path, chunk->tag, PACK_MAX_CHUNK_SIZE / MIB);
    uLongf size = compressBound(payload.size);
    AUTO_FREE uint8_t *stored = malloc(size);
    if (payload.failed || !stored || compress(stored, &size, payload.bytes, payload.size) != Z_OK)
        return error_no_memory();

    AUTO(buffer) struct buffer header = {0};
    buffer_add(&header, chunk->tag, 4);
    bool essential = chunk < pack_chunks + PACK_ESSENTIAL_CHUNK_COUNT;
    buffer_add_unsigned(&header, essential ? PACK_ESSENTIAL : 0, 4);
    buffer_add_unsigned(&header, payload.size, 4);
    buffer_add_unsigned(&header, size, 4);
    TRY(end_with_checksum(&header));
    TRY(pack_writer_append(writer, header.bytes, header.size));
    return pack_writer_append(writer, stored, size);
}

struct error *pack_writer_finish(struct pack_writer *writer, uint64_t stamp)
{
    uint64_t chunks_at = writer->size;
    for (size_t i = 0; i < PACK_CHUNK_COUNT; i++)
        TRY(add_chunk(writer, &pack_chunks[i]));

    AUTO(buffer) struct buffer header = {0};
    buffer_add(&header, PACK_MAGIC, PACK_MAGIC_SIZE);
    buffer_add_unsigned(&header, PACK_VERSION, 4);
    buffer_add_unsigned(&header, stamp, 8);
    buffer_add_unsigned(&header, chunks_at, 8);
    buffer_add_unsigned(&header, writer->size, 8);
    TRY(end_with_checksum(&header));
    TRY(write_at(writer, 0, header.bytes, header.size));

    /* A network file system may tell of a full disk only now. */
    if ((fsync(writer->fd) && errno != EINVAL) || close(take_fd(&writer->fd)))
        return error_from_errno("cannot write %s", writer->path);
    /* Packing can take minutes, and something else may have taken the name. */
    TRY(pack_writer_check(writer->path));
    if (rename(writer->draft, writer->target))
        return error_from_errno("cannot write %s", writer->path);
    free(TAKE(writer->draft));
    return NULL;
}
