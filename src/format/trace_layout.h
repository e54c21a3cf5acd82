/* What the writer and the reader of trace files agree on. docs/format.md explains it. */
#ifndef RANKPROF_FORMAT_TRACE_LAYOUT_H
#define RANKPROF_FORMAT_TRACE_LAYOUT_H

#include "base/numbers.h"

#define TRACE_MAGIC "RANKTRAC"
#define TRACE_VERSION 1

enum {
    TRACE_MAGIC_SIZE = sizeof TRACE_MAGIC - 1,
    TRACE_HEADER_SIZE = TRACE_MAGIC_SIZE + 4,
    TRACE_CHUNK_HEADER_SIZE = 3 * 4,
    TRACE_CHUNK_OVERHEAD = TRACE_CHUNK_HEADER_SIZE + 4,
    TRACE_ESSENTIAL = 1, /* a chunk flag: who does not know this chunk must refuse the file */
};

#define TRACE_MAX_CHUNK_SIZE (256 * MIB)
#define TRACE_MAX_STREAMS (1 << 17)
#define TRACE_MAX_CALLING_STREAMS 4096 /* that have operations */
#define TRACE_MAX_TICKS (UINT64_C(1) << 63)

enum trace_chunk {
    TRACE_CHUNK_HEAD,
    TRACE_CHUNK_NAMES,
    TRACE_CHUNK_STREAMS,
    TRACE_CHUNK_EVENTS,
    TRACE_CHUNK_MARK, /* ends a batch, which counts as a whole or not at all */
    TRACE_CHUNK_STOP,
    TRACE_CHUNK_COUNT,
};

static inline const char *trace_chunk_tag(enum trace_chunk chunk)
{
    static const char tags[TRACE_CHUNK_COUNT][5] = {"HEAD", "NAME", "STRM", "EVTS", "MARK", "STOP"};
    return tags[chunk];
}

enum trace_flag {
    TRACE_IS_UNMATCHED = 1,
    TRACE_IS_PAUSED = 2,
};

/* So far, at most. They come first in a mark. */
enum trace_count {
    TRACE_CALLS,
    TRACE_OPERATIONS,
    TRACE_REGIONS,
    TRACE_WAITS,
    TRACE_SAMPLES,
    TRACE_COUNT_KINDS,
};

#endif
