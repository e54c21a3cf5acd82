#include "analysis/table.h"

#include <math.h>
#include <stdarg.h>
#include <strings.h>

#include "base/scope.h"

const struct column *column_find(const struct column *columns, const char *name)
{
    const struct column *by_heading = NULL;
    size_t length = strlen(name);
    for (const struct column *column = columns; column_exists(column); column++) {
        if (column->type == COLUMN_GROUP || column->type == COLUMN_BAR)
            continue;
        if (column->group && text_starts_with(name, column->group)) {
            const char *rest = name + strlen(column->group);
            if (*rest == '.' && !strcasecmp(rest + 1, column->key))
                return column;
        }
        if (column->key && !strncasecmp(column->key, name, length) &&
            (!column->key[length] || !strcmp(column->key + length, "_s") ||
             !strcmp(column->key + length, "_bytes")))
            return column;
        if (column->heading && !strcasecmp(column->heading, name))
            by_heading = column;
    }
    return by_heading;
}

static void table_deinit_own(struct table *table)
{
    columns_deinit(&table->own_columns);
    columns_deinit(&table->second_grid);
    table_rows_deinit(&table->rows);
    buffer_deinit(&table->cells);
    text_pool_deinit(&table->texts);
}

void table_deinit(struct table *table)
{
    for (size_t i = 0; i < table->section_count; i++)
        table_deinit_own(&table->sections[i]);
    free(table->sections);
    table_deinit_own(table);
    *table = (struct table){0};
}

struct error *table_add(struct table *table, const void *row, size_t size, uint32_t parent)
{
    struct table_row added = {.offset = table->cells.size,
                              .id = (uint32_t)table->rows.count + 1,
                              .parent = parent,
                              .depth = parent ? table->rows.items[parent - 1].depth + 1 : 0};
    buffer_add(&table->cells, row, size);
    return table->cells.failed ? error_no_memory() : table_rows_push(&table->rows, added);
}

struct error *table_add_figure(struct table *table, struct figure figure)
{
    buffer_add(&table->cells, &figure, sizeof figure);
    return table->cells.failed ? error_no_memory() : NULL;
}

struct error *table_print(struct table *table, const char **cell, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&text, format, args);
    va_end(args);
    TRY(error);
    return text_pool_intern(&table->texts, text, cell);
}

static const void *cell_of(const struct table *table, const struct table_row *row,
                           const struct column *column)
{
    return table->cells.bytes + row->offset + column->offset;
}

const char *table_text(const struct table *table, size_t row, const struct column *column)
{
    return *(const char *const *)cell_of(table, &table->rows.items[row], column);
}

double table_number(const struct table *table, size_t row, const struct column *column)
{
    return *(const double *)cell_of(table, &table->rows.items[row], column);
}

const char *table_lines_under(const struct table *table, size_t row)
{
    for (const struct column *column = table->columns; column_exists(column); column++)
        if (column->type == COLUMN_UNDER)
            return table_text(table, row, column);
    return NULL;
}

double table_error(const struct table *table, size_t row, const struct column *column)
{
    const struct column error = {.type = COLUMN_REAL, .offset = column->error_offset};
    return column->error_offset ? table_number(table, row, &error) : NAN;
}

uint64_t table_whole(const struct table *table, size_t row, const struct column *column)
{
    return ((const struct exact *)cell_of(table, &table->rows.items[row], column))->whole;
}

const struct figure *table_figure(const struct table *table, size_t row,
                                  const struct column *column)
{
    return cell_of(table, &table->rows.items[row], column);
}

struct ordering {
    const struct table *table;
    const struct column *column;
    bool by_parent;
};

static int compare_cells(const struct ordering *by, uint32_t left, uint32_t right)
{
    if (column_is_text(by->column)) {
        const char *a = table_text(by->table, left, by->column);
        const char *b = table_text(by->table, right, by->column);
        return a && b ? strverscmp(a, b) : COMPARE(!a, !b);
    }
    double a = table_number(by->table, left, by->column);
    double b = table_number(by->table, right, by->column);
    if (isnan(a) || isnan(b))
        return COMPARE(!isnan(b), !isnan(a));
    return by->column->type == COLUMN_ID ? COMPARE(a, b) : COMPARE(b, a);
}

static int compare_positions(const void *left, const void *right, void *context)
{
    const struct ordering *by = context;
    const struct table_row *rows = by->table->rows.items;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = by->by_parent ? COMPARE(rows[a].parent, rows[b].parent) : 0;
    if (!order)
        order = compare_cells(by, a, b);
    return order ? order : COMPARE(a, b);
}

static struct error *positions_sorted(struct ordering by, struct u32_vector *positions)
{
    TRY(u32_vector_resize(positions, by.table->rows.count));
    for (uint32_t i = 0; i < positions->count; i++)
        positions->items[i] = i;
    qsort_r(positions->items, positions->count, sizeof(uint32_t), compare_positions, &by);
    return NULL;
}

/* A flat table is a tree whose rows all have parent 0. */
struct error *table_sort(struct table *table, const struct column *column)
{
    const struct table_row *rows = table->rows.items;
    size_t count = table->rows.count;
    AUTO(u32_vector) struct u32_vector order = {0};
    TRY(positions_sorted((struct ordering){table, column, true}, &order));

    /* By a row's id: where in `order` its next child lies, plus 1. */
    AUTO(u32_vector) struct u32_vector next_child = {0};
    TRY(u32_vector_resize(&next_child, count + table->rows_cut + 1));
    for (size_t i = count; i > 0; i--)
        next_child.items[rows[order.items[i - 1]].parent] = (uint32_t)i;

    AUTO(table_rows) struct table_rows sorted = {0};
    AUTO(u32_vector) struct u32_vector open = {0};
    TRY(u32_vector_push(&open, 0));
    while (open.count) {
        uint32_t parent = open.items[open.count - 1], at = next_child.items[parent]++;
        if (!at || at > count || rows[order.items[at - 1]].parent != parent) {
            open.count--;
            continue;
        }
        TRY(table_rows_push(&sorted, rows[order.items[at - 1]]));
        TRY(u32_vector_push(&open, rows[order.items[at - 1]].id));
    }
    struct table_rows unsorted = table->rows;
    table->rows = sorted;
    sorted = unsorted;
    return NULL;
}

struct error *table_keep(struct table *table, size_t count)
{
    if (count >= table->rows.count)
        return NULL;
    if (table->tree || (table->listing && !table->chosen)) {
        /* No row has a larger share than its parent, which also comes first in a tie. */
        AUTO(u32_vector) struct u32_vector order = {0};
        TRY(positions_sorted((struct ordering){table, column_find(table->columns, "share"), false},
                             &order));
        for (size_t i = count; i < order.count; i++)
            table->rows.items[order.items[i]].id = 0;
        size_t kept = 0;
        vector_for_each (row, &table->rows)
            if (row->id)
                table->rows.items[kept++] = *row;
    }
    table->rows_cut += table->rows.count - count;
    table->rows.count = count;
    return NULL;
}
