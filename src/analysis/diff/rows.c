/* The table of a comparison by functions or by lines. */
#include "analysis/diff/line_pairs.h"
#include "base/scope.h"

#define ROWS_AT_A_GLANCE 10 /* unless more are significant */
#define MOST_AT_A_GLANCE 15
#define NOTABLE_SHARE 0.005
#define HUGE_RATIO 10     /* beyond which a percentage only takes room */
#define TINY_RATIO 0.0005 /* below which it would read -0.0% */

struct row {
    struct function_cells function;
    double old_s, new_s, change_s, change, share, share_error;
    double excess_s, noise_s, significant;
    double line, old_line;
    const char *verdict, *kind, *file, *old_file, *match, *source;
    /* For people. */
    double old_shown, new_shown, change_shown, excess_shown, noise_shown;
    const char *location, *shown;
    bool notable;
};

/* clang-format off */
#define CHANGE_COLUMNS                                                                             \
    {"share", "share", CELL(SHARE, share), .spare = 1},                                            \
    {"share_error", NULL, CELL(SHARE, share_error)},                                               \
    {"old_s", NULL, CELL(SECONDS, old_s)},                                                         \
    {NULL, "old", CELL(SECONDS, old_shown)},                                                       \
    {"new_s", NULL, CELL(SECONDS, new_s)},                                                         \
    {NULL, "new", CELL(SECONDS, new_shown)},                                                       \
    {"change_s", NULL, CELL(SECONDS, change_s)},                                                   \
    {"change", NULL, CELL(REAL, change)},                                                          \
    {NULL, "change", CELL(SHARE, change_shown)},                                                   \
    {"excess_s", NULL, CELL(SECONDS, excess_s)},                                                   \
    {NULL, "own", CELL(SHARE, excess_shown)},                                                      \
    {"noise_s", NULL, CELL(SECONDS, noise_s)},                                                     \
    {NULL, "noise", CELL(SHARE, noise_shown)},                                                     \
    {"significant", NULL, CELL(FLAG, significant)},                                                \
    {"verdict", "", CELL(TEXT, verdict)},                                                          \
    {"kind", NULL, CELL(TEXT, kind)}
#define PLACE_COLUMNS                                                                              \
    {"file", NULL, CELL(PATH, file)},                                                              \
    {"line", NULL, CELL(ID, line)},                                                                \
    {"old_file", NULL, CELL(PATH, old_file)},                                                      \
    {"old_line", NULL, CELL(ID, old_line)}
/* clang-format on */

static const struct column function_columns[] = {
    CHANGE_COLUMNS,
    FUNCTION_COLUMNS(0, NULL),
    PLACE_COLUMNS,
    {0},
};

static const struct column line_columns[] = {
    CHANGE_COLUMNS,
    PLACE_COLUMNS,
    {"match", NULL, CELL(TEXT, match)},
    {NULL, "line", CELL(PATH, location)},
    FUNCTION_COLUMNS(4, NULL),
    {"source", NULL, CELL(TEXT, source)},
    {NULL, "source", CELL(TEXT, shown)},
    {0},
};

DEFINE_VECTOR(rows, struct row);

static const char *verdict_of(const struct change *change)
{
    if (!change->significant)
        return change->unclear ? "unclear" : NULL;
    if (change_part(change) == PART_MPI || change_part(change) == PART_OPENMP)
        return change->excess_s > 0 ? "longer" : "shorter";
    if (change->amounts[OLD].seconds <= 0 || change->amounts[NEW].seconds <= 0)
        return change->excess_s > 0 ? "new" : "gone";
    return change->excess_s > 0 ? "slower" : "faster";
}

static double modest(double ratio)
{
    return fabs(ratio) < TINY_RATIO ? 0 : fabs(ratio) < HUGE_RATIO ? ratio : NAN;
}

static bool same_ranks(const struct comparison *comparison)
{
    return side_ranks(&comparison->sides[OLD]) == side_ranks(&comparison->sides[NEW]);
}

static bool has_own_changes(const struct comparison *comparison)
{
    return noise_common_is_seen(&comparison->noise) && !noise_common_counts(&comparison->noise);
}

