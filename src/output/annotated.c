/* Source and instructions for people: numbers in a margin, brackets around loops, and notes. */
#include <limits.h>

#include "analysis/annotate/looks.h"
#include "base/scope.h"
#include "output/printable.h"
#include "output/text.h"

#define TAB_WIDTH 8
#define LEAST_TEXT 20
#define MOST_WRAPS 3
#define WRAP_INDENT 2
#define NOTABLE_REST 0.01 /* of the function, in inlined lines that are left out */

struct page {
    struct layout layout;
    const struct screen *screen;
    const struct table *table;
    const struct column *text, *time, *callees;
    double seconds, hottest;      /* of all rows; the most in one */
    size_t margin, lanes, indent; /* the last is what all source lines have */
    size_t room;                  /* for a text; 0 for no limit */
};

static void page_deinit(struct page *page)
{
    layout_deinit(&page->layout);
}

static struct error *expand_tabs(const char *raw, char **text)
{
    AUTO(buffer) struct buffer out = {0};
    for (const char *at = raw ? raw : ""; *at; at++) {
        if (*at == '\t')
            buffer_add(&out, "        ", TAB_WIDTH - out.size % TAB_WIDTH);
        else
            buffer_add(&out, at, 1);
    }
    buffer_add_string(&out, "");
    return out.failed ? error_no_memory() : printable_line((const char *)out.bytes, text);
}

static double seconds_at(const struct page *page, size_t row)
{
    return table_number(page->table, row, page->time) +
           table_number(page->table, row, page->callees);
}

static struct error *measure(struct page *page)
{
    const struct table *table = page->table;
    AUTO_FREE char *text = NULL;
    TRY(layout_choose(&page->layout, UINT_MAX));
    vector_for_each (slot, &page->layout.slots)
        page->margin += column_is_text(slot->column) ? 0 : slot->width + 1;
    page->indent = SIZE_MAX;
    for (size_t row = 0; row < table->rows.count; row++) {
        const struct looks *looks = looks_of(table, row);
        page->seconds += seconds_at(page, row);
        page->hottest = fmax(page->hottest, seconds_at(page, row));
        for (size_t lane = 0; lane < MOST_LANES; lane++)
            page->lanes = looks->lanes[lane] ? MAX(page->lanes, lane + 1) : page->lanes;
        TRY(expand_tabs(table_text(table, row, page->text), &text));
        if (*text && !looks->lead && !looks->cold)
            page->indent = MIN(page->indent, strspn(text, " "));
    }
    size_t used = page->margin + page->lanes + 1;
    page->room =
        page->screen->width ? MAX(subtract_or_zero(page->screen->width, used), LEAST_TEXT) : 0;
    return NULL;
}

static void put(const struct page *page, const char *style, const char *text)
{
    bool styled = page->screen->colour && *style && *text;
    fprintf(page->screen->stream, "%s%s%s", styled ? style : "", text, styled ? STYLE_END : "");
}

enum side {
    SIDE_ABOVE = -1,
    SIDE_ON,
    SIDE_UNDER,
};

static enum lane lane_at(const struct looks *looks, size_t index, enum side side)
{
    enum lane lane = looks->lanes[index];
    if (side == SIDE_ON || lane == LANE_RUNS)
        return lane;
    return lane == (side == SIDE_UNDER ? LANE_OPENS : LANE_CLOSES) ? LANE_RUNS : LANE_EMPTY;
}

/* Ends a line whose margin is out. */
static struct error *put_rest(const struct page *page, const struct looks *looks, enum side side,
                              const char *style, const char *text)
{
    static const char *const marks[][LANE_ALONE + 1] = {{" ", "/", "|", "\\", "["},
                                                        {" ", "┌", "│", "└", "["}};
    AUTO_FREE char *lanes = NULL;
    TRY(text_set(&lanes, "%s", ""));
    for (size_t i = 0; i < page->lanes; i++)
        TRY(text_set(&lanes, "%s%s", lanes, marks[page->screen->unicode][lane_at(looks, i, side)]));
    put(page, STYLE_BAR, lanes);
    fputs(*text ? " " : "", page->screen->stream);
    put(page, style, text);
    fputc('\n', page->screen->stream);
    return NULL;
}

