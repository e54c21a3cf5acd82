/* The MEET chunk, written and read. */
#ifndef RANKPROF_FORMAT_MEETINGS_CHUNK_H
#define RANKPROF_FORMAT_MEETINGS_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

void encode_meetings(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_meetings(struct cursor *in, struct rank *rank);

#endif
