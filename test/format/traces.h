/* Made-up traces, and the means to compare them. Lack of memory aborts. */
#ifndef RANKPROF_TEST_FORMAT_TRACES_H
#define RANKPROF_TEST_FORMAT_TRACES_H

#include "base/buffer.h"
#include "format/rank_trace.h"

/* A valid trace with `length` events of each kind on each thread. One seed gives one trace. */
struct rank_trace random_trace(uint64_t seed, uint32_t length);

/* What rank_trace_write makes of it, and rank_trace_read of that. */
struct buffer trace_bytes(const struct rank_trace *trace);
MUST_USE struct error *trace_parse(const void *bytes, size_t size, struct rank_trace *trace);

/* Appends a chunk with a right checksum. */
void forge_trace_chunk(struct buffer *file, const char *tag, uint32_t flags, const void *payload,
                       size_t size);

bool traces_equal(const struct rank_trace *a, const struct rank_trace *b);

/* Whether it keeps what rank_trace.h promises of a trace that was read from a file. */
bool trace_is_sound(const struct rank_trace *trace);

#endif
