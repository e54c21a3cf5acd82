/* The OMPC chunk. */
#ifndef RANKPROF_FORMAT_OPENMP_CHUNK_H
#define RANKPROF_FORMAT_OPENMP_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

void encode_openmp(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_openmp(struct cursor *in, struct rank *rank);

/* A trace has them too. */
void encode_constructs(const struct rank_constructs *list, struct buffer *out);
MUST_USE struct error *decode_constructs(struct cursor *in, size_t frames,
                                         struct rank_constructs *list);

#endif
