#include "page/tables.h"

#include "base/scope.h"

#define MOST_ROWS 500
#define MOST_SECTION_ROWS 10
#define FEWEST_ROWS 20

enum {
    HAS_IO = 1,
    HAS_HEAP = 2,
    HAS_REGIONS = 4,
};

static const char *const io_amounts[] = {"time_s", "bytes_read", "bytes_written", "calls", NULL};
static const char *const heap_amounts[] = {"peak_bytes", "allocated_bytes", "leaked_bytes",
                                           "held_bytes", NULL};

static const struct {
    const char *key;
    const struct view *view;
    size_t bytes;               /* of its rows in the page */
    const char *const *amounts; /* if a row can matter for any of several */
    unsigned needs;             /* without that it stays empty, and warns of nothing */
    bool at_a_glance;
} views[TABLE_COUNT] = {
    {"summary", &summary_view, .bytes = 50 * KIB},
    {"efficiency", &efficiency_view, .bytes = 50 * KIB},
    {"functions", &functions_view, .bytes = 300 * KIB},
    {"lines", &lines_view, .bytes = 200 * KIB},
    {"loops", &loops_view, .bytes = 100 * KIB},
    {"mpi", &mpi_view, .bytes = 100 * KIB},
    {"mpi_sites", &mpi_sites_view, .bytes = 150 * KIB},
    {"mpi_sizes", &mpi_sizes_view, .bytes = 50 * KIB},
    {"waits", &waits_view, .bytes = 100 * KIB},
    {"openmp", &openmp_view, .bytes = 100 * KIB},
    {"counters", &counters_view, .bytes = 100 * KIB},
    {"io", &io_view, 300 * KIB, io_amounts, .needs = HAS_IO},
    {"io_families", &io_view, 150 * KIB, io_amounts, .needs = HAS_IO, .at_a_glance = true},
    {"io_sites", &io_sites_view, 200 * KIB, io_amounts, .needs = HAS_IO},
    {"heap", &heap_view, 250 * KIB, heap_amounts, .needs = HAS_HEAP},
    {"heap_ranks", &heap_ranks_view, 100 * KIB, .needs = HAS_HEAP},
    {"regions", &regions_view, 150 * KIB, .needs = HAS_REGIONS},
};

struct error *tables_init(struct tables *tables, enum table_set set, struct question question)
{
    question_direct(&question, &tables->waiting, false);
    question.waiting = &tables->waiting;
    tables->profile = question.profile;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        question.at_a_glance = views[i].at_a_glance;
        if (set == TABLES_ALL || views[i].view->every_rank == (set == TABLES_OF_EVERY_RANK))
            TRY(analysis_init(&tables->analyses[i], views[i].view, question));
    }
    return NULL;
}

void tables_deinit(struct tables *tables)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        analysis_deinit(&tables->analyses[i]);
    waiting_deinit(&tables->waiting);
}

struct error *tables_add(struct tables *tables, const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    tables->recorded |= (rank->io.probe != RANK_IO_ABSENT ? HAS_IO : 0U) |
                        (rank->heap.probe != RANK_HEAP_ABSENT ? HAS_HEAP : 0U) |
                        (rank->regions.list.count ? HAS_REGIONS : 0U);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (tables->analyses[i].view)
            TRY(analysis_add(&tables->analyses[i], slice));
    return waiting_add(&tables->waiting, tables->profile, slice);
}

/* Spelt out, a list could have a number for each rank of the job. */
static void set_ranks(json_t **object, const char *key, const char *text)
{
    AUTO(spans) struct spans spans = {0};
    AUTO_FREE char *count_key = NULL;
    AUTO_ERROR struct error *error = text && *text ? spans_parse(&spans, text) : NULL;
    if (!error)
        error = text_set(&count_key, "%s_count", key);
    value_set(object, key, short_text_value(text));
    value_set(object, count_key,
              error ? NULL : integer_value(text ? (double)spans_size(&spans) : NAN));
}

/* --lines moves the label of a row without a line to where the source would be. */
static bool holds_label(const struct column *column, const json_t *row)
{
    return !strcmp(column->heading, "function") ||
           (!strcmp(column->heading, "source") && json_is_null(json_object_get(row, "label")));
}