static struct row row_of(const struct comparison *comparison, const struct pair *pair,
                         const struct change *change)
{
    static const char *const kinds[PART_COUNT] = {[PART_COMPUTE] = "compute",
                                                  [PART_MPI] = "mpi",
                                                  [PART_OPENMP] = "openmp",
                                                  [PART_KERNEL] = "kernel",
                                                  [PART_BLOCKED] = "blocked",
                                                  [PART_RUNQUEUE] = "runqueue",
                                                  [PART_IO] = "io"};
    double old_s = change->amounts[OLD].seconds, new_s = change->amounts[NEW].seconds;
    double whole_s = comparison->sides[NEW].all.seconds;
    double ranks = same_ranks(comparison) ? comparison->noise.ranks : 1;
    double share = fmin(new_s / whole_s, 1);
    bool adjusted =
        has_own_changes(comparison) && !change->untested && change_part(change) == PART_COMPUTE;
    return (struct row){
        .function = pair_cells(pair, comparison->sides),
        .old_s = old_s,
        .new_s = new_s,
        .change_s = new_s - old_s,
        .change = old_s > 0 ? new_s / old_s - 1 : NAN,
        .share = share,
        .share_error = sqrt(change->amounts[NEW].variance * (1 - share)) / whole_s,
        .excess_s = change->untested ? NAN : change->excess_s,
        .noise_s = change->noise_s,
        .significant = change->significant,
        .verdict = verdict_of(change),
        .kind = kinds[change_part(change)],
        .notable = fmax(share, old_s / comparison->sides[OLD].all.seconds) >= NOTABLE_SHARE,
        .line = NAN,
        .old_line = NAN,
        .old_shown = old_s / ranks,
        .new_shown = new_s / ranks,
        .change_shown = modest(new_s / old_s - 1),
        .excess_shown = adjusted ? modest(change->excess_s / change->expected_s) : NAN,
        .noise_shown = modest(change->noise_s / change->expected_s),
    };
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = COMPARE(b->significant, a->significant);
    if (!order && a->significant <= 0)
        order = COMPARE(b->notable, a->notable);
    if (!order)
        order = COMPARE(!a->verdict, !b->verdict);
    if (!order)
        order = COMPARE(fabs(b->change_s), fabs(a->change_s));
    if (!order)
        order = COMPARE(b->new_s, a->new_s);
    return order ? order : strcmp(a->function.name, b->function.name);
}

static struct error *write_note(const struct comparison *comparison, const struct rows *rows,
                                struct table *table)
{
    bool waits = false, gone = false;
    if (comparison_cut_short(comparison))
        return NULL;
    vector_for_each (row, rows) {
        waits |= row->verdict && (!strcmp(row->kind, "mpi") || !strcmp(row->kind, "openmp"));
        gone |= row->verdict && row->new_s <= 0;
    }
    return table_print(
        table, &table->note, "%snoise: the least change that counts.%s%s",
        has_own_changes(comparison) ? "own: the change beyond what is shared. " : "",
        waits ? " Time in MPI and OpenMP often just follows a change elsewhere; see --waits." : "",
        gone ? " What is gone may have been renamed, or inlined into a caller." : "");
}

static struct error *fill(const struct comparison *comparison, struct rows *rows,
                          struct table *table)
{
    size_t shown = 0;
    rows_sort(rows, compare_rows);
    table->ranks = 1;
    vector_for_each (row, rows) {
        TRY(table_add(table, row, sizeof *row, 0));
        if (row->significant > 0 || (table->rows.count <= ROWS_AT_A_GLANCE && row->notable))
            shown = table->rows.count;
    }
    TRY(table_print(table, &table->caption, "%s: seconds %s, the significant changes first",
                    comparison->what == COMPARING_LINES ? "Lines" : "Functions",
                    same_ranks(comparison) ? "per rank" : "summed over ranks"));
    TRY(write_note(comparison, rows, table));
    return comparison->at_a_glance ? table_keep(table, MIN(MAX(shown, 1), MOST_AT_A_GLANCE)) : NULL;
}

static double line_or_nan(uint32_t line)
{
    return line ? (double)line : NAN;
}

struct error *rows_of_functions(struct comparison *comparison, struct table *table)
{
    AUTO(rows) struct rows rows = {0};
    table->columns = function_columns;
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct pair *pair = &comparison->pairing.pairs.items[i];
        struct row row = row_of(comparison, pair, &comparison->functions.items[i]);
        for (int side = 0; side < SIDES && !pair->sum_name; side++) {
            const struct symbol_function *symbol =
                code_function(side_code(&comparison->sides[side]), pair->functions[side])->symbol;
            *(side == OLD ? &row.old_file : &row.file) = symbol ? symbol->file : NULL;
            *(side == OLD ? &row.old_line : &row.line) = line_or_nan(symbol ? symbol->line : 0);
        }
        if (row.old_s + row.new_s > 0)
            TRY(rows_push(&rows, row));
    }
    return fill(comparison, &rows, table);
}

