#include "page/tables.h"

#include "base/scope.h"

#define MOST_ROWS 500
#define MOST_SECTION_ROWS 10
#define FEWEST_ROWS 20

static const struct {
    const char *key;
    const struct view *view;
    size_t bytes; /* of its rows in the page */
} views[TABLE_COUNT] = {
    {"summary", &summary_view, 50 * KIB},      {"efficiency", &efficiency_view, 50 * KIB},
    {"functions", &functions_view, 300 * KIB}, {"lines", &lines_view, 200 * KIB},
    {"loops", &loops_view, 100 * KIB},         {"mpi", &mpi_view, 100 * KIB},
    {"mpi_sites", &mpi_sites_view, 150 * KIB}, {"mpi_sizes", &mpi_sizes_view, 50 * KIB},
    {"waits", &waits_view, 100 * KIB},         {"openmp", &openmp_view, 100 * KIB},
    {"counters", &counters_view, 100 * KIB},
};

struct error *tables_init(struct tables *tables, enum table_set set, struct question question)
{
    question_direct(&question, &tables->waiting, false);
    question.waiting = &tables->waiting;
    tables->profile = question.profile;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (set == TABLES_ALL || views[i].view->every_rank == (set == TABLES_OF_EVERY_RANK))
            TRY(analysis_init(&tables->analyses[i], views[i].view, question));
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

struct error *tables_write(struct tables *tables, json_t **object)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        AUTO(table) struct table table = {0};
        if (!tables->analyses[i].view)
            continue;
        TRY(tabulate(&tables->analyses[i], &table));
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
