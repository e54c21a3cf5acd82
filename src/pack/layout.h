/* What the writer and the reader of packed files agree on. docs/pack.md explains it. */
#ifndef RANKPROF_PACK_LAYOUT_H
#define RANKPROF_PACK_LAYOUT_H

#include <assert.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "pack/tables.h"

#define PACK_MAGIC "RANKPACK"
#define PACK_VERSION 1

enum {
    PACK_MAGIC_SIZE = sizeof PACK_MAGIC - 1,
    PACK_HEADER_SIZE = PACK_MAGIC_SIZE + 4 + 3 * 8 + 4,
    PACK_CHUNK_HEADER_SIZE = 5 * 4,
    PACK_ESSENTIAL = 1, /* a chunk flag: who does not know this chunk must refuse the file */
};
static_assert(PACK_HEADER_SIZE == 40, "the header is stored");

#define PACK_MAX_CHUNK_SIZE (256 * MIB)
#define PACK_MAX_CHUNKS 4096
#define PACK_MAX_MODULES (1 << 20)
#define PACK_MAX_STEPS 1024 /* at one address */

/* A decoder fails the cursor on nonsense. Errors are for lack of memory. */
struct pack_chunk {
    const char *tag;
    struct error *(*encode)(const struct pack_tables *tables, struct buffer *out);
    struct error *(*decode)(struct cursor *in, struct pack_tables *tables);
};

/* Each appears once, in this order. Those after the essential ones can be missing. */
#define PACK_ESSENTIAL_CHUNK_COUNT 4
#define PACK_CHUNK_COUNT 6
extern const struct pack_chunk pack_chunks[PACK_CHUNK_COUNT];

MUST_USE struct error *names_chunk_encode(const struct pack_tables *tables, struct buffer *out);
MUST_USE struct error *names_chunk_decode(struct cursor *in, struct pack_tables *tables);

#endif
