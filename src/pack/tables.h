/* All that a packed file holds besides the bytes of its ranks, in memory. */
#ifndef RANKPROF_PACK_TABLES_H
#define RANKPROF_PACK_TABLES_H

#include "machine/listing.h"
#include "symbols/glossary.h"

/* What packing found. These values are stored. */
enum pack_rank_state {
    PACK_RANK_SOUND,
    PACK_RANK_DAMAGED,
    PACK_RANK_UNREAD, /* its bytes are the message that says why */
    PACK_RANK_STATE_COUNT,
};

struct pack_rank {
    uint32_t number;
    uint32_t state; /* enum pack_rank_state */
    uint32_t checksum;
    uint64_t offset, size;
};

struct pack_trace {
    uint32_t number; /* of its rank */
    uint64_t offset; /* 0 if its bytes were left out */
    uint64_t size;
};

struct pack_line {
    uint32_t number;
    const char *text;
};

/* A source file that was found. */
struct pack_source {
    const char *path; /* as the compiler recorded it */
    uint64_t modified_unix_ns;
    bool moved;            /* found through --source-dir */
    uint32_t first, count; /* a stretch of `lines`, ascending; it may be empty */
};

DEFINE_VECTOR(pack_ranks, struct pack_rank);
DEFINE_VECTOR(pack_traces, struct pack_trace);
DEFINE_VECTOR(pack_lines, struct pack_line);
DEFINE_VECTOR(pack_sources, struct pack_source);

/* All zeroes is empty. */
struct pack_tables {
    struct text_pool texts;
    const char *name, *folder; /* of the launch */
    struct pack_ranks ranks;   /* ascending */
    struct glossary glossary;
    struct pack_sources sources; /* by strcmp of their paths */
    struct pack_lines lines;
    struct listings listings;
    struct pack_traces traces; /* ascending, and each of one of `ranks` */
};

void pack_tables_deinit(struct pack_tables *tables);

/* These give NULL if there is none. */
const struct pack_rank *pack_tables_rank(const struct pack_tables *tables, uint32_t number);
const struct pack_trace *pack_tables_trace(const struct pack_tables *tables, uint32_t number);
const struct pack_source *pack_tables_source(const struct pack_tables *tables, const char *path);

#endif
