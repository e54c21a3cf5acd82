#include "output/legend.h"

#include <math.h>

#include "base/scope.h"

#define SUMMARY_LINES 2
#define ROUGH_ERROR 0.25 /* of the value */

static bool is_rough(const struct figure *figure)
{
    return figure->error > ROUGH_ERROR * figure->value;
}

bool cell_is_rough(const struct table *table, size_t row, const struct column *column)
{
    return column->error_offset &&
           table_error(table, row, column) > ROUGH_ERROR * table_number(table, row, column);
}

/* For three significant digits. */
static int decimals_for(double value)
{
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

void figure_format(const struct figure *figure, char text[AMOUNT_SIZE])
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    const char *before = figure->counted < 1 ? "~" : "";
    char after[sizeof "?*"];
    snprintf(after, sizeof after, "%s%s", is_rough(figure) ? "?" : "",
             figure->partial > 0 ? "*" : "");
    const char *unit = "%";
    double value = figure->value;
    int decimals;
    if (isnan(value)) {
        snprintf(text, AMOUNT_SIZE, "-");
        return;
    }
    if (figure->style == FIGURE_SHARE) {
        value *= 100;
        decimals = value > 0 && value < 0.995 ? 2 : value < 99.95 ? 1 : 0;
    } else {
        size_t prefix = 0;
        for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
            value /= 1000;
        unit = prefixes[prefix];
        decimals = figure->style == FIGURE_COUNT && !prefix ? 0 : decimals_for(value);
    }
    /* What occurred must not read as 0. */
    if (value > 0 && value < (decimals ? 0.005 : 0.5))
        snprintf(text, AMOUNT_SIZE, "%s<%s%s%s", before, decimals ? "0.01" : "1", unit, after);
    else
        snprintf(text, AMOUNT_SIZE, "%s%.*f%s%s", before, decimals, value, unit, after);
}

void legend_add(struct legend *legend, const struct figure *figure)
{
    if (isnan(figure->value)) {
        legend->unknown = true;
        return;
    }
    legend->rough |= is_rough(figure);
    legend->partial |= figure->partial > 0;
    if (figure->counted < 1) {
        legend->least_counted =
            legend->scaled ? fmin(legend->least_counted, figure->counted) : figure->counted;
        legend->most_counted = fmax(legend->most_counted, figure->counted);
        legend->scaled = true;
    }
}

static struct error *add_item(char **text, const char *separator, const char *item)
{
    return text_set(text, "%s%s%s", *text, **text ? separator : "", item);
}

/* Neither 0 nor 100, which would deny that it was scaled. */
static int percent_counted(double share)
{
    return (int)fmin(fmax(round(100 * share), 1), 99);
}

struct error *legend_format(const struct legend *legend, bool sampled, char **text)
{
    int least = percent_counted(legend->least_counted),
        most = percent_counted(legend->most_counted);
    TRY(text_set(text, "%s", ""));
    if (legend->scaled && least < most)
        TRY(text_set(text, "~ scaled up from %d-%d%% of the time", least, most));
    else if (legend->scaled)
        TRY(text_set(text, "~ scaled up from %d%% of the time", least));
    if (legend->rough)
        TRY(add_item(text, "; ", "? rough, from few samples"));
    if (legend->partial)
        TRY(add_item(text, "; ", "* lacks some ranks or threads"));
    if (legend->unknown)
        TRY(add_item(text, "; ",
                     sampled ? "- not measured, or too few samples" : "- not measured"));
    return NULL;
}

/* Metrics, then the events that were measured, then the others: the first `wanted` of them. */
static struct error *describe_counters(const struct table *table, size_t wanted, char **text)
{
    const struct column *total = column_find(table->columns, "total"), *label = table->columns;
    while (!label->heading)
        label++;
    struct legend legend = {0};
    AUTO_FREE char *item = NULL;
    size_t found = 0;
    TRY(text_set(text, "%s", ""));
    for (int turn = 0; turn < 3; turn++) {
        for (size_t row = 0; row < table->rows.count; row++) {
            const struct figure *figure = table_figure(table, row, total);
            bool known = !isnan(figure->value), event = figure->style == FIGURE_COUNT;
            if (turn != (event ? 2 - known : known ? 0 : -1) || found++ >= wanted)
                continue;
            char amount[AMOUNT_SIZE] = "not measured";
            if (known) {
                figure_format(figure, amount);
                legend_add(&legend, figure);
            }
            TRY(text_set(&item, "%s %s", table_text(table, row, label), amount));
            TRY(add_item(text, ", ", item));
        }
    }
    TRY(legend_format(&legend, false, &item));
    if (*item)
        TRY(text_set(text, "%s (%s)", *text, item));
    if (found > wanted)
        TRY(add_item(text, "; ", "see --counters"));
    return text_set(text, "%s.", *text);
}

struct error *legend_print_counters(const struct screen *screen, const struct table *counters,
                                    size_t *lines)
{
    const struct screen nowhere = {.width = screen->width};
    AUTO_FREE char *text = NULL;
    if (!counters->rows.count)
        return NULL;
    for (size_t wanted = counters->rows.count;; wanted--) {
        size_t needed = 0;
        TRY(describe_counters(counters, wanted, &text));
        TRY(screen_paragraph(&nowhere, STYLE_PLAIN, "Counters: ", text, &needed));
        if (needed <= SUMMARY_LINES || !wanted)
            return screen_paragraph(screen, STYLE_PLAIN, "Counters: ", text, lines);
    }
}