static struct error *locate(struct comparison *comparison, const struct pair *pair,
                            const struct line_pair *line, struct table *table, struct row *row)
{
    static const char *const matches[] = {
        [MATCH_SAME] = "same", [MATCH_EDITED] = "edited", [MATCH_UNMATCHED] = "unmatched"};
    int side = line->files[NEW] ? NEW : OLD;
    const char *file = line->files[side];
    uint32_t first = line->first[side], last = line->last[side];
    row->match = pair->functions[OLD] && pair->functions[NEW] ? matches[line->match] : NULL;
    row->file = line->files[NEW];
    row->old_file = line->files[OLD];
    row->line = line_or_nan(line->first[NEW] == line->last[NEW] ? line->first[NEW] : 0);
    row->old_line = line_or_nan(line->first[OLD] == line->last[OLD] ? line->first[OLD] : 0);
    if (!file) {
        row->location = row->function.label;
        return NULL;
    }
    const char *mark = line->match > MATCH_SAME ? "*" : "", *age = side == OLD ? "old " : "";
    if (first < last)
        TRY(table_print(table, &row->location, "%s%s:%u-%u*", age, basename(file), first, last));
    else if (first)
        TRY(table_print(table, &row->location, "%s%s:%u%s", age, basename(file), first, mark));
    else
        TRY(table_print(table, &row->location, "%s%s:?%s", age, basename(file), mark));
    const struct source_file *source;
    TRY(source_as_built(&comparison->sides[side], pair->functions[side], file, &source));
    row->shown = row->source = source && first == last ? source_file_line(source, first) : NULL;
    if (!row->shown)
        return table_print(table, &row->shown, "(in %s)", row->function.label);
    /* The old time is of more than the line that is named. */
    if (line->first[OLD] < line->last[OLD])
        return table_print(table, &row->shown, "(was lines %u-%u) %s", line->first[OLD],
                           line->last[OLD], row->source);
    return NULL;
}

struct error *rows_of_lines(struct comparison *comparison, struct table *table)
{
    AUTO(rows) struct rows rows = {0};
    AUTO(line_pairs) struct line_pairs lines = {0};
    const char *unmatched = NULL;
    double unmatched_s = 0;
    bool has_lines[SIDES] = {0}, marked = false, others = false;
    table->columns = line_columns;
    TRY(line_pairs_match(comparison, &lines));
    vector_for_each (line, &lines) {
        const struct pair *pair = &comparison->pairing.pairs.items[line->key.pair];
        const struct change *function = &comparison->functions.items[line->key.pair];
        line->value.change.untested = function->untested;
        noise_judge(&comparison->noise, &line->value.change, function);
        struct row row = row_of(comparison, pair, &line->value.change);
        TRY(locate(comparison, pair, &line->value, table, &row));
        TRY(rows_push(&rows, row));
        for (int side = 0; side < SIDES; side++)
            has_lines[side] |= line->value.files[side] != NULL;
        if (!row.notable)
            continue;
        marked |= line->value.match > MATCH_SAME;
        if (line->value.match != MATCH_UNMATCHED)
            continue;
        others |= unmatched != NULL;
        if (row.old_s + row.new_s > unmatched_s) {
            unmatched = row.function.label;
            unmatched_s = row.old_s + row.new_s;
        }
    }
    if (!has_lines[OLD] || !has_lines[NEW])
        TRY(comparison_warn(comparison,
                            "no source lines in %s, so functions are compared: compile with -g "
                            "and do not strip",
                            has_lines[OLD]   ? "the new launch"
                            : has_lines[NEW] ? "the old launch"
                                             : "either launch"));
    else if (unmatched)
        TRY(comparison_warn(comparison,
                            "some lines of %s%s could not be matched across the rebuild, and are "
                            "compared as one sum for each function",
                            unmatched, others ? " and other functions" : ""));
    TRY(fill(comparison, &rows, table));
    return marked
               ? table_print(table, &table->note, "*: edited. %s", table->note ? table->note : "")
               : NULL;
}
