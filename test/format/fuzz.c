/*
 * libFuzzer target for the rank-file reader. Checksums and zlib would stop nearly every mutation,
 * so each input is tried twice: as a file, and as the payloads of chunks that are then packed
 * properly. A payload is two bytes of length and that many bytes.
 */
#include "base/cursor.h"
#include "base/scope.h"
#include "forge.h"
#include "ranks.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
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