/* Prints a text in up to `most` lines, the first of which has its margin if it is SIDE_ON. */
static struct error *put_wrapped(const struct page *page, const struct looks *looks, enum side side,
                                 const char *style, const char *text, size_t most)
{
    AUTO_FREE char *part = NULL;
    size_t indent = MIN(strspn(text, " ") + WRAP_INDENT, page->room / 2);
    for (size_t line = 0; !line || (*text && line < most); line++) {
        size_t lead = line ? indent : 0;
        size_t size = page->room ? printable_prefix(text, page->room - lead) : strlen(text);
        const char *space = text[size] ? memrchr(text, ' ', size + 1) : NULL;
        if (line + 1 == most)
            size = strlen(text);
        else if (space && (size_t)(space - text) > size / 2)
            size = (size_t)(space - text);
        size_t kept = size;
        while (kept && text[kept - 1] == ' ')
            kept--;
        TRY(text_set(&part, "%*s%.*s", (int)lead, "", (int)kept, text));
        if (page->room)
            printable_cut(part, page->room, page->room);
        if (line || side != SIDE_ON)
            fprintf(page->screen->stream, "%*s", (int)page->margin, "");
        TRY(put_rest(page, looks, line && side == SIDE_ON ? SIDE_UNDER : side, style, part));
        text += size + strspn(text + size, " ");
    }
    return NULL;
}

static struct error *put_notes(const struct page *page, const struct looks *looks, enum side side,
                               size_t indent)
{
    const char *notes = side == SIDE_ABOVE ? looks->above : looks->under;
    AUTO_FREE char *all = NULL;
    AUTO_FREE char *text = NULL;
    TRY(text_set(&all, "%s", notes ? notes : ""));
    for (char *rest = notes ? all : NULL, *note; (note = strsep(&rest, "\n"));) {
        TRY(text_set(&text, "%*s%s%s", (int)MIN(indent, page->room ? page->room / 5 : indent), "",
                     side == SIDE_UNDER ? "^ " : "", note));
        TRY(printable_line(text, &text));
        TRY(put_wrapped(page, looks, side, side == SIDE_UNDER ? STYLE_WARNING : STYLE_FAINT, text,
                        SIZE_MAX));
    }
    return NULL;
}

/* What is 0 stays blank, so that the eye finds the rest. */
static struct error *put_margin(const struct page *page, size_t row)
{
    const struct looks *looks = looks_of(page->table, row);
    AUTO_FREE char *text = NULL;
    vector_for_each (slot, &page->layout.slots) {
        const struct column *column = slot->column;
        if (column_is_text(column))
            continue;
        bool blank = !(table_number(page->table, row, column) > 0) ||
                     (column->type == COLUMN_ID && (looks->foreign || looks->instruction));
        TRY(blank ? text_set(&text, "%s", "")
                  : layout_cell(&page->layout, row, column, slot->width, &text));
        TRY(text_set(&text, "%*s%s ", (int)subtract_or_zero(slot->width, printable_width(text)), "",
                     text));
        put(page, column->type == COLUMN_ID ? STYLE_FAINT : STYLE_PLAIN, text);
    }
    return NULL;
}

