/* Which lines allocate the memory that is live at the peak, or is never freed? */
#include "analysis/heap/overview.h"
#include "analysis/heap/tallies.h"
#include "base/amount.h"
#include "base/scope.h"

#define FEW_ROWS 15

struct row {
    struct heap_cells heap;
    struct finding_place place;
    double share, max_peak_bytes, max_peak_error, max_rank;
    const char *module, *shown_module, *call, *max_host, *location, *path, *callers;
};

static const struct column columns[] = {
    {"function", NULL, CELL(FUNCTION, place.function)},
    {"module", NULL, CELL(TEXT, module)},
    {"file", NULL, CELL(PATH, place.file)},
    {"line", NULL, CELL(ID, place.line)},
    {"mpi_call", NULL, CELL(TEXT, call)},
    {"share", "share", CELL(SHARE, share), .spare = 3},
    {NULL, "", CELL(BAR, share), .spare = 8},
    {"peak_bytes", "at peak", HEAP_CELL(HEAP_AT_PEAK)},
    {"peak_error_bytes", "+/-", CELL(BYTES, heap.errors[HEAP_AT_PEAK]), .spare = 2,
     .hide_zeroes = true},
    {"max_peak_bytes", "max", CELL(BYTES, max_peak_bytes), CELL_ERROR(max_peak_error), .spare = 4,
     .across_ranks = true},
    {"max_rank", "at", CELL(ID, max_rank), .spare = 5, .across_ranks = true},
    {"max_host", NULL, CELL(TEXT, max_host)},
    HEAP_COLUMNS,
    {NULL, "allocated by", CELL(FUNCTION, location), .place = true},
    {NULL, "module", CELL(TEXT, shown_module), .spare = 9},
    {"callers", NULL, CELL(TEXT, path)},
    {NULL, "callers", CELL(UNDER, callers)},
    {0},
};

struct state {
    struct heap_overview overview;
    struct heap_tallies tallies;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    heap_overview_deinit(&state->overview);
    heap_tallies_deinit(&state->tallies);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    AUTO(heap_slice) struct heap_slice heap = {0};
    struct heap_rank rank;
    TRY(heap_overview_add(&state->overview, analysis, slice, &heap, &rank));
    return heap_tallies_add(&state->tallies, analysis, slice, &heap, rank.host);
}

static struct error *describe_route(struct table *table, const struct code *code, uint32_t route,
                                    struct row *row)
{
    AUTO_FREE char *path = NULL;
    AUTO_FREE char *lines = NULL;
    for (; route != PATH_ROOT; route = code_caller(code, route)) {
        const char *step;
        TRY(requester_describe(table, code, route, &step));
        TRY(text_set(&path, "%s%s%s", path ? path : "", path ? " < " : "", step));
        TRY(text_set(&lines, "%s%s%s", lines ? lines : "", lines ? "\n" : "", step));
    }
    if (!path)
        return NULL;
    TRY(text_pool_intern(&table->texts, path, &row->path));
    return text_pool_intern(&table->texts, lines, &row->callers);
}

static struct error *add_row(const struct heap_overview *overview, const struct code *code,
                             const struct heap_tally_map_entry *entry, struct table *table)
{
    const struct heap_tally *tally = &entry->value;
    const double whole = overview->sums.bytes[HEAP_AT_PEAK];
    const bool has_peak = overview->known.measures[HEAP_AT_PEAK];
    struct row row = {
        .heap = heap_cells(&tally->sums, &overview->known),
        .place = requester_cells(code, tally->caller),
        .share = has_peak && whole > 0 ? tally->sums.bytes[HEAP_AT_PEAK] / whole : NAN,
        .max_peak_bytes = has_peak ? tally->max_peak_bytes : NAN,
        .max_peak_error = sqrt(tally->max_peak_variance),
        .max_rank = tally->max_host ? (double)tally->max_rank : NAN,
        .max_host = tally->max_host,
        .module = function_cells(code, code_place(code, tally->caller)->function).module,
        .call = entry->key.call ? code_function(code, entry->key.call)->name : NULL};
    TRY(heap_place_describe(table, code, tally->caller, entry->key.call, &row.location));
    if (tally->caller == PATH_ROOT)
        row.place.function = row.location;
    row.shown_module = row.place.file ? NULL : row.module;
    TRY(describe_route(table, code, entry->key.route, &row));
    return table_add(table, &row, sizeof row, 0);
}

/* The rows go by the peak, so the first in another measure can be far down. */
static struct error *name_leader(const struct state *state, const struct code *code,
                                 enum heap_measure measure, struct table *table)
{
    const struct heap_tally_map_entry *leader = NULL;
    vector_for_each (entry, &state->tallies.all)
        if (entry->value.sums.bytes[measure] > (leader ? leader->value.sums.bytes[measure] : 0))
            leader = entry;
    if (!leader || table->rows.count <= FEW_ROWS)
        return NULL;
    const bool is_leak = measure == HEAP_LEAKED;
    const char *place;
    char amount[AMOUNT_SIZE];
    bytes_format(leader->value.sums.bytes[measure], amount);
    TRY(heap_place_describe(table, code, leader->value.caller, leader->key.call, &place));
    return table_print(table, &table->note, "%s%sMost %s (--sort %s): %s by %s.",
                       table->note ? table->note : "", table->note ? " " : "",
                       is_leak ? "never freed" : "allocated", is_leak ? "leaked" : "allocated",
                       amount, place);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    bool has_lines = false;
    vector_for_each (entry, &state->tallies.all) {
        if (profile->selection->timed && !entry->value.max_host)
            continue;
        TRY(add_row(&state->overview, &profile->code, entry, table));
        has_lines |= entry->key.place.line != 0;
    }
    if (!has_lines && table->rows.count)
        table->note = "These are functions, for want of lines: compile with -g and do not strip.";
    TRY(name_leader(state, &profile->code, HEAP_ALLOCATED, table));
    TRY(name_leader(state, &profile->code, HEAP_LEAKED, table));
    if (table->ranks == 1)
        table->caption = "Heap by line: the bytes that were live at the peak";
    TRY(heap_overview_describe(&state->overview, analysis, table));
    if (profile->selection->timed && state->overview.observed_ranks)
        table->if_empty = "Lines have no timeline, and no rank's heap peaks within that time; "
                          "--memory and --heap-ranks have the totals.";
    return table_sort(table, column_find(columns, "allocated_bytes"));
}

const struct view heap_view = {
    .columns = columns,
    .caption = "Heap by line: sums over the ranks, each taken at its own peak",
    .order = "peak_bytes",
    .ranked = true,
    .timeline = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
