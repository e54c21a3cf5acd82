/* A rank's file I/O, in memory. */
#ifndef RANKPROF_FORMAT_RANK_IO_H
#define RANKPROF_FORMAT_RANK_IO_H

#include "base/text.h"

struct rank_io {
    uint64_t probe;
};

void rank_io_deinit(struct rank_io *io);

/* `nodes` has the new number for each old one. */
void rank_io_renumber(struct rank_io *io, const uint32_t *nodes);

#endif
