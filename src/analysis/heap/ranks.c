/* Which ranks and hosts have the largest heaps, and when? */
#include "analysis/heap/overview.h"
#include "base/scope.h"

struct row {
    struct heap_rank rank;
    struct heap_cells heap;
    double host_peak_bytes, host_peak_s, refused_bytes;
    const char *allocator;
};

static const struct column columns[] = {
    {"rank", "rank", CELL(ID, rank.number)},
    {"peak_bytes", "peak", CELL(BYTES, rank.peak_bytes), CELL_ERROR(rank.peak_error),
     .show_unknown = true},
    {"peak_error_bytes", "+/-", CELL(BYTES, rank.peak_error), .spare = 5, .hide_zeroes = true},
    {"peak_s", "after", CELL(SECONDS, rank.peak_s)},
    {"max_rss_bytes", "resident", CELL(BYTES, rank.max_rss_bytes), .spare = 2},
    HEAP_COLUMNS,
    {"refused_bytes", "refused", CELL(BYTES, refused_bytes), .hide_zeroes = true},
    {"host", "host", CELL(TEXT, rank.host)},
    {"host_peak_bytes", "its peak", CELL(BYTES, host_peak_bytes), .across_ranks = true},
    {"host_peak_s", NULL, CELL(SECONDS, host_peak_s)},
    {"allocator", NULL, CELL(TEXT, allocator)},
    {0},
};

DEFINE_VECTOR(rows, struct row);

struct state {
    struct heap_overview overview;
    struct rows rows;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    heap_overview_deinit(&state->overview);
    rows_deinit(&state->rows);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct rank_heap *recorded = &slice->rank.heap;
    AUTO(heap_slice) struct heap_slice heap = {0};
    struct row row = {0};
    TRY(heap_overview_add(&state->overview, analysis, slice, &heap, &row.rank));
    row.heap = heap_cells(&heap.sums, &heap.known);
    const bool is_whole = heap.known.measures[HEAP_ALLOCATED] && !isnan(heap.peak_bytes);
    row.refused_bytes = is_whole ? (double)recorded->failed_bytes : NAN;
    if (recorded->probe == RANK_HEAP_OBSERVED)
        TRY(text_pool_intern(&analysis->question.profile->code.texts, recorded->allocator,
                             &row.allocator));
    return rows_push(&state->rows, row);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    vector_for_each (row, &state->rows) {
        row->host_peak_bytes =
            heap_overview_host_peak(&state->overview, row->rank.host, &row->host_peak_s);
        if (state->overview.observed_ranks)
            TRY(table_add(table, row, sizeof *row, 0));
    }
    return heap_overview_describe(&state->overview, analysis, table);
}

const struct view heap_ranks_view = {
    .columns = columns,
    .caption = "Heap by rank: its peak, and that of its host's ranks together",
    .order = "peak_bytes",
    .ranked = true,
    .timeline = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
