/* Fills the current folder with valid inputs of each kind that fuzz.c takes. */
#include "base/scope.h"
#include "forge.h"
#include "format/encode.h"
#include "ranks.h"
#include "traces.h"

static struct error *write_seed(const char *kind, unsigned seed, const struct buffer *data)
{
    AUTO_FREE char *name = NULL;
    TRY(text_set(&name, "%s-%u", kind, seed));
    AUTO_FCLOSE FILE *file = fopen(name, "wb");
    if (!file || fwrite(data->bytes, 1, data->size, file) != data->size || fflush(file))
        return error_from_errno("cannot write %s", name);
    return NULL;
}

static struct error *write_seeds(void)
{
    for (unsigned seed = 0; seed < 16; seed++) {
        AUTO(rank) struct rank rank = random_rank(seed, 4);
        AUTO(buffer) struct buffer snapshot = {0}, payloads = {0};
        for (enum chunk chunk = 0; chunk < CHUNK_COUNT; chunk++) {
            forge_known_chunk(&snapshot, chunk, &rank);
            AUTO(buffer) struct buffer payload = {0};
            chunk_encode(chunk, &rank, &payload);
            buffer_add_unsigned(&payloads, payload.size, 2);
            buffer_add(&payloads, payload.bytes, payload.size);
        }
        AUTO(buffer) struct buffer file = {0};
        file = forge_file(LAYOUT_VERSION, &snapshot, seed % 2 ? &snapshot : NULL);
        TRY(write_seed("file", seed, &file));
        TRY(write_seed("payloads", seed, &payloads));

        AUTO(rank_trace) struct rank_trace trace = random_trace(seed, 1 + seed % 3);
        AUTO(buffer) struct buffer traced = trace_bytes(&trace);
        TRY(write_seed("trace", seed, &traced));
    }
    return NULL;
}

int main(void)
{
    AUTO_ERROR struct error *error = write_seeds();
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
