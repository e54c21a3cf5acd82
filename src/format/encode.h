/* A rank as the payloads of its chunks. */
#ifndef RANKPROF_FORMAT_ENCODE_H
#define RANKPROF_FORMAT_ENCODE_H

#include "base/buffer.h"
#include "format/layout.h"

/* Adds nothing for an optional chunk that would say nothing. */
void chunk_encode(enum chunk chunk, const struct rank *rank, struct buffer *out);

#endif
