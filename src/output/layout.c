#include "output/layout.h"

#include <limits.h>
#include <math.h>

#include "base/scope.h"
#include "output/legend.h"
#include "output/printable.h"

/* A spare column is shown only while the texts keep this much room. */
#define ROOM_FOR_TEXT 30
#define ROOM_FOR_TREE 48
#define ROOM_FOR_CALLERS 38
#define ROOM_FOR_PATH 22
#define ROOM_BESIDE_FIGURES 24
#define ROOM_FOR_SOURCE 16 /* beside figures; its location names the row */
#define ROOMY_EIGHTHS 3    /* of the screen */
#define LEAST_ROOM 8
#define FIGURE_WIDTH 8
#define HEADING_WIDTH 13
#define LONGEST_HEADING 60
#define LOWEST_PRIORITY 1000 /* no column's is a larger number */
#define NUMBER_WIDTH 5
/* In a file or a pipe nothing is dropped, but one huge name should not pad every line. */
#define UNLIMITED_TEXT 120

void layout_deinit(struct layout *layout)
{
    slots_deinit(&layout->slots);
    slots_deinit(&layout->left_out);
}

static double shown_number(const struct table *table, size_t row, const struct column *column)
{
    double number = table_number(table, row, column);
    return column->type == COLUMN_SECONDS_PER_RANK ? number / (double)table->ranks : number;
}

int layout_decimals(const struct table *table)
{
    double largest = 0;
    for (const struct column *column = table->columns; column_exists(column); column++)
        if (column->heading &&
            (column->type == COLUMN_SECONDS || column->type == COLUMN_SECONDS_PER_RANK))
            for (size_t row = 0; row < table->rows.count; row++)
                largest = fmax(largest, shown_number(table, row, column));
    return seconds_decimals(largest);
}

