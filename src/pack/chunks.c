/* The chunks of a packed file, but for that of names. */
#include "format/fields.h"
#include "format/layout.h"
#include "pack/layout.h"

static struct error *encode_launch(const struct pack_tables *tables, struct buffer *out)
{
    buffer_add_string(out, tables->name);
    buffer_add_string(out, tables->folder);
    return NULL;
}

static struct error *decode_launch(struct cursor *in, struct pack_tables *tables)
{
    TRY(text_pool_intern(&tables->texts, cursor_string(in), &tables->name));
    return text_pool_intern(&tables->texts, cursor_string(in), &tables->folder);
}

/* A number from `*least` on and below `bound`, stored as its distance. The next must be higher. */
static uint32_t get_rising(struct cursor *in, uint32_t *least, uint32_t bound)
{
    uint32_t number = *least + get_index(in, bound - *least);
    *least = MIN(number + 1, bound);
    return number;
}

static void put_rising(struct buffer *out, uint32_t *least, uint32_t number)
{
    buffer_add_varint(out, number - *least);
    *least = number + 1;
}

static struct error *encode_ranks(const struct pack_tables *tables, struct buffer *out)
{
    uint32_t least = 0;
    buffer_add_varint(out, tables->ranks.count);
    vector_for_each (rank, &tables->ranks) {
        put_rising(out, &least, rank->number);
        buffer_add_varint(out, rank->state);
        buffer_add_varint(out, rank->size);
        buffer_add_unsigned(out, rank->checksum, 4);
    }
    return NULL;
}

static struct error *decode_ranks(struct cursor *in, struct pack_tables *tables)
{
    uint32_t least = 0;
    uint64_t offset = PACK_HEADER_SIZE;
    TRY(pack_ranks_resize(&tables->ranks, get_count(in, 7)));
    if (!tables->ranks.count)
        cursor_fail(in);
    vector_for_each (rank, &tables->ranks) {
        rank->number = get_rising(in, &least, RANK_MAX_RANKS);
        rank->state = get_index(in, PACK_RANK_STATE_COUNT);
        rank->size = get_index(in, LAYOUT_MAX_FILE_SIZE + 1);
        rank->checksum = cursor_u32(in);
        rank->offset = offset;
        offset += rank->size;
    }
    return NULL;
}

static struct error *encode_sources(const struct pack_tables *tables, struct buffer *out)
{
    buffer_add_varint(out, tables->sources.count);
    vector_for_each (source, &tables->sources) {
        buffer_add_string(out, source->path);
        buffer_add_varint(out, source->modified_unix_ns);
        buffer_add_varint(out, source->moved);
        buffer_add_varint(out, source->count);
        uint32_t least = 1;
        for (uint32_t i = source->first; i < source->first + source->count; i++) {
            put_rising(out, &least, tables->lines.items[i].number);
            buffer_add_string(out, tables->lines.items[i].text);
        }
    }
    return NULL;
}

static struct error *decode_sources(struct cursor *in, struct pack_tables *tables)
{
    const char *previous = "";
    TRY(pack_sources_resize(&tables->sources, get_count(in, 5)));
    vector_for_each (source, &tables->sources) {
        TRY(text_pool_intern(&tables->texts, cursor_string(in), &source->path));
        if (strcmp(previous, source->path) >= 0)
            cursor_fail(in);
        previous = source->path;
        source->modified_unix_ns = cursor_varint(in);
        source->moved = get_index(in, 2);
        source->first = (uint32_t)tables->lines.count;
        source->count = (uint32_t)get_count(in, 2);
        uint32_t least = 1;
        for (uint32_t i = 0; i < source->count; i++) {
            struct pack_line line = {.number = get_rising(in, &least, UINT32_MAX)};
            TRY(text_pool_intern(&tables->texts, cursor_string(in), &line.text));
            TRY(pack_lines_push(&tables->lines, line));
        }
    }
    return NULL;
}

static struct error *encode_listings(const struct pack_tables *tables, struct buffer *out)
{
    listings_encode(&tables->listings, out);
    return NULL;
}

static struct error *decode_listings(struct cursor *in, struct pack_tables *tables)
{
    return listings_decode(&tables->listings, *in);
}

static struct error *encode_traces(const struct pack_tables *tables, struct buffer *out)
{
    uint32_t least = 0;
    buffer_add_varint(out, tables->traces.count);
    vector_for_each (trace, &tables->traces) {
        put_rising(out, &least, trace->number);
        buffer_add_varint(out, trace->offset);
        buffer_add_varint(out, trace->size);
    }
    return NULL;
}

static struct error *decode_traces(struct cursor *in, struct pack_tables *tables)
{
    uint32_t least = 0;
    TRY(pack_traces_resize(&tables->traces, get_count(in, 3)));
    vector_for_each (trace, &tables->traces) {
        trace->number = get_rising(in, &least, RANK_MAX_RANKS);
        trace->offset = cursor_varint(in);
        trace->size = cursor_varint(in);
        if (!pack_tables_rank(tables, trace->number))
            cursor_fail(in);
    }
    return NULL;
}

const struct pack_chunk pack_chunks[PACK_CHUNK_COUNT] = {
    {"LNCH", encode_launch, decode_launch},           {"RNKS", encode_ranks, decode_ranks},
    {"NAME", names_chunk_encode, names_chunk_decode}, {"SRCS", encode_sources, decode_sources},
    {"INST", encode_listings, decode_listings},       {"TRCS", encode_traces, decode_traces},
};
