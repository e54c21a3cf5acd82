/* The chunk with a rank's file I/O. */
#ifndef RANKPROF_FORMAT_IO_CHUNK_H
#define RANKPROF_FORMAT_IO_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

void encode_io(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_io(struct cursor *in, struct rank *rank);

#endif
