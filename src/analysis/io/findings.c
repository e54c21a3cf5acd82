#include "analysis/io/findings.h"

#include <inttypes.h>

#include "analysis/io/evidence.h"
#include "analysis/rank_seconds.h"
#include "base/amount.h"
#include "base/scope.h"

/* Lower than other faults need, since these grow with the job and on a shared file system. */
#define VERDICT_SHARE 0.01
#define MANY_WRITES 1000   /* by each rank that makes any */
#define LEAST_AT_A_LINE 10 /* likewise; the time of fewer is mostly a wait for something else */
#define NEARLY_ALL 0.9
#define MOST_TAKEN_OVER 1.5 /* a longer wait has other causes too */
#define LEAST_COMMON_BYTES (64 * KIB)

struct writer {
    struct io_findings *findings;
    const struct io_evidence *evidence;
    const struct profile *profile;
    const struct whole *whole;
    struct table *table;
};

void io_findings_deinit(struct io_findings *findings)
{
    if (findings->evidence)
        io_evidence_deinit(findings->evidence);
    free(findings->evidence);
}

struct error *io_findings_add(struct io_findings *findings, struct analysis *analysis,
                              const struct slice *slice)
{
    if (!slice->io_timed)
        return NULL;
    if (!findings->evidence && !(findings->evidence = calloc(1, sizeof *findings->evidence)))
        return error_no_memory();
    return io_evidence_add(findings->evidence, analysis->question.profile, slice);
}

static struct finding finding_at(const struct writer *writer, const char *kind, double cost_s)
{
    struct finding finding = finding_of(kind, cost_s, writer->whole);
    finding.tier = finding.share >= VERDICT_SHARE ? TIER_SPECIFIC : TIER_BACKGROUND;
    return finding;
}

/* Sets the cells, and the text: "in save, out.c:40". */
static struct error *place(const struct writer *writer, const struct io_example *example,
                           struct finding_place *cells, char **text)
{
    *cells = requester_cells(&writer->profile->code, example->caller);
    TRY(finding_name(writer->table, cells->function, &cells->function));
    return cells->file ? text_set(text, "in %s, %s:%.0f", cells->function, basename(cells->file),
                                  cells->line)
                       : text_set(text, "in %s", cells->function);
}

static const char *name_of(const struct io_example *example)
{
    return basename(example->path);
}

static void explain(const struct writer *writer, const char *kind, double io_s)
{
    struct explanation *explained = &writer->findings->explained;
    explained->seconds += io_s;
    if (io_s > explained->kind_s)
        *explained = (struct explanation){explained->seconds, kind, io_s};
}

static struct error *find_tiny_writes(const struct writer *writer)
{
    const struct small_writes *worst = NULL;
    AUTO(spans) struct spans ranks = {0};
    uint64_t calls = 0;
    double seconds = 0;
    vector_for_each (entry, &writer->evidence->small) {
        const struct small_writes *line = &entry->value;
        /* The last piece of a file is small whatever the program does. */
        if (line->calls <= line->all_calls / 2 ||
            line->calls < LEAST_AT_A_LINE * spans_size(&line->ranks))
            continue;
        calls += line->calls;
        seconds += line->seconds;
        worst = !worst || line->seconds > worst->seconds ? line : worst;
        TRY(spans_unite(&ranks, &line->ranks));
    }
    if (!worst || (calls < MANY_WRITES * spans_size(&ranks) &&
                   worst->calls < MANY_WRITES * spans_size(&worst->ranks)))
        return NULL;
    struct finding finding = finding_at(writer, "tiny_writes", seconds);
    AUTO_FREE char *what = NULL;
    AUTO_FREE char *cause = NULL;
    char size[AMOUNT_SIZE];
    bytes_format((double)worst->all_bytes / (double)worst->all_calls, size);
    TRY(place(writer, &worst->example, &finding.place, &cause));
    TRY(finding_list(writer->table, &ranks, &finding.ranks));
    TRY(text_set(&what, "spent in %" PRIu64 " tiny writes", calls));
    TRY(text_set(&cause, "%s%s, which writes %s at a time to %s",
                 worst->calls < calls ? "most of all " : "", cause, size,
                 name_of(&worst->example)));
    finding.advice =
        worst->example.is_mpi_io
            ? "write whole arrays, with a derived datatype and a collective call"
            : "write larger pieces, and leave out flushes and std::endl; see --io-sites";
    explain(writer, finding.kind, seconds);
    return finding_add_loss(writer->table, writer->whole, finding, what, cause);
}

