#include "machine/listing.h"

#include "base/scope.h"

void listing_deinit(struct listing *listing)
{
    instructions_deinit(&listing->instructions);
    table_jumps_deinit(&listing->jumps);
}

uint32_t listing_index(const struct listing *listing, uint64_t address)
{
    size_t low = 0, high = listing->instructions.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(listing->instructions.items[middle].address <= address ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

bool listing_starts_at(const struct listing *listing, uint64_t address, uint32_t *index)
{
    *index = listing_index(listing, address);
    return listing->instructions.items[*index].address == address;
}

void listings_deinit(struct listings *listings)
{
    vector_for_each (piece, &listings->pieces)
        listing_deinit(&piece->value);
    listing_map_deinit(&listings->pieces);
    text_pool_deinit(&listings->texts);
}

struct error *listings_add(struct listings *listings, const struct listing *listing)
{
    struct text_pool *texts = &listings->texts;
    struct listing_key key = {.start = listing->start};
    TRY(text_pool_intern(texts, listing->path, &key.path));
    TRY(text_pool_intern(texts, listing->id, &key.id));
    if (listing_map_find(&listings->pieces, key))
        return NULL;

    AUTO(listing)
    struct listing copy = {.path = key.path,
                           .id = key.id,
                           .architecture = listing->architecture,
                           .start = listing->start,
                           .end = listing->end};
    vector_for_each (each, &listing->instructions) {
        struct instruction instruction = *each;
        TRY(text_pool_intern(texts, each->text, &instruction.text));
        if (each->callee)
            TRY(text_pool_intern(texts, each->callee, &instruction.callee));
        TRY(instructions_push(&copy.instructions, instruction));
    }
    vector_for_each (jump, &listing->jumps)
        TRY(table_jumps_push(&copy.jumps, *jump));
    struct listing_map_entry *entry;
    TRY(listing_map_insert(&listings->pieces, key, &entry));
    entry->value = copy;
    memset(&copy, 0, sizeof copy);
    return NULL;
}

void listings_encode(const struct listings *listings, struct buffer *out)
{
    buffer_add_varint(out, listings->pieces.count);
    vector_for_each (piece, &listings->pieces) {
        const struct listing *listing = &piece->value;
        buffer_add_string(out, listing->path);
        buffer_add_string(out, listing->id);
        buffer_add_varint(out, listing->architecture);
        buffer_add_varint(out, listing->start);
        buffer_add_varint(out, listing->instructions.count);
        vector_for_each (instruction, &listing->instructions) {
            buffer_add_varint(out, instruction->size);
            buffer_add_string(out, instruction->text);
            buffer_add_string(out, instruction->callee);
        }
        buffer_add_varint(out, listing->jumps.count);
        vector_for_each (jump, &listing->jumps) {
            buffer_add_varint(out, jump->from);
            buffer_add_varint(out, jump->to);
        }
    }
}

static struct error *decode_instructions(struct cursor *in, struct listing *listing)
{
    listing->end = listing->start = cursor_varint(in);
    for (uint64_t left = cursor_varint(in); left && !in->failed; left--) {
        uint64_t size = cursor_varint(in);
        const char *text = cursor_string(in), *callee = cursor_string(in);
        TRY(instructions_push(
            &listing->instructions,
            (struct instruction){listing->end, (uint32_t)size, text, *callee ? callee : NULL}));
        listing->end += size;
        if (!size || size > LONGEST_INSTRUCTION || listing->end < listing->start ||
            listing->end - listing->start > LISTING_MOST_BYTES)
            cursor_fail(in);
    }
    if (!listing->instructions.count)
        cursor_fail(in);
    return NULL;
}

static struct error *decode_jumps(struct cursor *in, struct listing *listing)
{
    for (uint64_t left = cursor_varint(in); left && !in->failed; left--) {
        uint64_t from = cursor_varint(in), to = cursor_varint(in);
        if (MAX(from, to) >= listing->instructions.count ||
            listing->jumps.count >= MOST_TABLE_JUMPS)
            cursor_fail(in);
        TRY(table_jumps_push(&listing->jumps, (struct table_jump){(uint32_t)from, (uint32_t)to}));
    }
    return NULL;
}

struct error *listings_decode(struct listings *listings, struct cursor in)
{
    for (uint64_t left = cursor_varint(&in); left && !in.failed; left--) {
        AUTO(listing) struct listing listing = {0};
        listing.path = cursor_string(&in);
        listing.id = cursor_string(&in);
        uint64_t architecture = cursor_varint(&in);
        TRY(decode_instructions(&in, &listing));
        TRY(decode_jumps(&in, &listing));
        /* A later release may know more architectures. */
        if (in.failed || architecture >= ARCHITECTURE_COUNT)
            continue;
        listing.architecture = (enum architecture)architecture;
        TRY(listings_add(listings, &listing));
    }
    return in.failed ? error_new("the machine code is damaged") : NULL;
}
