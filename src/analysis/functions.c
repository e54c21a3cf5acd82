/* Which functions take the time? */
#include <math.h>

#include "analysis/portions.h"

struct row {
    struct tally_cells time;
    struct function_cells function;
    double total_s, cpu_s, line;
    const char *file;
};

static const struct column columns[] = {
    SHARE_COLUMNS,
    {"self_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "self", CELL(SECONDS, time.mean_s)},
    SPREAD_COLUMNS,
    {"total_s", NULL, CELL(SECONDS, total_s)},
    {NULL, "total", CELL(SECONDS_PER_RANK, total_s), .spare = 1},
    {"cpu_s", NULL, CELL(SECONDS, cpu_s)},
    FIGURE_COLUMNS,
    FUNCTION_COLUMNS(0, "module"),
    {"file", NULL, CELL(PATH, file)},
    {"line", NULL, CELL(ID, line)},
    {0},
};

struct sums {
    struct tally self;
    struct portion portion;
    double total_s, cpu_s;
    uint32_t last_path; /* that counted towards total_s */
};

DEFINE_MAP(sums_by_function, uint32_t, struct sums);
DEFINE_MAP(seconds_by_path, uint32_t, double);

struct state {
    struct sums_by_function functions;
    struct seconds_by_path paths;
    struct coverage coverage;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    vector_for_each (function, &state->functions)
        portion_deinit(&function->value.portion);
    coverage_deinit(&state->coverage);
    sums_by_function_deinit(&state->functions);
    seconds_by_path_deinit(&state->paths);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    const struct measures *measures = &analysis->question.profile->measures;
    struct sums_by_function_entry *function;
    vector_for_each (cost, &slice->costs) {
        struct seconds_by_path_entry *path;
        TRY(sums_by_function_insert(&state->functions, code_place(code, cost->path)->function,
                                    &function));
        tally_add(&function->value.self, slice->number, cost);
        if (cost->timer)
            function->value.cpu_s += cost->seconds;
        TRY(seconds_by_path_insert(&state->paths, cost->path, &path));
        path->value += cost->seconds;
        if (analysis->figures)
            TRY(portion_add_cost(&function->value.portion, measures, slice, cost));
    }
    if (!analysis->figures)
        return NULL;
    vector_for_each (hit, &slice->hits) {
        TRY(sums_by_function_insert(&state->functions, code_place(code, hit->path)->function,
                                    &function));
        TRY(portion_add_hit(&function->value.portion, slice, hit));
    }
    return coverage_add(&state->coverage, measures, slice);
}

/* Walks each path once, however many ranks took it. A recursive function counts once in it. */
static struct error *add_totals(struct state *state, const struct code *code)
{
    vector_for_each (path, &state->paths) {
        for (uint32_t at = path->key; at != PATH_ROOT; at = code_caller(code, at)) {
            struct sums_by_function_entry *function;
            TRY(sums_by_function_insert(&state->functions, code_place(code, at)->function,
                                        &function));
            if (function->value.last_path != path->key)
                function->value.total_s += path->value;
            function->value.last_path = path->key;
        }
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    TRY(add_totals(state, code));
    vector_for_each (function, &state->functions) {
        const struct symbol_function *symbol = code_function(code, function->key)->symbol;
        struct row row = {
            .time = tally_cells(function->value.self, &analysis->whole),
            .function = function_cells(code, function->key),
            .total_s = function->value.total_s,
            .cpu_s = analysis->whole.sampled ? function->value.cpu_s : NAN,
            .file = symbol ? symbol->file : NULL,
            .line = symbol && symbol->line ? (double)symbol->line : NAN,
        };
        TRY(table_add(table, &row, sizeof row, 0));
        if (analysis->figures)
            TRY(portion_add_figures(&function->value.portion, function->key, &state->coverage,
                                    analysis, table));
    }
    TRY(coverage_warn(&state->coverage, analysis->question.profile));
    /* It settles the order of those with no time of their own. */
    return table_sort(table, column_find(columns, "total_s"));
}

const struct view functions_view = {
    .columns = columns,
    .caption = "Functions: seconds per rank in each itself, and in total with what it calls",
    .order = "self_s",
    .ranked = true,
    .figures = FIGURES_SAMPLED,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
