/* The payloads of chunks as a rank. */
#ifndef RANKPROF_FORMAT_DECODE_H
#define RANKPROF_FORMAT_DECODE_H

#include "base/cursor.h"
#include "format/layout.h"

/* Adds to a rank that holds the chunks which this one refers to. Bad content fails the cursor; the
 * error is for lack of memory. Either way the rank can still be freed. */
MUST_USE struct error *chunk_decode(enum chunk chunk, struct cursor *in, struct rank *rank);

#endif
