/* Which code determines how long the run takes? */
#include "analysis/analysis.h"
#include "analysis/exact/critical_path.h"
#include "analysis/exact/inquest.h"
#include "analysis/finding.h"
#include "analysis/waiting.h"
#include "base/scope.h"

#define LEAST_RANK_SHARE 0.2 /* of the rank that has most of a row */
#define NOTABLE_IMBALANCE 0.02
#define NOTABLE_SHARE 0.005
#define LEAST_ROW_S 1e-9

struct row {
    const char *kind, *call, *label, *file, *location, *ranks, *threads;
    struct function_cells function;
    double path_s, share, share_error, mean_s, imbalance_s, shown_imbalance_s, line;
};

static const struct column columns[] = {
    {"kind", NULL, CELL(TEXT, kind)},
    {"share", "share", CELL(SHARE, share)},
    {NULL, "", CELL(BAR, share), .spare = 2},
    {"share_error", "+/-", CELL(SHARE, share_error), .spare = 6},
    {"path_s", "on path", CELL(SECONDS, path_s)},
    {"mean_s", "mean", CELL(SECONDS, mean_s), .spare = 1},
    {"imbalance_s", NULL, CELL(SECONDS, imbalance_s)},
    {NULL, "imbalance", CELL(SECONDS, shown_imbalance_s)},
    {"ranks", "ranks", CELL(RANKS, ranks), .across_ranks = true},
    {"threads", NULL, CELL(RANKS, threads)},
    {"call", NULL, CELL(TEXT, call)},
    {"function", NULL, CELL(FUNCTION, function.name)},
    {NULL, "function", CELL(FUNCTION, label)},
    {"module", NULL, CELL(TEXT, function.module)},
    {"file", NULL, CELL(PATH, file)},
    {"line", NULL, CELL(ID, line)},
    {NULL, "line", CELL(PATH, location)},
    {0},
};

struct state {
    struct course course;
    struct critical_path path;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    critical_path_deinit(&state->path);
    course_deinit(&state->course);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct profile *profile = analysis->question.profile;
    if (launch_lost_traces(profile->launch))
        return error_new("--critical-path needs the trace, which --no-trace left out of this "
                         "packed file");
    if (!profile->launch->traced.count)
        return error_new("--critical-path needs a trace: run the program with prof-run --trace. "
                         "--waits needs none");
    TRY(waiting_warn_of_unreturned(profile, slice));
    return course_add(&((struct state *)analysis->state)->course, profile, slice);
}

static uint32_t hottest_place(const struct stage *stage)
{
    const struct seconds_by_rank_entry *best = stage->places.items;
    vector_for_each (place, &stage->places)
        best = place->value > best->value ? place : best;
    return best->key;
}

static struct error *name_place(struct table *table, const struct code *code,
                                const struct place *place, struct row *row)
{
    if (place->function == PATH_ROOT)
        return NULL;
    row->function = function_cells(code, place->function);
    row->label = row->function.label;
    row->file = place->file;
    row->line = place->line ? (double)place->line : NAN;
    if (!place->file || !place->line)
        return NULL;
    return table_print(table, &row->location, "%s:%u", basename(place->file), place->line);
}

static struct error *name_stage(struct table *table, const struct state *state,
                                const struct code *code, const struct stages_entry *entry,
                                struct row *row)
{
    const struct stage_key key = entry->key;
    const double threads = (double)state->path.threads;
    if (key.function) {
        row->kind = key.function < PATH_STAND_IN_COUNT ? "other" : "code";
        row->mean_s = entry->value.all_s / threads;
        return name_place(table, code, &code->places.items[hottest_place(&entry->value)].key, row);
    }
    if (key.station >= STAGE_UNSTARTED) {
        row->kind = "other";
        row->function.name = row->label =
            key.station == STAGE_UNSTARTED ? "[not started]" : "[not selected]";
        return NULL;
    }
    const struct stations_entry *station = &state->course.stations.items[key.station];
    row->kind = station->key.call ? "mpi" : "openmp";
    row->call = station->value.name;
    row->mean_s = entry->value.all_s / (station->key.call ? (double)state->path.ranks : threads);
    TRY(name_place(table, code, code_place(code, station->value.path), row));
    return table_print(table, &row->label, "%s%s%s%s", station->key.call ? "" : "OpenMP ",
                       row->call, row->label ? " in " : "", row->label ? row->label : "");
}

