/* Rows and columns for people, aligned by libsmartcols. */
#include <libsmartcols.h>

#include "base/scope.h"
#include "output/legend.h"
#include "output/printable.h"
#include "output/text.h"

#define HOT_SHARE 0.2
#define LEAST_UNDER_WIDTH 8

static void grid_deinit(struct libscols_table **grid)
{
    scols_unref_table(*grid);
}

/* Which whole name a shortened one first stood for, and how many others it has stood for since. */
struct alias {
    const char *name;
    unsigned others;
};

DEFINE_MAP(aliases, const char *, struct alias);
DEFINE_MAP(alias_numbers, const char *, unsigned);

struct shortenings {
    struct text_pool texts;
    struct aliases aliases;
    struct alias_numbers numbers;
};

static void shortenings_deinit(struct shortenings *seen)
{
    text_pool_deinit(&seen->texts);
    aliases_deinit(&seen->aliases);
    alias_numbers_deinit(&seen->numbers);
}

/* Two functions must not look like one because both lost their template arguments. */
static struct error *tell_apart(struct shortenings *seen, const struct layout *layout, size_t row,
                                const struct slot *slot, char **text)
{
    const char *name = table_text(layout->table, row, slot->column), *shown;
    struct aliases_entry *alias;
    struct alias_numbers_entry *number;
    TRY(text_pool_intern(&seen->texts, *text + strspn(*text, " "), &shown));
    TRY(aliases_insert(&seen->aliases, shown, &alias));
    if (!alias->value.name)
        alias->value.name = name;
    if (alias->value.name == name)
        return NULL;
    TRY(alias_numbers_insert(&seen->numbers, name, &number));
    if (!number->value)
        number->value = ++alias->value.others + 1;
    char mark[AMOUNT_SIZE];
    snprintf(mark, sizeof mark, " ~%u", number->value);
    TRY(layout_cell(layout, row, slot->column, subtract_or_zero(slot->width, strlen(mark)), text));
    return text_set(text, "%s%s", *text, mark);
}

static const char *cell_style(const struct table *table, size_t row, const struct column *column)
{
    if (column->type == COLUMN_BAR)
        return STYLE_BAR;
    if (column->type == COLUMN_SHARE && column->key && !strcmp(column->key, "share") &&
        !table->tree && table_number(table, row, column) >= HOT_SHARE)
        return STYLE_BOLD;
    return column->spare > 3 && column->type != COLUMN_FUNCTION ? STYLE_FAINT : NULL;
}

static struct error *add_row(struct libscols_table *grid, const struct layout *layout, size_t row,
                             struct shortenings *seen)
{
    struct libscols_line *line = scols_table_new_line(grid, NULL);
    if (!line)
        return error_no_memory();
    AUTO_FREE char *text = NULL;
    for (size_t i = 0; i < layout->slots.count; i++) {
        const struct slot *slot = &layout->slots.items[i];
        TRY(layout_cell(layout, row, slot->column, slot->width, &text));
        if (slot->column->type == COLUMN_FUNCTION)
            TRY(tell_apart(seen, layout, row, slot, &text));
        if (scols_line_set_data(line, i, text) ||
            scols_cell_set_color(scols_line_get_cell(line, i),
                                 cell_style(layout->table, row, slot->column)))
            return error_no_memory();
    }
    return NULL;
}

/* The lines of a COLUMN_UNDER go in the last column, and may use the rest of the screen's width. */
static struct error *add_lines_under(struct libscols_table *grid, const struct layout *layout,
                                     const char *cell)
{
    size_t last = layout->slots.count - 1, width = layout->screen->width;
    for (size_t i = 0; i < last; i++)
        width = subtract_or_zero(width, layout->slots.items[i].width + layout->gap);
    AUTO_FREE char *lines = NULL;
    AUTO_FREE char *text = NULL;
    TRY(text_set(&lines, "%s", cell));
    for (char *rest = lines, *name; (name = strsep(&rest, "\n"));) {
        TRY(printable_line(name, &text));
        if (layout->screen->width)
            printable_shorten_place(text, MAX(width, LEAST_UNDER_WIDTH) - strlen(UNDER_MARK));
        TRY(text_set(&text, UNDER_MARK "%s", text));
        struct libscols_line *line = scols_table_new_line(grid, NULL);
        if (!line || scols_line_set_data(line, last, text))
            return error_no_memory();
    }
    return NULL;
}

/* Headings are rows, since they can take several lines, and end on the same one. They are padded to
 * hold the widths, so that the tables of one screen line up. */