static struct error *bar_format(double share, bool unicode, char **text)
{
    static const char *const blocks[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    TRY(text_set(text, "%s", ""));
    if (isnan(share))
        return NULL;
    for (long eighths = lround(fmin(share, 1) * BAR_WIDTH * 8); eighths > 0; eighths -= 8)
        TRY(text_set(text, "%s%s", *text,
                     unicode        ? blocks[MIN(eighths, 8)]
                     : eighths >= 4 ? "#"
                                    : ""));
    return NULL;
}

static struct error *number_format(const struct layout *layout, enum column_type type,
                                   double number, char **text)
{
    char amount[AMOUNT_SIZE];
    if (type == COLUMN_BAR)
        return bar_format(number, layout->screen->unicode, text);
    if (isnan(number))
        return text_set(text, "-");
    switch (type) {
    case COLUMN_SECONDS:
    case COLUMN_SECONDS_PER_RANK:
        return text_set(text, "%.*f", layout->decimals, number);
    case COLUMN_SHARE:
        return text_set(text, "%.*f%%", number < 0.9995 ? 1 : 0, 100 * number);
    case COLUMN_DURATION:
        duration_format(number, amount);
        return text_set(text, "%s", amount);
    case COLUMN_BYTES:
    case COLUMN_EXACT_BYTES:
        bytes_format(number, amount);
        return text_set(text, "%s", amount);
    default:
        return text_set(text, "%.0f", number);
    }
}

static struct error *function_format(size_t depth, size_t width, char **text)
{
    /* Past half the column, a number stands for the indentation. */
    char indent[AMOUNT_SIZE] = "";
    size_t spaces = MIN(depth, width / 2);
    if (spaces < depth) {
        snprintf(indent, sizeof indent, "%zu> ", depth);
        spaces = subtract_or_zero(spaces + 1, strlen(indent));
    }
    printable_shorten_function(*text, subtract_or_zero(width, spaces + strlen(indent)));
    return text_set(text, "%*s%s%s", (int)spaces, "", indent, *text);
}

struct error *layout_cell(const struct layout *layout, size_t row, const struct column *column,
                          size_t width, char **text)
{
    const struct table *table = layout->table;
    if (column->type == COLUMN_FIGURE) {
        char amount[AMOUNT_SIZE];
        const struct figure *figure = table_figure(table, row, column);
        figure_format(figure, amount);
        bool spelled = column->spell_unknown && isnan(figure->counted);
        return text_set(text, "%s", spelled ? "not measured" : amount);
    }
    if (!column_is_text(column)) {
        TRY(number_format(layout, column->type, shown_number(table, row, column), text));
        return cell_is_rough(table, row, column) ? text_set(text, "%s?", *text) : NULL;
    }
    const char *cell = table_text(table, row, column);
    TRY(printable_line(cell ? cell : "", text));
    if (column->place)
        printable_shorten_place(*text, width);
    if (column->type == COLUMN_FUNCTION)
        return function_format(table->rows.items[row].depth, width, text);
    printable_cut(*text, width, column->type == COLUMN_PATH ? 0 : width);
    return NULL;
}

struct error *layout_heading(const struct layout *layout, const struct column *column,
                             struct text_vector *lines)
{
    AUTO_FREE char *heading = NULL;
    TRY(printable_line(column->heading, &heading));
    printable_cut(heading, layout->screen->width ? LONGEST_HEADING : UNLIMITED_TEXT,
                  LONGEST_HEADING / 2);
    const char *rest = heading;
    bool folded = layout->screen->width && column->type == COLUMN_FIGURE;
    /* A metric's heading, such as "Branch miss", is a few words over a narrow number. */
    const char *space = strrchr(rest, ' ');
    if (folded && space && printable_width(rest) > FIGURE_WIDTH &&
        printable_width(rest) <= HEADING_WIDTH) {
        TRY(text_list_add(lines, "%.*s", (int)(space - rest), rest));
        rest = space + 1;
    }
    while (folded && printable_width(rest) > HEADING_WIDTH) {
        size_t most = printable_prefix(rest, HEADING_WIDTH), size = most;
        while (size && !strchr("_:.-/,= ", rest[size - 1]))
            size--;
        size = size ? size : most;
        TRY(text_list_add(lines, "%.*s", (int)size, rest));
        rest += size;
    }
    return text_list_add(lines, "%s", rest);
}

static bool tells_something(const struct layout *layout, const struct column *column)
{
    const struct table *table = layout->table;
    if (!column->heading || column->type == COLUMN_UNDER ||
        (column->across_ranks && table->ranks < 2) ||
        (column->type == COLUMN_BAR && !layout->screen->terminal && !column->in_pipes))
        return false;
    if (column->show_unknown)
        return true;
    for (size_t row = 0; row < table->rows.count; row++) {
        if (column_is_text(column)) {
            if (table_text(table, row, column))
                return true;
        } else {
            double number = table_number(table, row, column);
            if (column->hide_zeroes ? number > 0 : !isnan(number))
                return true;
        }
    }
    return false;
}

static struct error *measure(struct layout *layout, const struct column *column)
{
    const struct column *chosen = layout->table->chosen;
    struct slot slot = {column, 0,
                        column->spare ? LOWEST_PRIORITY + column->spare : column->priority};
    if (chosen == column ||
        (chosen && column->type == COLUMN_FIGURE && chosen->offset == column->offset))
        slot.spare = 0;
    layout->figures |= column->priority > 0;
    AUTO(text_list) struct text_vector heading = {0};
    TRY(layout_heading(layout, column, &heading));
    vector_for_each (line, &heading)
        slot.width = MAX(slot.width, printable_width(*line));
    if (column->type >= COLUMN_SECONDS)
        slot.width = MAX(slot.width, column->type == COLUMN_BAR ? BAR_WIDTH : NUMBER_WIDTH);
    size_t limit = layout->screen->width ? layout->screen->width : UNLIMITED_TEXT;
    AUTO_FREE char *text = NULL;
    for (size_t row = 0; row < layout->table->rows.count; row++) {
        TRY(layout_cell(layout, row, column, limit, &text));
        size_t width = printable_width(text), depth = layout->table->rows.items[row].depth;
        const char *under = column->place ? table_lines_under(layout->table, row) : NULL;
        layout->lines_under |= under != NULL;
        for (const char *at = under; at && *at; at += strspn(at, "\n")) {
            width = MAX(width, strlen(UNDER_MARK) + strcspn(at, "\n"));
            at += strcspn(at, "\n");
        }
        slot.width =
            MAX(slot.width,
                column->type == COLUMN_FUNCTION ? MAX(width, 2 * MIN(depth, limit / 2)) : width);
    }
    return slots_push(&layout->slots, slot);
}

/* The width of all columns; if `modest`, with no more room for texts than they must keep. */
static size_t total_width(const struct layout *layout, unsigned most_spare, bool modest)
{
    size_t total = 0;
    vector_for_each (slot, &layout->slots) {
        size_t room = slot->column->type == COLUMN_PATH ? ROOM_FOR_PATH
                      : layout->table->tree             ? ROOM_FOR_TREE
                                                        : ROOM_FOR_TEXT;
        if (slot->column->roomy)
            room = MAX(room, ROOMY_EIGHTHS * layout->screen->width / 8);
        if (layout->figures)
            room = MIN(room,
                       slot->column->type == COLUMN_TEXT ? ROOM_FOR_SOURCE : ROOM_BESIDE_FIGURES);
        if (slot->column->place && layout->lines_under)
            room = ROOM_FOR_CALLERS;
        if (slot->column->keep_whole)
            room = MAX(room, layout->screen->width / 2);
        if (slot->spare <= most_spare)
            total += (total ? layout->gap : 0) + (modest ? MIN(slot->width, room) : slot->width);
    }
    return total;
}

/* Spare columns go while the rest is too wide, but one text must stay to name the rows. */
static struct error *drop_spare_columns(struct layout *layout, unsigned most_spare)
{
    size_t width = layout->screen->width;
    struct slot *naming = NULL;
    vector_for_each (slot, &layout->slots)
        if (column_is_text(slot->column) &&
            (!naming || slot->column->spare < naming->column->spare))
            naming = slot;
    if (naming && naming->column->type == COLUMN_FUNCTION)
        naming->spare = 0;
    while (width && most_spare && total_width(layout, most_spare, true) > width)
        most_spare--;
    size_t kept = 0;
    vector_for_each (slot, &layout->slots) {
        if (slot->spare <= most_spare)
            layout->slots.items[kept++] = *slot;
        else if (slot->column->priority)
            TRY(slots_push(&layout->left_out, *slot));
    }
    layout->slots.count = kept;
    return NULL;
}

/* Of the texts that can still lose a letter; or NULL. */
static struct slot *widest_text(struct layout *layout, bool keep_whole)
{
    struct slot *widest = NULL;
    vector_for_each (slot, &layout->slots)
        if (column_is_text(slot->column) && slot->column->keep_whole == keep_whole &&
            slot->width > (widest ? widest->width : LEAST_ROOM))
            widest = slot;
    return widest;
}

static void narrow_texts(struct layout *layout)
{
    while (total_width(layout, UINT_MAX, false) > layout->screen->width) {
        struct slot *widest = widest_text(layout, false);
        if (layout->gap > 1 && (!widest || widest->width <= ROOM_FOR_PATH)) {
            layout->gap = 1;
            continue;
        }
        if (!widest)
            widest = widest_text(layout, true);
        if (widest)
            widest->width--;
        else
            return;
    }
}

struct error *layout_choose(struct layout *layout, unsigned most_spare)
{
    unsigned sparest = 0;
    layout->gap = 2;
    for (const struct column *column = layout->table->columns; column_exists(column); column++) {
        sparest = MAX(sparest, column->spare);
        if (tells_something(layout, column))
            TRY(measure(layout, column));
    }
    TRY(drop_spare_columns(layout, LOWEST_PRIORITY + MIN(most_spare, sparest)));
    if (layout->screen->width)
        narrow_texts(layout);
    return NULL;
}
