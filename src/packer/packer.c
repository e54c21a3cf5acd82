#include "packer/packer.h"

#include <sched.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "record/clock.h"

/* Beyond this, the one file that they all write to is the limit. */
#define MOST_THREADS 16U

static unsigned count_threads(unsigned sharers)
{
    cpu_set_t allowed;
    unsigned cpus = (unsigned)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) / sharers;
    if (!sched_getaffinity(0, sizeof allowed, &allowed))
        cpus = MIN(cpus, (unsigned)CPU_COUNT(&allowed));
    return MAX(MIN(cpus, MOST_THREADS), 1);
}

struct error *packer_init(struct packer *packer, const struct packing *packing, const char *path,
                          unsigned sharers)
{
    *packer =
        (struct packer){.packing = packing, .threads = count_threads(sharers), .pulse_fd = -1};
    TRY(pack_writer_init(&packer->writer, path));
    packer->writer.tables.name = packing->launch->name;
    packer->writer.tables.folder = packing->launch->path;
    TRY(symbolizer_create(packing->launch->archive, &packer->symbolizer));
    return disassembler_create(packer->symbolizer, &packer->disassembler);
}

void packer_deinit(struct packer *packer)
{
    disassembler_destroy(packer->disassembler);
    symbolizer_destroy(packer->symbolizer);
    pack_writer_deinit(&packer->writer);
}

struct error *packer_pulse(struct packer *packer)
{
    const struct packing *packing = packer->packing;
    if (*packing->stop)
        return error_new("interrupted, so %s was not written", packing->path);
    uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (packer->pulse_fd < 0) {
        packing->progress(packing->context, packer->writer.tables.ranks.count,
                          packing->launch->ranks.count);
    } else if (now >= packer->pulse_due_ns) {
        futimens(packer->pulse_fd, NULL);
        packer->pulse_due_ns = now + SECOND;
    }
    return NULL;
}

struct error *packer_add_part(struct packer *packer, const char *path)
{
    AUTO(pack) struct pack *part = NULL;
    AUTO(buffer) struct buffer bytes = {0};
    TRY(pack_open(path, &part));
    vector_for_each (rank, &part->tables.ranks) {
        TRY(packer_pulse(packer));
        TRY(pack_read_rank(part, rank, &bytes));
        TRY(pack_writer_add_rank(&packer->writer, *rank, bytes.bytes));
    }
    vector_for_each (trace, &part->tables.traces)
        TRY(pack_traces_push(&packer->writer.tables.traces, *trace));
    vector_for_each (piece, &part->tables.listings.pieces)
        TRY(listings_add(&packer->writer.tables.listings, &piece->value));
    return glossary_merge(&packer->writer.tables.glossary, &part->tables.glossary);
}

/* Whoever gets the file cannot mend these any more. Each module's first stands, as in a report. */
static struct error *warn_of_modules(const struct glossary *glossary, struct text_vector *warnings)
{
    AUTO(u32_vector) struct u32_vector warned = {0};
    TRY(u32_vector_resize(&warned, glossary->modules.count));
    vector_for_each (entry, &glossary->entries)
        if (entry->value.problem && !warned.items[entry->key.module]++)
            TRY(text_list_add(warnings, "%s", entry->value.problem));
    return NULL;
}

struct error *packer_finish(struct packer *packer, uint64_t stamp, struct receipt *receipt)
{
    const struct pack_tables *tables = &packer->writer.tables;
    TRY(warn_of_modules(&tables->glossary, &receipt->warnings));
    if (packer->code_problem)
        TRY(text_list_add(&receipt->warnings, "--loops and --asm will lack code: %s",
                          packer->code_problem));
    TRY(packer_add_sources(packer, &receipt->warnings));
    if (!packer->packing->without_traces)
        TRY(packer_add_traces(packer));
    TRY(packer_pulse(packer));
    TRY(pack_writer_finish(&packer->writer, stamp));
    receipt->size = packer->writer.size;
    receipt->ranks = tables->ranks.count;
    vector_for_each (rank, &tables->ranks)
        receipt->unreadable_ranks += rank->state != PACK_RANK_SOUND;
    vector_for_each (trace, &tables->traces) {
        ++*(trace->offset ? &receipt->traces : &receipt->traces_left_out);
        receipt->trace_bytes += trace->offset ? trace->size : 0;
    }
    vector_for_each (source, &tables->sources)
        receipt->source_files += source->count > 0;
    receipt->listings = tables->listings.pieces.count;
    receipt->source_lines = tables->lines.count;
    return NULL;
}