static struct error *add_columns(struct libscols_table *grid, const struct layout *layout)
{
    size_t height = 0;
    vector_for_each (slot, &layout->slots) {
        AUTO(text_list) struct text_vector heading = {0};
        bool right = !column_is_text(slot->column) && slot->column->type != COLUMN_BAR;
        TRY(layout_heading(layout, slot->column, &heading));
        height = MAX(height, heading.count);
        if (!scols_table_new_column(grid, "", 0, right ? SCOLS_FL_RIGHT : 0))
            return error_no_memory();
    }
    AUTO_FREE char *text = NULL;
    for (; height; height--) {
        struct libscols_line *line = scols_table_new_line(grid, NULL);
        for (size_t i = 0; i < layout->slots.count; i++) {
            const struct slot *slot = &layout->slots.items[i];
            AUTO(text_list) struct text_vector heading = {0};
            TRY(layout_heading(layout, slot->column, &heading));
            const char *part = height <= heading.count ? heading.items[heading.count - height] : "";
            size_t padding = column_is_text(slot->column) ? 0 : slot->width - printable_width(part);
            TRY(text_set(&text, "%*s%s", (int)padding, "", part));
            if (!line || scols_line_set_data(line, i, text) ||
                (*part && scols_cell_set_color(scols_line_get_cell(line, i), STYLE_BOLD)))
                return error_no_memory();
        }
    }
    return NULL;
}

struct error *text_print_legend(const struct layout *layout)
{
    const struct table *table = layout->table;
    struct legend legend = {0};
    bool any = false, counts = false, spelled = false;
    vector_for_each (slot, &layout->slots) {
        for (size_t row = 0; row < table->rows.count; row++)
            legend.rough |= cell_is_rough(table, row, slot->column);
        if (slot->column->type != COLUMN_FIGURE)
            continue;
        any = true;
        counts |= table_figure(table, 0, slot->column)->style == FIGURE_COUNT;
        spelled |= slot->column->spell_unknown;
        for (size_t row = 0; row < table->rows.count; row++)
            legend_add(&legend, table_figure(table, row, slot->column));
    }
    legend.unknown &= !spelled;
    AUTO_FREE char *text = NULL;
    size_t lines = 0;
    /* Only the tables of functions and lines have figures beside shares and seconds per rank. */
    bool sampled = column_find(table->columns, "share");
    TRY(legend_format(&legend, sampled, &text));
    if (counts && sampled && table->ranks > 1)
        TRY(text_set(&text, "%s%scounts are sums over %zu ranks", text, *text ? "; " : "",
                     table->ranks));
    if (any && table->rate_basis)
        TRY(text_set(&text, "%s%sfigures per second use %s", text, *text ? "; " : "",
                     table->rate_basis));
    TRY(screen_paragraph(layout->screen, STYLE_FAINT, "", text, &lines));
    if (!layout->left_out.count)
        return NULL;

    /* As many names as fit a line. */
    size_t named = 0, count = layout->left_out.count;
    TRY(text_set(&text, "No room for %s", layout->left_out.items[named++].column->heading));
    for (; named < count; named++) {
        const char *name = layout->left_out.items[named].column->heading;
        if (strlen(text) + strlen(name) + strlen(",  and 00 more.") > layout->screen->width)
            break;
        TRY(text_set(&text, "%s, %s", text, name));
    }
    if (named < count)
        TRY(text_set(&text, "%s and %zu more", text, count - named));
    return screen_paragraph(layout->screen, STYLE_FAINT, text,
                            ". --sort NAME shows any one, and --format csv all", &lines);
}

/* libsmartcols pads a row even where its last cells are empty. */
static struct error *print_trimmed(struct libscols_table *grid, FILE *stream)
{
    AUTO_FREE char *all = NULL;
    if (scols_print_table_to_string(grid, &all))
        return error_new("cannot lay out the table");
    for (char *rest = all, *line; (line = strsep(&rest, "\n"));) {
        size_t size = strlen(line);
        while (size && line[size - 1] == ' ')
            size--;
        fprintf(stream, "%.*s\n", (int)size, line);
    }
    return NULL;
}

struct error *text_print_grid(const struct screen *screen, const struct table *table, int decimals,
                              unsigned most_spare)
{
    AUTO(layout) struct layout layout = {.screen = screen, .table = table, .decimals = decimals};
    AUTO(shortenings) struct shortenings seen = {0};
    AUTO(grid) struct libscols_table *grid = scols_new_table();
    if (!table->rows.count)
        return NULL;
    TRY(layout_choose(&layout, most_spare));
    if (!layout.slots.count)
        return NULL;
    if (!grid || scols_table_set_column_separator(grid, layout.gap > 1 ? "  " : " "))
        return error_no_memory();
    scols_table_enable_noheadings(grid, true);
    scols_table_enable_colors(grid, screen->colour);
    /* The cells are printable and fit already. */
    scols_table_enable_noencoding(grid, true);
    scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
    TRY(add_columns(grid, &layout));
    for (size_t row = 0; row < table->rows.count; row++) {
        TRY(add_row(grid, &layout, row, &seen));
        const char *under = table_lines_under(table, row);
        if (under)
            TRY(add_lines_under(grid, &layout, under));
    }
    TRY(print_trimmed(grid, screen->stream));
    return text_print_legend(&layout);
}