static json_t *row_value(const struct table *table, size_t row)
{
    json_t *object = json_object();
    for (const struct column *column = table->columns; column_exists(column); column++) {
        if (column->key && column->type == COLUMN_RANKS)
            set_ranks(&object, column->key, table_text(table, row, column));
        else if (column->key)
            value_set_cell(&object, column, value_shorten(cell_value(table, row, column)));
        else if (column_is_text(column) && holds_label(column, object))
            value_set(&object, "label", short_text_value(table_text(table, row, column)));
        else if (!strcmp(column->heading, "files"))
            value_set(&object, "files", integer_value(table_number(table, row, column)));
    }
    return object;
}

static json_t *flat_value(const struct table *table, size_t most, json_t *sections)
{
    json_t *value = json_object(), *rows = json_array();
    size_t count = MIN(table->rows.count, most);
    for (size_t row = 0; row < count; row++)
        value_append(&rows, row_value(table, row));
    value_set(&value, "rows", rows);
    value_set(&value, "rows_cut",
              json_integer((json_int_t)(table->rows_cut + table->rows.count - count)));
    value_set(&value, "headline", short_text_value(table->headline));
    value_set(&value, "caption", short_text_value(table->caption));
    value_set(&value, "note", short_text_value(table->note));
    value_set(&value, "if_empty", short_text_value(table->if_empty));
    value_set(&value, "sections", sections);
    return value;
}

json_t *table_value(const struct table *table)
{
    json_t *sections = json_array();
    for (size_t i = 0; i < table->section_count; i++)
        value_append(&sections, flat_value(&table->sections[i], MOST_SECTION_ROWS, json_array()));
    return flat_value(table, MOST_ROWS, sections);
}

/* Loops need objdump and the build that ran. Without those, the rest is still worth a page. */
static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    AUTO_ERROR struct error *error = analysis_tabulate(analysis, table);
    if (!error || error->errnum || analysis->view != &loops_view)
        return TAKE(error);
    return quality_warn(&analysis->question.profile->quality, error->message);
}

static int compare_weights(const void *left, const void *right, void *weights)
{
    const struct table_row *a = left, *b = right;
    const double *of = weights;
    return of[a->id] != of[b->id] ? COMPARE(of[b->id], of[a->id]) : COMPARE(a->id, b->id);
}

/* By their largest share of any amount, so that the rows that fit serve for sorting by each. */
static struct error *order_rows(struct table *table, const char *const *amounts)
{
    if (!amounts || !table->rows.count)
        return NULL;
    AUTO_FREE double *weights = calloc(table->rows.count + 1, sizeof *weights); /* by id */
    if (!weights)
        return error_no_memory();
    for (; *amounts; amounts++) {
        const struct column *column = column_find(table->columns, *amounts);
        double sum = 0;
        for (size_t row = 0; row < table->rows.count; row++)
            sum += fmax(table_number(table, row, column), 0);
        for (size_t row = 0; row < table->rows.count && sum > 0; row++) {
            double *weight = &weights[table->rows.items[row].id];
            *weight = fmax(*weight, table_number(table, row, column) / sum);
        }
    }
    qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_weights,
            weights);
    return NULL;
}

struct error *tables_write(struct tables *tables, json_t **object)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        AUTO(table) struct table table = {0};
        if (!tables->analyses[i].view)
            continue;
        if (!(views[i].needs & ~tables->recorded))
            TRY(tabulate(&tables->analyses[i], &table));
        TRY(order_rows(&table, views[i].amounts));
        value_set(object, views[i].key, table_value(&table));
    }
    return *object ? NULL : error_no_memory();
}

static json_t *fit(json_t *table, double bytes)
{
    json_t *all = json_object_get(table, "rows"), *rows = json_array(), *copy = json_copy(table);
    size_t count = 0;
    for (; count < json_array_size(all); count++) {
        bytes -= (double)value_size(json_array_get(all, count));
        if (bytes < 0 && count >= FEWEST_ROWS)
            break;
        value_append(&rows, json_incref(json_array_get(all, count)));
    }
    value_set(&copy, "rows", rows);
    value_set(&copy, "rows_cut",
              json_integer(json_integer_value(json_object_get(table, "rows_cut")) +
                           (json_int_t)(json_array_size(all) - count)));
    return copy;
}

json_t *tables_fit(json_t *object, double scale)
{
    json_t *copy = json_object();
    for (size_t i = 0; i < TABLE_COUNT; i++)
        value_set(&copy, views[i].key,
                  fit(json_object_get(object, views[i].key), scale * (double)views[i].bytes));
    const json_t *sections = json_object_get(json_object_get(copy, "summary"), "sections");
    value_set(&copy, "parts", json_incref(json_array_get(sections, SUMMARY_PARTS)));
    return copy;
}
