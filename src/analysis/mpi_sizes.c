/* How large are the messages? */
#include "analysis/mpi_sums.h"

struct traffic_cells {
    struct exact count, bytes;
    double bar;
};

struct row {
    const char *host, *size;
    double min_bytes, max_bytes;
    struct traffic_cells of[TRAFFIC_KIND_COUNT];
};

/* clang-format off */
#define TRAFFIC_COLUMNS(kind, count_key, heading, bytes_key, bar_spare)                            \
    {count_key, heading, CELL(EXACT_COUNT, of[kind].count), .hide_zeroes = true},                  \
    {NULL, "", CELL(BAR, of[kind].bar), .spare = (bar_spare), .hide_zeroes = true,                 \
     .in_pipes = true},                                                                            \
    {bytes_key, "bytes", CELL(EXACT_BYTES, of[kind].bytes), .spare = 2, .hide_zeroes = true}
/* clang-format on */

static const struct column columns[] = {
    {"host", "host", CELL(TEXT, host)},
    {NULL, "size", CELL(TEXT, size), .keep_whole = true},
    {"min_bytes", NULL, CELL(ID, min_bytes)},
    {"max_bytes", NULL, CELL(ID, max_bytes)},
    TRAFFIC_COLUMNS(TRAFFIC_MESSAGE, "messages", "messages", "bytes", 1),
    TRAFFIC_COLUMNS(TRAFFIC_COLLECTIVE, "collective_calls", "collectives", "collective_bytes", 3),
    TRAFFIC_COLUMNS(TRAFFIC_ONE_SIDED, "one_sided_calls", "one-sided", "one_sided_bytes", 4),
    TRAFFIC_COLUMNS(TRAFFIC_FILE, "file_calls", "file I/O", "file_bytes", 4),
    {0},
};

struct histogram {
    struct {
        uint64_t count, bytes;
    } bins[SIZE_CLASS_COUNT][TRAFFIC_KIND_COUNT];
};

DEFINE_MAP(histograms, const char *, struct histogram);

static void deinit(void *state)
{
    histograms_deinit(state);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    const char *host;
    struct histograms_entry *entry;
    if (!slice->counted || slice->region)
        return NULL;
    TRY(mpi_host_of(analysis, slice, &host));
    TRY(histograms_insert(analysis->state, host, &entry));
    vector_for_each (thread, &slice->threads) {
        vector_for_each (size, &thread->recorded->mpi.sizes) {
            if (size->kind >= TRAFFIC_KIND_COUNT || size->key < 0 || size->key >= SIZE_CLASS_COUNT)
                continue;
            entry->value.bins[size->key][size->kind].count += size->messages;
            entry->value.bins[size->key][size->kind].bytes += size->bytes;
        }
    }
    return NULL;
}

static struct error *name_class(struct table *table, unsigned bin, struct row *row)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    row->min_bytes = bin ? ldexp(1, (int)bin - 1) : 0;
    row->max_bytes = bin + 1 < SIZE_CLASS_COUNT ? ldexp(1, (int)bin) - 1 : NAN;
    if (bin < 2)
        return table_print(table, &row->size, "%u B", bin);
    unsigned low = 1U << (bin - 1) % 10;
    const char *unit = units[(bin - 1) / 10];
    if (isnan(row->max_bytes))
        return table_print(table, &row->size, "%u %s or more", low, unit);
    if (bin <= 10)
        return table_print(table, &row->size, "%u to %u B", low, 2 * low - 1);
    return table_print(table, &row->size, "%u to <%u %s", low, 2 * low, unit);
}

static struct error *add_rows(struct table *table, const struct histograms_entry *entry)
{
    uint64_t tallest[TRAFFIC_KIND_COUNT] = {0};
    for (unsigned bin = 0; bin < SIZE_CLASS_COUNT; bin++)
        for (int kind = 0; kind < TRAFFIC_KIND_COUNT; kind++)
            tallest[kind] = MAX(tallest[kind], entry->value.bins[bin][kind].count);
    for (unsigned bin = 0; bin < SIZE_CLASS_COUNT; bin++) {
        struct row row = {.host = entry->key};
        bool any = false;
        for (int kind = 0; kind < TRAFFIC_KIND_COUNT; kind++) {
            uint64_t count = entry->value.bins[bin][kind].count;
            row.of[kind] = (struct traffic_cells){
                exact_if(true, count), exact_if(true, entry->value.bins[bin][kind].bytes),
                count ? (double)count / (double)tallest[kind] : 0};
            any |= count > 0;
        }
        if (!any)
            continue;
        TRY(name_class(table, bin, &row));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct histograms *histograms = analysis->state;
    table->columns += !analysis->question.by_node;
    table->if_empty = mpi_explain_empty(analysis, "The selected threads sent no message.");
    vector_for_each (entry, histograms)
        TRY(add_rows(table, entry));
    return NULL;
}

const struct view mpi_sizes_view = {
    .columns = columns,
    .caption = "Sizes: point-to-point messages sent, and other calls; sums over the ranks",
    .calls = true,
    .state_size = sizeof(struct histograms),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
