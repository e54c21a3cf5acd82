/* Reads packed files of every released version. Any bytes are safe to pass. */
#ifndef RANKPROF_PACK_READER_H
#define RANKPROF_PACK_READER_H

#include "base/buffer.h"
#include "pack/tables.h"

/* It does not change once open, so threads may share it. */
struct pack {
    char *path;
    int fd;
    struct pack_tables tables; /* with at least one rank, and every index in range */
};

/* Whether a file starts as a packed one does. It may still be cut, damaged or too new. */
bool pack_is_at(const char *path);

/* What the writer was given, or 0 if the file has no sound header. */
uint64_t pack_stamp_at(const char *path);

/* Reads and checks all but the ranks' bytes. The error names the file. */
MUST_USE struct error *pack_open(const char *path, struct pack **pack);

/* Accepts NULL. */
void pack_close(struct pack *pack);

/* Replaces the content of `bytes` by that of a rank, checked, and a NUL that is not counted. */
MUST_USE struct error *pack_read_rank(const struct pack *pack, const struct pack_rank *rank,
                                      struct buffer *bytes);

static inline void pack_deinit(struct pack **pack)
{
    pack_close(*pack);
}

#endif
