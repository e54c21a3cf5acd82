/* Traces go in byte for byte. They have checksums of their own, and are only ever appended to. */
#include "base/scope.h"
#include "format/rank_trace.h"
#include "packer/packer.h"

#define PIECE_SIZE MIB
#define WAY_OUT "cannot pack the traces (--no-trace leaves them out)"

struct error *packing_survey_trace(const struct packing *packing, struct pack_trace *entry,
                                   struct rank *names)
{
    AUTO(launch_trace) struct launch_trace file = {0};
    AUTO_ERROR struct error *error = launch_open_trace(packing->launch, entry->number, &file);
    entry->size = file.size;
    if (packing->without_traces)
        return NULL;
    if (error)
        return error_wrap(TAKE(error), WAY_OUT);
    /* Reports will tell of damage. */
    AUTO(rank_trace) struct rank_trace trace = {0};
    error = rank_trace_read_names(file.fd, file.offset, file.size, &trace);
    *names = trace.names;
    trace.names = (struct rank){0};
    return error && error->errnum ? error_wrap(TAKE(error), "%s: %s", WAY_OUT, file.name) : NULL;
}

static struct error *copy_trace(struct packer *packer, struct pack_trace *entry, uint8_t *piece)
{
    AUTO(launch_trace) struct launch_trace file = {0};
    TRY(launch_open_trace(packer->packing->launch, entry->number, &file));
    entry->offset = packer->writer.size;
    for (uint64_t done = 0; done < entry->size;) {
        TRY(packer_pulse(packer));
        ssize_t got = pread(file.fd, piece, MIN(entry->size - done, PIECE_SIZE), (off_t)done);
        if (got <= 0)
            return got ? error_from_errno("cannot read %s", file.name)
                       : error_new("%s shrank while it was packed; pack again", file.name);
        TRY(pack_writer_append(&packer->writer, piece, (size_t)got));
        done += (uint64_t)got;
    }
    return NULL;
}

struct error *packer_add_traces(struct packer *packer)
{
    AUTO_FREE uint8_t *piece = malloc(PIECE_SIZE);
    if (!piece)
        return error_no_memory();
    vector_for_each (entry, &packer->writer.tables.traces)
        TRY(copy_trace(packer, entry, piece));
    return NULL;
}
