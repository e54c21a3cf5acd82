/* Reads rank files of every released version. Any bytes are safe to pass. Thread-safe. */
#ifndef RANKPROF_FORMAT_READER_H
#define RANKPROF_FORMAT_READER_H

#include "base/cursor.h"
#include "format/rank.h"

/* Each holds those before it. */
enum rank_extent {
    RANK_READ_INFO,
    RANK_READ_COSTS,  /* all but meetings, marks, moments and memory */
    RANK_READ_TOTALS, /* and meetings */
    RANK_READ_ALL,
};

/* Fills an empty rank from the newest snapshot that is whole, or leaves it empty and says why. */
MUST_USE struct error *rank_parse(const void *bytes, size_t size, enum rank_extent extent,
                                  struct rank *rank);

/* The same from a file, which may still be being written. The error names the file. */
MUST_USE struct error *rank_read(const char *path, enum rank_extent extent, struct rank *rank);

/* A zlib stream that claims to hold `size` bytes. Free `*payload` after a failure too. */
MUST_USE struct error *chunk_inflate(const char *tag, struct cursor packed, size_t size,
                                     uint8_t **payload);

#endif