/* The analysis of waits finds the same seconds, but cannot tell that they are output. */
static void take_over_waits(const struct writer *writer, struct finding *output)
{
    vector_for_each (row, &writer->table->rows) {
        struct finding wait;
        uint8_t *cells = writer->table->cells.bytes + row->offset;
        memcpy(&wait, cells, sizeof wait);
        const bool is_output = wait.cause.function
                                   ? !strcmp(wait.cause.function, output->cause.function)
                                   : !strcmp(wait.kind, "kernel_wait");
        if (!is_output || wait.cost_s > MOST_TAKEN_OVER * output->cost_s || !wait.cause_ranks ||
            strcmp(wait.cause_ranks, output->cause_ranks) != 0)
            continue;
        if (!output->call) {
            output->call = wait.call;
            output->wait_kind = wait.wait_kind;
            output->place = wait.place;
        }
        wait.explained_by = output->kind;
        wait.in_verdict = false;
        wait.order = wait.tier = TIER_BACKGROUND;
        memcpy(cells, &wait, sizeof wait);
    }
}

static struct error *find_lone_writer(const struct writer *writer)
{
    const struct io_evidence *evidence = writer->evidence;
    const struct io_writer *one = &evidence->writer, *all = &evidence->all;
    if (evidence->rank_count < 2 || !one->example.path ||
        (double)one->bytes < NEARLY_ALL * (double)all->bytes)
        return NULL;
    /* The others wait for no more than the output takes, nor than they are ahead. */
    const double ahead_s =
        one->busy_s - (all->busy_s - one->busy_s) / (double)(evidence->rank_count - 1);
    const double wait_s = fmin(one->output_s, ahead_s);
    struct finding finding =
        finding_at(writer, "one_rank_writes", wait_s * (all->threads - one->threads));
    if (finding.tier == TIER_BACKGROUND || wait_s < one->output_s / 4)
        return NULL;
    AUTO(spans) struct spans others = {0};
    AUTO_FREE char *cause = NULL;
    char size[AMOUNT_SIZE];
    vector_for_each (span, &evidence->ranks)
        for (uint64_t rank = span->first; rank <= span->last; rank++)
            if (rank != one->rank)
                TRY(spans_add(&others, (uint32_t)rank));
    bytes_format((double)one->bytes, size);
    TRY(place(writer, &one->example, &finding.cause, &cause));
    TRY(text_set(&cause, "most of all to %s, %s", name_of(&one->example), cause));
    TRY(finding_list(writer->table, &others, &finding.ranks));
    TRY(table_print(writer->table, &finding.cause_ranks, "%u", one->rank));
    finding.advice = text_starts_with(one->example.path, "[std")
                         ? "print less, and flush less often"
                         : "let every rank write its own part, as with MPI-IO, or write less often";
    take_over_waits(writer, &finding);
    explain(writer, finding.kind, one->output_s);
    writer->findings->uneven = finding.share >= FAULT_SHARE;
    AUTO_FREE char *what = NULL;
    TRY(text_set(&what, "lost waiting while rank %u alone writes %s", one->rank, size));
    return finding_add_loss(writer->table, writer->whole, finding, what, cause);
}

static struct error *find_common_reads(const struct writer *writer)
{
    const struct io_evidence *evidence = writer->evidence;
    const struct common_file *worst = NULL;
    uint64_t files = 0, bytes = 0;
    double seconds = 0;
    vector_for_each (entry, &evidence->read) {
        const struct common_file *file = &entry->value;
        /* All must have read most of it, and not just a header. */
        if (file->readers < 2 || file->readers < NEARLY_ALL * (double)evidence->rank_count ||
            !file->size || file->bytes / 3 < file->size / 4 * file->readers)
            continue;
        files++;
        bytes += file->bytes / file->readers;
        seconds += file->seconds;
        worst = !worst || file->seconds > worst->seconds ? file : worst;
    }
    struct finding finding = finding_at(writer, "all_ranks_read", seconds);
    if (!worst || (finding.tier == TIER_BACKGROUND && bytes < LEAST_COMMON_BYTES))
        return NULL;
    AUTO_FREE char *what = NULL;
    AUTO_FREE char *cause = NULL;
    char size[AMOUNT_SIZE];
    bytes_format((double)bytes, size);
    TRY(place(writer, &worst->example, &finding.place, &cause));
    TRY(finding_list(writer->table, &evidence->ranks, &finding.ranks));
    TRY(text_set(&cause, "%s %s, read %s", files > 1 ? "most of all" : "which is",
                 name_of(&worst->example), cause));
    TRY(files > 1 ? text_set(&what, "spent with every rank reading the same %" PRIu64 " files (%s)",
                             files, size)
                  : text_set(&what, "spent with every rank reading the same file (%s)", size));
    finding.advice = "read on one rank and broadcast, or have each rank read only its part";
    explain(writer, finding.kind, seconds);
    return finding_add_loss(writer->table, writer->whole, finding, what, cause);
}

struct error *io_findings_find(struct io_findings *findings, struct analysis *analysis,
                               struct table *table)
{
    const struct writer writer = {findings, findings->evidence, analysis->question.profile,
                                  &analysis->whole, table};
    if (!findings->evidence)
        return NULL;
    TRY(find_lone_writer(&writer));
    TRY(find_tiny_writes(&writer));
    return find_common_reads(&writer);
}
