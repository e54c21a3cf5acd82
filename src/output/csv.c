#include "output/csv.h"

#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "output/printable.h"

static bool in_csv(const struct column *column)
{
    return column->key && column->type != COLUMN_GROUP;
}

static struct error *print_text(FILE *out, const char *cell)
{
    AUTO_FREE char *text = NULL;
    TRY(printable_line(cell ? cell : "", &text));
    /* Spreadsheets in comma-decimal locales split at semicolons. */
    bool quoted = strpbrk(text, ",;\"");
    char first = text[strspn(text, " ")];
    if (quoted)
        fputc('"', out);
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (quoted)
        fputc('"', out);
    return NULL;
}

struct error *csv_print_header(FILE *out, const struct column *columns, bool per_rank)
{
    const char *separator = per_rank ? "rank," : "";
    AUTO_FREE char *key = NULL;
    for (const struct column *column = columns; column_exists(column); column++) {
        if (!in_csv(column))
            continue;
        fputs(separator, out);
        separator = ",";
        if (column->group)
            TRY(text_set(&key, "%s.%s", column->group, column->key));
        TRY(print_text(out, column->group ? key : column->key));
    }
    fputc('\n', out);
    return NULL;
}

static void print_number(FILE *out, enum column_type type, double number)
{
    if (isnan(number))
        return;
    if (type == COLUMN_FLAG)
        fputs(number > 0 ? "true" : "false", out);
    else if (type == COLUMN_DURATION)
        fprintf(out, "%.9f", number);
    else if ((type == COLUMN_FIGURE || type == COLUMN_REAL) && number != floor(number))
        fprintf(out, number < 1e6 ? "%.7g" : "%.1f", number);
    else
        fprintf(out, "%.*f", type == COLUMN_SECONDS || type == COLUMN_SHARE ? 6 : 0, number);
}

struct error *csv_print_rows(FILE *out, const struct table *table, const uint32_t *rank)
{
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *separator = "";
        if (rank)
            fprintf(out, "%u,", *rank);
        for (const struct column *column = table->columns; column_exists(column); column++) {
            if (!in_csv(column))
                continue;
            fputs(separator, out);
            separator = ",";
            if (column_is_text(column))
                TRY(print_text(out, table_text(table, row, column)));
            else if (column_is_exact(column) && !isnan(table_number(table, row, column)))
                fprintf(out, "%" PRIu64, table_whole(table, row, column));
            else
                print_number(out, column->type, table_number(table, row, column));
        }
        fputc('\n', out);
    }
    return NULL;
}
