/* What should the user look at first? The rows are findings; the sections are their evidence. */
#include <math.h>

#include "analysis/analysis.h"

#define NOTABLE_SHARE 0.1
#define NOTABLE_SITE_SHARE 0.01

struct row {
    const char *kind, *finding, *advice;
    double cost_s, share, share_error;
};

static const struct column columns[] = {
    {"kind", NULL, CELL(TEXT, kind)},
    {"finding", "finding", CELL(TEXT, finding)},
    {"cost_s", NULL, CELL(SECONDS, cost_s)},
    {"share", NULL, CELL(SHARE, share)},
    {"share_error", NULL, CELL(SHARE, share_error)},
    {"advice", "advice", CELL(TEXT, advice)},
    {0},
};

static void deinit(void *state)
{
    struct analysis *sections = state;
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++)
        analysis_deinit(&sections[i]);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    static const struct view *const views[SUMMARY_SECTION_COUNT] = {
        [SUMMARY_PARTS] = &parts_view,         [SUMMARY_FUNCTIONS] = &functions_view,
        [SUMMARY_LINES] = &lines_view,         [SUMMARY_COUNTERS] = &counters_view,
        [SUMMARY_MPI_SITES] = &mpi_sites_view,
    };
    struct analysis *sections = analysis->state;
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++) {
        if (!sections[i].view)
            TRY(analysis_init(&sections[i], views[i], analysis->question));
        sections[i].figures = FIGURES_NONE;
        TRY(analysis_add(&sections[i], slice));
    }
    return NULL;
}

static double number(const struct table *table, size_t row, const char *key)
{
    return table_number(table, row, column_find(table->columns, key));
}

static const char *text(const struct table *table, size_t row, const char *key)
{
    return table_text(table, row, column_find(table->columns, key));
}

static struct row finding_from(const struct table *section, size_t row, const char *seconds)
{
    return (struct row){.cost_s = number(section, row, seconds),
                        .share = number(section, row, "share"),
                        .share_error = number(section, row, "share_error")};
}

static struct error *find_costly_parts(struct table *table, const struct whole *whole)
{
    static const struct {
        const char *kind, *what, *advice;
    } parts[PART_COUNT] = {
        [PART_MPI] = {"mpi", "is in MPI", "see --ranks for ranks that compute longer"},
        [PART_OPENMP] = {"openmp", "is OpenMP waiting", "see --threads for threads that lack work"},
        [PART_KERNEL] = {"kernel", "is in the kernel", "look for page faults and small I/O calls"},
        [PART_BLOCKED] = {"blocked", "is blocked", "see --tree for where threads sleep or do I/O"},
        [PART_RUNQUEUE] = {"runqueue", "is waiting for a CPU", "check the binding and other load"},
    };
    const struct table *section = &table->sections[SUMMARY_PARTS];
    for (size_t part = 0; part < PART_COUNT; part++) {
        struct row row = finding_from(section, part, "time_s");
        /* MPI's part includes such waiting, but the cure is the same there. */
        double hidden = part == PART_RUNQUEUE ? whole->mpi_runqueue_s / whole->thread_s : 0;
        if (hidden > 0) {
            row.cost_s += whole->mpi_runqueue_s;
            row.share += hidden;
        }
        if (!parts[part].kind || !(row.share >= NOTABLE_SHARE))
            continue;
        row.kind = parts[part].kind;
        row.advice = parts[part].advice;
        if (part == PART_MPI && table->ranks == 1)
            row.advice = "see --mpi for the calls";
        TRY(table_print(table, &row.finding, "%.0f%% of the time %s", 100 * row.share,
                        parts[part].what));
        if (hidden >= NOTABLE_SITE_SHARE)
            TRY(table_print(table, &row.finding, "%s (%.0f%% within MPI)", row.finding,
                            100 * hidden));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}

/* The function with the most self time among those that mostly run, outside the runtimes. */
static struct error *find_hot_function(struct table *table, const struct code *code)
{
    const struct table *functions = &table->sections[SUMMARY_FUNCTIONS];
    for (size_t i = 0; i < functions->rows.count; i++) {
        struct row row = finding_from(functions, i, "self_s");
        const char *name = text(functions, i, "function");
        const char *path = text(functions, i, "module_path");
        if (!path || !(number(functions, i, "cpu_s") > row.cost_s / 2) ||
            origin_is_runtime(origin_of_module(basename(path))) ||
            origin_is_runtime(origin_of_function(name, code->shared_mpi)))
            continue;
        row.kind = "function";
        row.advice = "see --callers for who calls it, and --lines for where the time goes";
        TRY(table_print(table, &row.finding, "%.0f%% of the time is in %s", 100 * row.share, name));
        return table_add(table, &row, sizeof row, 0);
    }
    return NULL;
}

static struct error *find_mpi_site(struct table *table)
{
    const struct table *sites = &table->sections[SUMMARY_MPI_SITES];
    if (!sites->rows.count)
        return NULL;
    struct row row = finding_from(sites, 0, "time_s");
    if (!(row.share >= NOTABLE_SITE_SHARE))
        return NULL;
    row.kind = "mpi_site";
    row.advice = "see --mpi-sites, and --depth for its callers";
    TRY(table_print(table, &row.finding, "%.0f%% of the time is in %s from %s", 100 * row.share,
                    text(sites, 0, "function"), text(sites, 0, "called from")));
    return table_add(table, &row, sizeof row, 0);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct analysis *sections = analysis->state;
    if (!(table->sections = calloc(SUMMARY_SECTION_COUNT, sizeof *table->sections)))
        return error_no_memory();
    table->section_count = SUMMARY_SECTION_COUNT;
    for (int i = 0; i < SUMMARY_SECTION_COUNT; i++)
        TRY(analysis_tabulate(&sections[i], &table->sections[i]));
    TRY(find_costly_parts(table, &analysis->whole));
    TRY(find_mpi_site(table));
    TRY(find_hot_function(table, &analysis->question.profile->code));
    return table_sort(&table->sections[SUMMARY_PARTS], column_find(parts_view.columns, "time_s"));
}

const struct view summary_view = {
    .columns = columns,
    .order = "cost_s",
    .figures = FIGURES_OWN,
    .state_size = SUMMARY_SECTION_COUNT * sizeof(struct analysis),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
