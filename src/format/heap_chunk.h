/* The chunk with a rank's heap. */
#ifndef RANKPROF_FORMAT_HEAP_CHUNK_H
#define RANKPROF_FORMAT_HEAP_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

void encode_heap(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_heap(struct cursor *in, struct rank *rank);

#endif
