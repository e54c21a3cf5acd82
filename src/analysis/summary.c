/* What should the user look at first? The rows are findings; the sections are their evidence. */
#include <math.h>

#include "analysis/analysis.h"
#include "analysis/diagnosis.h"
#include "analysis/heap/findings.h"
#include "analysis/io/findings.h"
#include "analysis/loops/scalar.h"

#define NOTABLE_SITE_SHARE 0.01

struct state {
    struct analysis sections[SUMMARY_SECTION_COUNT];
    struct diagnosis diagnosis;
    struct scalar_loops loops;
    struct io_findings io;
    struct heap_findings heap;
    double openmp_runqueue_s;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++)
        analysis_deinit(&state->sections[i]);
    diagnosis_deinit(&state->diagnosis);
    io_findings_deinit(&state->io);
    heap_findings_deinit(&state->heap);
    scalar_loops_deinit(&state->loops);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    static const struct view *const views[SUMMARY_SECTION_COUNT] = {
        [SUMMARY_PARTS] = &parts_view,         [SUMMARY_FUNCTIONS] = &functions_view,
        [SUMMARY_LINES] = &lines_view,         [SUMMARY_COUNTERS] = &counters_view,
        [SUMMARY_MPI_SITES] = &mpi_sites_view,
    };
    struct state *state = analysis->state;
    struct analysis *sections = state->sections;
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++) {
        if (!sections[i].view)
            TRY(analysis_init(&sections[i], views[i], analysis->question));
        sections[i].figures = FIGURES_NONE;
        TRY(analysis_add(&sections[i], slice));
    }
    state->openmp_runqueue_s += slice->openmp.runqueue_s;
    TRY(scalar_loops_add(&state->loops, &analysis->question.profile->code, slice));
    TRY(io_findings_add(&state->io, analysis, slice));
    TRY(heap_findings_add(&state->heap, analysis, slice));
    question_direct(&analysis->question, &state->diagnosis.waiting, true);
    return diagnosis_add(&state->diagnosis, analysis->question.profile, slice);
}

static double number(const struct table *table, size_t row, const char *key)
{
    return table_number(table, row, column_find(table->columns, key));
}

static const char *text(const struct table *table, size_t row, const char *key)
{
    return table_text(table, row, column_find(table->columns, key));
}

static struct finding finding_from(const char *kind, const struct table *section, size_t row,
                                   const char *seconds, const struct whole *whole)
{
    struct finding finding = finding_of(kind, number(section, row, seconds), whole);
    finding.share = number(section, row, "share");
    finding.share_error = number(section, row, "share_error");
    finding.tier = TIER_BACKGROUND;
    return finding;
}

/* A part is in the verdict only if much of it has no better finding. */
static struct error *find_costly_parts(struct table *table, struct state *state,
                                       const struct whole *whole)
{
    static const struct {
        const char *kind, *what, *advice;
    } parts[PART_COUNT] = {
        [PART_MPI] = {"mpi", "is in MPI", "see --ranks for ranks that compute longer"},
        [PART_OPENMP] = {"openmp", "is OpenMP waiting", "see --threads for threads that lack work"},
        [PART_KERNEL] = {"kernel", "is in the kernel",
                         "look for page faults and small I/O calls; prof-run --io counts those"},
        [PART_BLOCKED] = {"blocked", "is blocked", "see --tree for where threads sleep or do I/O"},
        [PART_RUNQUEUE] = {"runqueue", "is waiting for a CPU", "check the binding and other load"},
        [PART_IO] = {"io", "is in file I/O",
                     "see --io for the files, and --io-sites for the lines"},
    };
    const struct table *section = &table->sections[SUMMARY_PARTS];
    for (size_t part = 0; part < PART_COUNT; part++) {
        const struct explanation *known = &state->diagnosis.parts[part];
        struct finding row = finding_from(parts[part].kind, section, part, "time_s", whole);
        /* MPI's and OpenMP's parts include such waiting, but the cure is the same there. */
        double hidden_s =
            part == PART_RUNQUEUE ? whole->mpi_runqueue_s + state->openmp_runqueue_s : 0;
        row.cost_s += hidden_s;
        row.share += hidden_s / whole->thread_s;
        if (!row.kind || !(row.share >= NOTABLE_PART_SHARE))
            continue;
        double open_s = row.cost_s - fmax(known->seconds, known->kind_s);
        if (open_s >= fmax(NOTABLE_PART_SHARE * whole->thread_s, row.cost_s / 2)) {
            row.tier = TIER_GENERAL;
            state->diagnosis.even &= part == PART_KERNEL || part == PART_BLOCKED || part == PART_IO;
        } else {
            row.explained_by = known->kind;
        }
        row.advice = parts[part].advice;
        if (part == PART_MPI && (table->ranks == 1 || known->seconds > 0))
            row.advice = "see --mpi for the calls";
        TRY(table_print(table, &row.text, "%.0f%% of the time %s", 100 * row.share,
                        parts[part].what));
        if (hidden_s >= NOTABLE_SITE_SHARE * whole->thread_s)
            TRY(table_print(table, &row.text, "%s (%.0f%% within %s)", row.text,
                            100 * hidden_s / whole->thread_s,
                            state->openmp_runqueue_s > 0 ? "MPI or OpenMP" : "MPI"));
        TRY(finding_add(table, row, NULL));
    }
    return NULL;
}

