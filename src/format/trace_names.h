/* The NAME chunk of a trace: what a rank's lists of names have gained since the last one. */
#ifndef RANKPROF_FORMAT_TRACE_NAMES_H
#define RANKPROF_FORMAT_TRACE_NAMES_H

#include "format/fields.h"
#include "format/rank.h"

/* How far each list has been written. It starts as zeroes. */
struct names_written {
    size_t modules, frames, nodes, sites;
    uint64_t constructs_hash; /* they change in place, and are then written again */
};

/* Adds nothing if nothing is new. */
void trace_names_encode(const struct rank *names, struct names_written *written,
                        struct buffer *out);

/* `depths` has one for each node. If the cursor fails, what was added is sound all the same. */
MUST_USE struct error *trace_names_decode(struct cursor *in, struct rank *names,
                                          struct u32_vector *depths);

#endif
