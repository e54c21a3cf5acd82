/* The chunks with a rank's named regions, and with its pauses. */
#ifndef RANKPROF_FORMAT_REGIONS_CHUNK_H
#define RANKPROF_FORMAT_REGIONS_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

void encode_regions(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_regions(struct cursor *in, struct rank *rank);

void encode_pauses(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_pauses(struct cursor *in, struct rank *rank);

#endif