static struct error *put_row(const struct page *page, size_t row, size_t *indent)
{
    const struct looks *looks = looks_of(page->table, row);
    double seconds = seconds_at(page, row);
    AUTO_FREE char *text = NULL;
    TRY(expand_tabs(table_text(page->table, row, page->text), &text));
    size_t spaces = strspn(text, " ");
    /* Inlined code stands under the line that calls it. */
    if (!looks->lead)
        *indent = *text ? subtract_or_zero(spaces, page->indent) : 0;
    TRY(text_set(&text, "%*s%s%s", (int)*indent, "", looks->lead ? looks->lead : "",
                 text + spaces));
    TRY(printable_line(text, &text));
    TRY(put_notes(page, looks, SIDE_ABOVE, *indent));
    TRY(put_margin(page, row));
    const char *style = looks->aside                                  ? STYLE_FAINT
                        : seconds > 0 && seconds >= page->hottest / 2 ? STYLE_BOLD
                                                                      : STYLE_PLAIN;
    TRY(put_wrapped(page, looks, SIDE_ON, style, text, seconds > 0 ? MOST_WRAPS : 1));
    return put_notes(page, looks, SIDE_UNDER, *indent);
}

/* Sums up the cold rows from `*row` on, and goes past them. */
static struct error *put_cold(const struct page *page, size_t *row)
{
    const struct table *table = page->table;
    const struct looks *first = looks_of(table, *row);
    size_t lines = 0, instructions = 0;
    double seconds = 0;
    bool inlined = true;
    for (; *row < table->rows.count && looks_of(table, *row)->cold; ++*row) {
        ++*(looks_of(table, *row)->instruction ? &instructions : &lines);
        inlined &= looks_of(table, *row)->foreign && !looks_of(table, *row)->aside;
        seconds += seconds_at(page, *row);
    }
    if (inlined && seconds < NOTABLE_REST * page->seconds)
        return NULL;
    AUTO_FREE char *text = NULL;
    size_t count = instructions ? instructions : lines;
    TRY(text_set(&text, "... %zu %s%s", count,
                 instructions ? "instruction"
                 : inlined    ? "inlined line"
                              : "line",
                 count == 1 ? "" : "s"));
    if (seconds / (double)table->ranks >= pow(10, -page->layout.decimals) / 2)
        TRY(text_set(&text, "%s, %.*f s", text, page->layout.decimals,
                     seconds / (double)table->ranks));
    return put_wrapped(page, first, SIDE_ABOVE, STYLE_FAINT, text, 1);
}

static struct error *put_headings(const struct page *page)
{
    AUTO_FREE char *line = NULL;
    for (size_t height = MOST_WRAPS + 2; height; height--) {
        TRY(text_set(&line, "%s", ""));
        vector_for_each (slot, &page->layout.slots) {
            AUTO(text_list) struct text_vector parts = {0};
            TRY(layout_heading(&page->layout, slot->column, &parts));
            const char *part = height <= parts.count ? parts.items[parts.count - height] : "";
            size_t padding = column_is_text(slot->column) ? page->lanes + 1
                                                          : slot->width - printable_width(part);
            TRY(text_set(&line, "%s%*s%s%s", line, (int)padding, "", part,
                         column_is_text(slot->column) ? "" : " "));
        }
        if (line[strspn(line, " ")])
            TRY(screen_line(page->screen, STYLE_BOLD, "%s", line));
    }
    return NULL;
}

struct error *text_print_annotated(const struct screen *screen, const struct table *table)
{
    AUTO(page)
    struct page page = {
        .layout = {.screen = screen, .table = table, .decimals = layout_decimals(table)},
        .screen = screen,
        .table = table,
        .text = column_find(table->columns, "text"),
        .time = column_find(table->columns, "time_s"),
        .callees = column_find(table->columns, "callee_s")};
    TRY(measure(&page));
    TRY(put_headings(&page));
    for (size_t row = 0, indent = 0; row < table->rows.count;) {
        const struct looks *looks = looks_of(table, row);
        if (looks->cold) {
            TRY(put_cold(&page, &row));
            continue;
        }
        if (row && !looks_of(table, row - 1)->cold &&
            (looks->after_gap || table->rows.items[row].id != table->rows.items[row - 1].id + 1))
            TRY(put_wrapped(&page, looks, SIDE_ABOVE, STYLE_FAINT, "...", 1));
        TRY(put_row(&page, row++, &indent));
    }
    return text_print_legend(&page.layout);
}
