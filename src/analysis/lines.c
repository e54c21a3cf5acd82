/* Which lines of the user's source take the time, themselves or through the libraries they call? */
#include <math.h>

#include "analysis/portions.h"
#include "base/scope.h"
#include "binary/binary.h"

#define NOTABLE_SHARE 0.005 /* of a line whose source is worth asking for */

struct row {
    struct tally_cells time;
    struct function_cells function;
    double self_s, library_s, line;
    const char *file, *location, *source, *shown;
};

static const struct column columns[] = {
    SHARE_COLUMNS,
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    SPREAD_COLUMNS,
    {"self_s", NULL, CELL(SECONDS, self_s)},
    {"library_s", NULL, CELL(SECONDS, library_s)},
    {NULL, "library", CELL(SECONDS_PER_RANK, library_s), .spare = 1, .hide_zeroes = true},
    FIGURE_COLUMNS,
    {"file", NULL, CELL(PATH, file)},
    {"line", NULL, CELL(ID, line)},
    {NULL, "line", CELL(PATH, location)},
    FUNCTION_COLUMNS(4, NULL),
    {"source", NULL, CELL(TEXT, source)},
    {NULL, "source", CELL(TEXT, shown)},
    {0},
};

struct sums {
    struct tally time;
    struct portion portion;
    double self_s, library_s;
    /* Template instances and OpenMP regions share lines. This is the one with most of the line's
     * time if any has, by a running majority vote. */
    uint32_t function;
    double lead_s;
};

/* A known line is keyed without its function, and time outside the user's code without a file. */
DEFINE_MAP(sums_by_line, struct place, struct sums);

struct state {
    struct sums_by_line lines;
    struct u32_vector by_path; /* the index of its line, plus 1; or 0 */
    struct coverage coverage;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    vector_for_each (line, &state->lines)
        portion_deinit(&line->value.portion);
    sums_by_line_deinit(&state->lines);
    u32_vector_deinit(&state->by_path);
    coverage_deinit(&state->coverage);
}

static void vote(struct sums *sums, uint32_t function, double seconds)
{
    sums->lead_s += function == sums->function ? seconds : -seconds;
    if (sums->lead_s < 0 || !sums->function) {
        sums->function = function;
        sums->lead_s = -sums->lead_s;
    }
}

/* The prefix of a path that ends in the row to charge. */
static uint32_t charged_path(const struct code *code, uint32_t path)
{
    uint32_t user_path = code_traits(code, path)->user_path;
    return user_path == PATH_ROOT ? path : user_path;
}

static struct error *find_line(struct state *state, const struct code *code, uint32_t path,
                               double seconds, struct sums **sums)
{
    struct place key = *code_place(code, charged_path(code, path));
    uint32_t function = key.function;
    uint32_t *known = &state->by_path.items[path];
    if (!*known) {
        struct sums_by_line_entry *line;
        if (code_traits(code, path)->user_path == PATH_ROOT)
            key = (struct place){.function = function};
        else if (key.line)
            key.function = 0;
        TRY(sums_by_line_insert(&state->lines, key, &line));
        *known = (uint32_t)(line - state->lines.items) + 1;
    }
    *sums = &state->lines.items[*known - 1].value;
    vote(*sums, function, seconds);
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    const struct measures *measures = &analysis->question.profile->measures;
    struct sums *sums;
    TRY(u32_vector_resize(&state->by_path, code->paths.count));
    vector_for_each (cost, &slice->costs) {
        TRY(find_line(state, code, cost->path, cost->seconds, &sums));
        tally_add(&sums->time, slice->number, cost);
        bool self = charged_path(code, cost->path) == cost->path;
        *(self ? &sums->self_s : &sums->library_s) += cost->seconds;
        if (analysis->figures)
            TRY(portion_add_cost(&sums->portion, measures, slice, cost));
    }
    if (!analysis->figures)
        return NULL;
    vector_for_each (hit, &slice->hits) {
        TRY(find_line(state, code, hit->path, 0, &sums));
        TRY(portion_add_hit(&sums->portion, slice, hit));
    }
    return coverage_add(&state->coverage, measures, slice);
}

