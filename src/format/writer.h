/* Writes a rank file so that it is readable at every instant after the first save. */
#ifndef RANKPROF_FORMAT_WRITER_H
#define RANKPROF_FORMAT_WRITER_H

#include "format/rank.h"

/* Start with the descriptor of an empty file, which stays the caller's, and zeroes. */
struct rank_writer {
    int fd;
    uint64_t sequence;     /* of the last snapshot that was written whole */
    uint64_t offset, size; /* its place */
};

/* A checkpoint: not compressed, to be cheap. On failure the one before stays readable. */
MUST_USE struct error *rank_writer_save(struct rank_writer *writer, const struct rank *rank);

/* The last save: compressed, and the only one left in the file. */
MUST_USE struct error *rank_writer_finish(struct rank_writer *writer, const struct rank *rank);

#endif
