/* All of a run's I/O, the program's apart from MPI's, and what the counts leave out. */
#include "analysis/io/sums.h"
#include "base/scope.h"

#define MOST_WARNINGS 8
#define NOTABLE_ROW 0.01 /* of the time in I/O */
#define TEXT_OF(number) #number
#define NUMBER_TEXT(macro) TEXT_OF(macro)

struct row {
    struct io_cells io;
    const char *owner, *label;
};

static const struct column columns[] = {
    {"owner", NULL, CELL(TEXT, owner)},
    IO_TIME_COLUMNS,
    IO_AMOUNT_COLUMNS,
    IO_OPERATION_COLUMNS,
    IO_DETAIL_COLUMNS,
    {NULL, "in all", CELL(TEXT, label), .keep_whole = true},
    {0},
};

void io_overview_deinit(struct io_overview *totals)
{
    rank_groups_deinit(&totals->warnings);
}

static struct error *warn(struct io_overview *totals, struct analysis *analysis,
                          const struct slice *slice, const char *warning)
{
    return rank_groups_add(&totals->warnings, &analysis->question.profile->code.texts, warning,
                           slice->number);
}

static struct error *warn_of_unknown(struct io_overview *totals, struct analysis *analysis,
                                     const struct slice *slice)
{
    const struct rank_io *io = &slice->rank.io;
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning, "file I/O was not observed: %s",
                 io->probe == RANK_IO_ABSENT   ? "record with prof-run --io"
                 : io->probe == RANK_IO_FAILED ? io->detail
                                               : "the probe was not loaded; link the program "
                                                 "dynamically, and keep LD_PRELOAD in scripts"));
    return warn(totals, analysis, slice, warning);
}

struct error *io_overview_add(struct io_overview *totals, struct analysis *analysis,
                              const struct slice *slice, struct io_pieces *pieces)
{
    const struct profile *profile = analysis->question.profile;
    const struct rank_io *io = &slice->rank.io;
    if (!rank_io_is_known(io))
        return warn_of_unknown(totals, analysis, slice);
    totals->known_ranks++;
    if (io->gaps & RANK_IO_NO_STDIO)
        TRY(warn(totals, analysis, slice,
                 "the reads and writes of stdio were not observed: the C library is of an unknown "
                 "kind"));
    if (io->gaps & RANK_IO_CROWDED)
        TRY(warn(totals, analysis, slice,
                 "the table of I/O calls was full, so some have no file, or no line and thread"));
    TRY(io_pieces_find(pieces, slice, &profile->code, profile->selection));
    bool has_other = false;
    vector_for_each (piece, pieces) {
        io_sum_add(piece->owner == IO_OF_MPI ? &totals->mpi : &totals->program, slice->number,
                   piece);
        has_other |= piece->calls->file == IO_FILE_OTHER && piece->owner == IO_OF_PROGRAM;
    }
    if (has_other && !(io->gaps & RANK_IO_CROWDED))
        TRY(warn(totals, analysis, slice,
                 "files beyond a rank's first " NUMBER_TEXT(IO_MAX_FILES) " are counted together, "
                                                                          "as [other files]"));
    return NULL;
}

static struct error *give_warnings(const struct io_overview *totals, struct analysis *analysis)
{
    struct quality *quality = &analysis->question.profile->quality;
    AUTO_FREE char *text = NULL;
    for (size_t i = 0; i < MIN(totals->warnings.count, MOST_WARNINGS); i++) {
        const struct ranks_by_text_entry *group = &totals->warnings.items[i];
        const bool all = spans_size(&group->value) == analysis->whole.ranks;
        TRY(spans_name_ranks(&group->value, &text));
        TRY(text_set(&text, "%s%s%s", all ? "" : text, all ? "" : ": ", group->key));
        TRY(quality_warn(quality, text));
    }
    if (totals->program.calls[IO_MAP])
        TRY(quality_warn(quality, "the program mapped files into memory; what it read or wrote "
                                  "that way was not observed"));
    if (totals->program.straddles)
        TRY(quality_warn(quality, "I/O calls have no timeline, so a row whose calls go on across "
                                  "an end of --time has no figures"));
    return NULL;
}

static struct error *add_total(struct table *table, const struct analysis *analysis,
                               const struct io_sum *sum, const char *owner, const char *label)
{
    struct row row = {io_cells(sum, &analysis->whole), owner, label};
    return table_add(table, &row, sizeof row, 0);
}

struct error *io_overview_describe(const struct io_overview *totals, struct analysis *analysis,
                                   struct table *table)
{
    TRY(give_warnings(totals, analysis));
    table->if_empty = totals->known_ranks
                          ? "No file I/O was seen. Raw system calls and io_uring are not observed."
                          : "File I/O was not observed.";
    if (!(table->sections = calloc(1, sizeof *table->sections)))
        return error_no_memory();
    table->section_count = 1;
    table->totals = true;
    table->notable_share =
        analysis->whole.thread_s > 0
            ? NOTABLE_ROW * totals->program.time.seconds / analysis->whole.thread_s
            : 0;
    *table->sections = (struct table){.columns = columns, .ranks = analysis->whole.ranks};
    if (totals->known_ranks)
        TRY(add_total(table->sections, analysis, &totals->program, "program", "the program"));
    if (totals->mpi.time.ranks)
        TRY(add_total(table->sections, analysis, &totals->mpi, "mpi_library",
                      "MPI's own, set apart"));
    return NULL;
}
