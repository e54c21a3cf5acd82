/* Writes a packed file under a name of its own, and gives it the final one only when whole. */
#ifndef RANKPROF_PACK_WRITER_H
#define RANKPROF_PACK_WRITER_H

#include "base/draft.h"
#include "pack/tables.h"

/* All zeroes is one that was never started. */
struct pack_writer {
    struct draft draft;
    uint64_t size;
    struct pack_tables tables; /* the caller fills all but `ranks` */
};

/* Fails if writing to `path` would replace anything but a packed or an empty file. */
MUST_USE struct error *pack_writer_check(const char *path);

/* Call pack_writer_deinit after a failure too. */
MUST_USE struct error *pack_writer_init(struct pack_writer *writer, const char *path);

/* Removes what was written, unless it was finished. */
void pack_writer_deinit(struct pack_writer *writer);

/* Ranks come in ascending order, with all but `offset` set. */
MUST_USE struct error *pack_writer_add_rank(struct pack_writer *writer, struct pack_rank rank,
                                            const void *bytes);

/* For traces, which follow the last rank. */
MUST_USE struct error *pack_writer_append(struct pack_writer *writer, const void *bytes,
                                          size_t size);

MUST_USE struct error *pack_writer_finish(struct pack_writer *writer, uint64_t stamp);

#endif
