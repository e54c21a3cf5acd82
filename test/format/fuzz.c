/*
 * libFuzzer target for the readers of rank and trace files. Checksums and zlib would stop nearly
 * every mutation, so each input is tried twice: as a file, and as the payloads of chunks that are
 * then packed properly. A payload is two bytes of length and that many bytes.
 */
#include "base/cursor.h"
#include "base/scope.h"
#include "forge.h"
#include "format/trace_layout.h"
#include "ranks.h"
#include "traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_file(const uint8_t *bytes, size_t size)
{
    AUTO(rank) struct rank all = {0}, totals = {0};
    AUTO_ERROR struct error *error = rank_parse(bytes, size, RANK_READ_ALL, &all);
    AUTO_ERROR struct error *lesser = rank_parse(bytes, size, RANK_READ_TOTALS, &totals);
    if (!lesser && !rank_is_sound(&totals))
        abort();
    if (!error && (lesser || !rank_is_sound(&all)))
        abort();
}

/* The input is a trace file whose checksums need not be right. */
static void try_trace(const uint8_t *data, size_t size)
{
    AUTO(buffer) struct buffer file = {0};
    struct cursor in = cursor_over(data + TRACE_HEADER_SIZE, size - TRACE_HEADER_SIZE);
    buffer_add(&file, data, TRACE_HEADER_SIZE);
    while (in.left >= TRACE_CHUNK_HEADER_SIZE) {
        const char *tag = (const char *)cursor_take(&in, 4).at;
        const uint32_t flags = cursor_u32(&in), length = cursor_u32(&in);
        const struct cursor payload = cursor_take(&in, MIN(length, in.left));
        forge_trace_chunk(&file, tag, flags, payload.at, payload.left);
        cursor_u32(&in);
    }
    AUTO(rank_trace) struct rank_trace trace = {0};
    AUTO_ERROR struct error *error = trace_parse(file.bytes, file.size, &trace);
    if (!error && !trace_is_sound(&trace))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= TRACE_HEADER_SIZE && !memcmp(data, TRACE_MAGIC, TRACE_MAGIC_SIZE)) {
        try_trace(data, size);
        return 0;
    }
    try_file(data, size);

    AUTO(buffer) struct buffer snapshot = {0};
    struct cursor in = cursor_over(data, size);
    for (enum chunk chunk = 0; chunk < CHUNK_COUNT; chunk++) {
        uint64_t length = cursor_unsigned(&in, 2);
        struct cursor payload = cursor_take(&in, MIN(length, in.left));
        forge_chunk(&snapshot, chunk_tag(chunk), LAYOUT_ESSENTIAL, payload.at, payload.left);
    }
    AUTO(buffer) struct buffer file = forge_file(LAYOUT_VERSION, &snapshot, NULL);
    try_file(file.bytes, file.size);
    return 0;
}