static struct error *make_row(struct table *table, const struct state *state,
                              const struct code *code, const struct stages_entry *entry,
                              struct row *row)
{
    const struct stage *stage = &entry->value;
    const double share = stage->path_s / state->path.length_s;
    AUTO(spans) struct spans ranks = {0}, threads = {0};
    *row = (struct row){.path_s = stage->path_s,
                        .share = share,
                        .share_error =
                            sqrt(stage->variance * fmax(1 - share, 0)) / state->path.length_s,
                        .mean_s = NAN,
                        .line = NAN};
    TRY(name_stage(table, state, code, entry, row));
    row->imbalance_s = row->path_s - row->mean_s;
    /* Or it would show as -0.00. */
    const bool is_tiny = fabs(row->imbalance_s) < NOTABLE_SHARE * state->path.length_s;
    row->shown_imbalance_s = is_tiny && row->imbalance_s < 0 ? 0 : row->imbalance_s;
    TRY(strands_name(&state->course, &stage->strands, LEAST_RANK_SHARE, &ranks, &threads));
    TRY(finding_list(table, &ranks, &row->ranks));
    return finding_list(table, &threads, &row->threads);
}

static struct error *write_headline(struct table *table, double length_s, double mpi_s,
                                    const struct row *uneven)
{
    const int decimals = length_s < 100 ? 2 : 0;
    TRY(table_print(table, &table->headline, "The critical path is %.*f s long", decimals,
                    length_s));
    if (mpi_s > 0)
        TRY(table_print(table, &table->headline, "%s, %.0f%% of it in MPI", table->headline,
                        100 * mpi_s / length_s));
    if (uneven->imbalance_s < NOTABLE_IMBALANCE * length_s)
        return table_print(table, &table->headline,
                           "%s. No code is on it for much longer than its mean.", table->headline);
    return table_print(
        table, &table->headline, "%s. The largest imbalance is %.*f s (%.0f%%) in %s%s%s.",
        table->headline, decimals, uneven->imbalance_s, 100 * uneven->imbalance_s / length_s,
        uneven->label, uneven->location ? ", " : "", uneven->location ? uneven->location : "");
}

static struct error *chart(struct course *course, struct profile *profile)
{
    const struct trace *trace = &course->trace;
    AUTO_FREE char *warning = NULL;
    TRY(trace_conclude(&course->trace, profile));
    if (!course_is_whole(course)) {
        if (trace->whole_until <= trace->from)
            return error_new("--critical-path needs all ranks' calls, but %s", trace->shortfall);
        TRY(text_set(&warning, "this path ends at %.2f s, and not with the run: %s",
                     seconds_of(trace->whole_until), trace->shortfall));
        TRY(quality_warn(&profile->quality, warning));
    }
    return course_chart(course, &profile->code);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    struct row uneven = {0}, row;
    double mpi_s = 0;
    size_t notable = 0;
    TRY(chart(&state->course, profile));
    TRY(critical_path_find(&state->path, &state->course, &profile->code));
    TRY(code_label(&profile->code));
    table->if_empty = "Nothing ran in that time.";
    if (state->path.threads > state->path.ranks)
        table->caption = "Seconds on the critical path, and a thread's mean (for MPI, a rank's)";
    vector_for_each (entry, &state->path.stages) {
        if (entry->value.path_s < LEAST_ROW_S)
            continue;
        TRY(make_row(table, state, &profile->code, entry, &row));
        TRY(table_add(table, &row, sizeof row, 0));
        notable += row.share >= NOTABLE_SHARE;
        mpi_s += strcmp(row.kind, "mpi") ? 0 : row.path_s;
        uneven = row.imbalance_s > uneven.imbalance_s ? row : uneven;
    }
    if (!table->rows.count)
        return NULL;
    TRY(table_sort(table, column_find(columns, "path_s")));
    if (analysis->question.at_a_glance)
        TRY(table_keep(table, MAX(notable, 1)));
    table->note = "The imbalance is the most that sharing that work out evenly can save.";
    return write_headline(table, state->path.length_s, mpi_s, &uneven);
}

const struct view critical_path_view = {
    .columns = columns,
    .caption = "Seconds on the critical path, and a rank's mean without its waits",
    .order = "path_s",
    .ranked = true,
    .timeline = true,
    .every_rank = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