/* The one with the most self time among those that mostly run, outside the runtimes. */
static bool pick_hot_function(const struct table *functions, const struct code *code, size_t *row)
{
    for (*row = 0; *row < functions->rows.count; ++*row) {
        const char *path = text(functions, *row, "module_path");
        if (path && number(functions, *row, "cpu_s") > number(functions, *row, "self_s") / 2 &&
            !origin_is_runtime(origin_of_module(basename(path))) &&
            !origin_is_runtime(
                origin_of_function(text(functions, *row, "function"), code->shared_mpi)))
            return true;
    }
    return false;
}

/* Its hottest line, if it has lines. */
static struct error *place_function(struct table *table, const char *name,
                                    struct finding_place *place)
{
    const struct table *lines = &table->sections[SUMMARY_LINES];
    for (size_t i = 0; i < lines->rows.count && !place->file; i++) {
        if (!strcmp(text(lines, i, "function"), name) &&
            number(lines, i, "self_s") > number(lines, i, "library_s")) {
            place->file = text(lines, i, "file");
            place->line = number(lines, i, "line");
        }
    }
    return finding_name(table, name, &place->function);
}

/* The kind of the findings of loops, if they have most of a function's time; or NULL. */
static const char *loop_finding_about(const struct table *table, const struct finding *function)
{
    double seconds = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        if (!strcmp(text(table, row, "kind"), SCALAR_LOOP_KIND) &&
            !strcmp(text(table, row, "function"), function->place.function))
            seconds += number(table, row, "cost_s");
    return seconds > function->cost_s / 2 ? SCALAR_LOOP_KIND : NULL;
}

/* With nothing lost to waiting, the hot code is what there is to gain from. */
static struct error *find_hot_code(struct table *table, const struct analysis *analysis)
{
    const struct diagnosis *diagnosis = &((const struct state *)analysis->state)->diagnosis;
    const struct table *functions = &table->sections[SUMMARY_FUNCTIONS];
    bool even = diagnosis->even && !diagnosis->faulty;
    struct finding balanced = finding_of("balanced", 0, &analysis->whole);
    balanced.text = "The run is balanced: little time is lost to waiting";
    balanced.advice = "see --lines for where the time goes";
    size_t row;
    if (pick_hot_function(functions, &analysis->question.profile->code, &row)) {
        const char *name = text(functions, row, "function");
        struct finding hot = finding_from("function", functions, row, "self_s", &analysis->whole);
        hot.tier = even || diagnosis->faulty ? TIER_BACKGROUND : TIER_GENERAL;
        hot.advice = "see --callers for who calls it, and --lines for where the time goes";
        TRY(place_function(table, name, &hot.place));
        TRY(table_print(table, &hot.text, "%.0f%% of the time is in %s", 100 * hot.share, name));
        hot.explained_by = loop_finding_about(table, &hot);
        if (hot.share < FAULT_SHARE || hot.explained_by)
            hot.tier = TIER_BACKGROUND;
        TRY(finding_add(table, hot, NULL));
        balanced.place = hot.place;
        if (hot.share >= FAULT_SHARE)
            TRY(table_print(table, &balanced.advice, "speed up the hot code: %.0f%% is in %s",
                            100 * hot.share, name));
        if (hot.share >= FAULT_SHARE && hot.place.file && !isnan(hot.place.line))
            TRY(table_print(table, &balanced.advice, "%s, %s:%.0f", balanced.advice,
                            basename(hot.place.file), hot.place.line));
    }
    return even ? finding_add(table, balanced, NULL) : NULL;
}

static struct error *find_mpi_site(struct table *table, const struct whole *whole)
{
    const struct table *sites = &table->sections[SUMMARY_MPI_SITES];
    if (!sites->rows.count)
        return NULL;
    struct finding row = finding_from("mpi_site", sites, 0, "time_s", whole);
    if (!(row.share >= NOTABLE_SITE_SHARE))
        return NULL;
    row.advice = "see --mpi-sites, and --depth for its callers";
    row.call = text(sites, 0, "function");
    row.place = (struct finding_place){text(sites, 0, "caller"), text(sites, 0, "file"),
                                       number(sites, 0, "line")};
    TRY(table_print(table, &row.text, "%.0f%% of the time is in %s from %s", 100 * row.share,
                    row.call, text(sites, 0, "called from")));
    return finding_add(table, row, NULL);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    if (!(table->sections = calloc(SUMMARY_SECTION_COUNT, sizeof *table->sections)))
        return error_no_memory();
    table->section_count = SUMMARY_SECTION_COUNT;
    TRY(diagnosis_tabulate(&state->diagnosis, analysis->question.profile, &analysis->whole, table));
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++)
        TRY(analysis_tabulate(&state->sections[i], &table->sections[i]));
    TRY(io_findings_find(&state->io, analysis, table));
    state->diagnosis.parts[PART_IO] = state->io.explained;
    state->diagnosis.even &= !state->io.uneven;
    state->diagnosis.faulty |= state->io.uneven;
    TRY(heap_findings_find(&state->heap, analysis, table));
    TRY(find_costly_parts(table, state, &analysis->whole));
    TRY(find_mpi_site(table, &analysis->whole));
    TRY(scalar_loops_find(&state->loops, &analysis->question.profile->code, &analysis->whole,
                          table));
    TRY(find_hot_code(table, analysis));
    TRY(findings_sort(table));
    return table_sort(&table->sections[SUMMARY_PARTS], column_find(parts_view.columns, "time_s"));
}

const struct view summary_view = {
    .columns = finding_columns,
    .meetings = true,
    .figures = FIGURES_OWN,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
