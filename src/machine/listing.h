/* The instructions of a piece of code, as plain data that needs neither binary nor objdump. */
#ifndef RANKPROF_MACHINE_LISTING_H
#define RANKPROF_MACHINE_LISTING_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text.h"

#define LISTING_MOST_BYTES (4 * MIB) /* of code in one piece */
#define MOST_TABLE_JUMPS (1 << 20)   /* in one piece */
#define LONGEST_INSTRUCTION 255      /* in bytes, with room for what objdump cannot decode */

enum architecture {
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_COUNT,
};

struct instruction {
    uint64_t address;
    uint32_t size;
    const char *text;   /* objdump's, with single spaces and no comment: "jne 0x11a0" */
    const char *callee; /* the function that a call, or a jump out of the piece, goes to; or NULL */
};

/* One way on from a jump through a table. */
struct table_jump {
    uint32_t from, to; /* indexes of instructions */
};

DEFINE_VECTOR(instructions, struct instruction);
DEFINE_VECTOR(table_jumps, struct table_jump);

/* One symbol's code or, where there is none, one range of the unwind information. */
struct listing {
    const char *path, *id; /* of the module */
    enum architecture architecture;
    uint64_t start, end;
    struct instructions instructions; /* at least one; each starts where the last ends */
    struct table_jumps jumps;
};

void listing_deinit(struct listing *listing);

/* The index of the instruction that holds `address`, which lies in the listing. */
uint32_t listing_index(const struct listing *listing, uint64_t address);

/* Whether an instruction starts at `address`, which can be any. */
bool listing_starts_at(const struct listing *listing, uint64_t address, uint32_t *index);

struct listing_key {
    const char *path, *id;
    uint64_t start;
};

DEFINE_MAP(listing_map, struct listing_key, struct listing);

/* Listings that stand in for the modules' files. Every string is in `texts`. All zeroes is empty.
 */
struct listings {
    struct text_pool texts;
    struct listing_map pieces;
};

void listings_deinit(struct listings *listings);

/* Copies a listing, unless the set has it. */
MUST_USE struct error *listings_add(struct listings *listings, const struct listing *listing);

/* Decoding adds to the set, so it also merges. It checks all that it reads. */
void listings_encode(const struct listings *listings, struct buffer *out);
MUST_USE struct error *listings_decode(struct listings *listings, struct cursor in);

#endif
