/* Builds rank files by hand, with right checksums round any content. */
#ifndef RANKPROF_TEST_FORMAT_FORGE_H
#define RANKPROF_TEST_FORMAT_FORGE_H

#include "base/buffer.h"
#include "format/layout.h"

void forge_chunk(struct buffer *snapshot, const void *tag, uint32_t flags, const void *payload,
                 size_t size);

/* A known chunk with what the encoder puts in it. */
void forge_known_chunk(struct buffer *snapshot, enum chunk chunk, const struct rank *rank);

/* A whole file. `older` is NULL for a file with one snapshot. */
struct buffer forge_file(uint32_t version, const struct buffer *newer, const struct buffer *older);

#endif