static struct error *find_source(struct analysis *analysis, const struct sums_by_line_entry *line,
                                 struct source_doubts *doubts, const char **source)
{
    const struct module *module =
        code_module(&analysis->question.profile->code, line->value.function);
    const struct source_file *file;
    TRY(sources_find(analysis->question.sources, line->key.file, &file));
    enum source_state state = source_file_state(file, module ? module->built_unix_ns : UINT64_MAX);
    if (state != SOURCE_ABSENT ||
        line->value.time.seconds >= NOTABLE_SHARE * analysis->whole.thread_s)
        source_doubt_add(&doubts->by_state[state], line->key.file);
    *source = source_is_shown(state) ? source_file_line(file, line->key.line) : NULL;
    return NULL;
}

DEFINE_MAP(files_by_name, const char *, struct source_doubt);

/* A file's name, with its folder too if another file has that name. */
static struct error *short_name(struct table *table, struct files_by_name *names, const char *file,
                                const char **name)
{
    struct files_by_name_entry *entry;
    TRY(text_pool_intern(&table->texts, basename(file), name));
    TRY(files_by_name_insert(names, *name, &entry));
    source_doubt_add(&entry->value, file);
    if (entry->value.several)
        *name = file;
    return NULL;
}

static struct error *explain_no_lines(struct analysis *analysis, struct table *table)
{
    struct profile *profile = analysis->question.profile;
    table->caption = "Functions, for want of lines: seconds per rank in each itself";
    if (!analysis->whole.sampled || !profile->quality.samples)
        return NULL;
    /* A module's own problem is the better explanation, and -g would not cure it. */
    vector_for_each (module, &profile->code.modules)
        if (module->value.symbols->problem && !binary_path_is_system(module->value.symbols->path))
            return NULL;
    return quality_warn(&profile->quality,
                        profile->selection->user_code.count
                            ? "no sampled source path starts with the --user-code prefix"
                            : "no source lines, only functions: compile with -g and do not strip");
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct sums_by_line *lines = &state->lines;
    struct profile *profile = analysis->question.profile;
    AUTO(files_by_name) struct files_by_name names = {0};
    struct source_doubts doubts = {0};
    const char *name;
    vector_for_each (line, lines)
        if (line->key.file)
            TRY(short_name(table, &names, line->key.file, &name));

    vector_for_each (line, lines) {
        struct row row = {
            .time = tally_cells(line->value.time, &analysis->whole),
            .function = function_cells(&profile->code, line->value.function),
            .self_s = line->value.self_s,
            .library_s = line->value.library_s,
            .file = line->key.file,
            .line = line->key.line ? (double)line->key.line : NAN,
        };
        if (row.file) {
            TRY(short_name(table, &names, row.file, &name));
            TRY(line->key.line ? table_print(table, &row.location, "%s:%u", name, line->key.line)
                               : table_print(table, &row.location, "%s:?", name));
            TRY(find_source(analysis, line, &doubts, &row.source));
        }
        /* A narrow table has no room for both the source and the function. */
        row.shown = row.source;
        if (row.file && !row.source)
            TRY(table_print(table, &row.shown, "(in %s)", row.function.label));
        else if (!row.file && names.count)
            row.shown = TAKE(row.function.label);
        TRY(table_add(table, &row, sizeof row, 0));
        if (analysis->figures)
            TRY(portion_add_figures(&line->value.portion, line->value.function, &state->coverage,
                                    analysis, table));
    }
    TRY(coverage_warn(&state->coverage, profile));
    if (!names.count)
        return explain_no_lines(analysis, table);
    return source_doubts_warn(&doubts, &profile->quality);
}

const struct view lines_view = {
    .columns = columns,
    .caption = "Lines: seconds per rank, and the part of them spent in library code",
    .order = "time_s",
    .ranked = true,
    .figures = FIGURES_SAMPLED,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
