#include "output/text.h"

#include <limits.h>
#include <math.h>

#include "base/scope.h"
#include "output/printable.h"

#define LEAST_ROWS 10
#define FEWEST_TALL_ROWS 3
#define LINES_OFF_SCREEN 40
#define LINES_AROUND_ROWS 8
#define LINES_AROUND_FIGURES 4
#define LINES_AROUND_SECTION 3
#define LINES_OF_NOTE 2
#define NOTABLE_SENTENCE 0.001
#define NOTABLE_BRANCH 0.02 /* of the largest */
#define SHORT_RUN SECOND    /* its overhead is mostly the start's, and a share would mislead */

static bool has_sentences(const struct table *table)
{
    for (const struct column *column = table->columns; column_exists(column); column++)
        if (column->heading && column->type != COLUMN_UNDER)
            return false;
    return true;
}

struct error *text_print_sentences(const struct screen *screen, const char *style,
                                   const struct table *table, size_t row, size_t *lines)
{
    const char *cell = table_lines_under(table, row);
    AUTO_FREE char *all = NULL;
    AUTO_FREE char *text = NULL;
    TRY(text_set(&all, "%s", cell ? cell : ""));
    for (char *rest = all, *line; (line = strsep(&rest, "\n"));) {
        const char *indent = line == all ? "" : "  ";
        TRY(printable_line(line, &text));
        if (screen->width)
            printable_shorten_sentence(text, screen->width - strlen(indent));
        TRY(screen_paragraph(screen, line == all ? style : STYLE_PLAIN, indent, text, lines));
    }
    return NULL;
}

static struct error *keep_within(const struct screen *screen, struct table *table, size_t lines)
{
    const struct screen nowhere = {.width = screen->width};
    const struct column *share = column_find(table->columns, "share");
    size_t rows = 0;
    for (size_t used = 0; rows < table->rows.count; rows++) {
        if (has_sentences(table)) {
            if (rows && share && table_number(table, rows, share) < NOTABLE_SENTENCE)
                break;
            TRY(text_print_sentences(&nowhere, STYLE_PLAIN, table, rows, &used));
        } else if (rows >= LEAST_ROWS && share && !table->chosen &&
                   table_number(table, rows, share) < table->notable_share) {
            break;
        } else {
            used++;
            for (const char *at = table_lines_under(table, rows); at; at = strchr(at + 1, '\n'))
                used++;
        }
        if (used > lines && rows >= FEWEST_TALL_ROWS)
            break;
    }
    return table_keep(table, rows);
}

struct error *text_keep_notable(const struct screen *screen, struct table *table)
{
    size_t around = LINES_AROUND_ROWS + (table->own_columns.count ? LINES_AROUND_FIGURES : 0);
    around += table->note ? LINES_OF_NOTE : 0;
    for (size_t i = 0; i < table->section_count; i++)
        if (table->sections[i].rows.count)
            around += table->sections[i].rows.count + LINES_AROUND_SECTION;
    size_t lines = screen->height ? MAX(subtract_or_zero(screen->height, around), LEAST_ROWS)
                                  : LINES_OFF_SCREEN;
    if (!table->tree)
        return keep_within(screen, table, lines);
    const struct column *share = column_find(table->columns, "share");
    double largest = 0;
    size_t notable = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        largest = fmax(largest, table_number(table, row, share));
    for (size_t row = 0; row < table->rows.count; row++)
        notable += table_number(table, row, share) >= NOTABLE_BRANCH * largest;
    return table_keep(table, MAX(notable, LEAST_ROWS));
}

struct error *text_print_table(const struct screen *screen, const struct table *table)
{
    size_t lines = 0;
    if (!table->rows.count && table->if_empty)
        return screen_paragraph(screen, STYLE_PLAIN, "", table->if_empty, &lines);
    if (table->headline) {
        TRY(screen_paragraph(screen, STYLE_BOLD, "", table->headline, &lines));
        fputc('\n', screen->stream);
    }
    for (size_t i = 0; table->totals && i < table->section_count; i++) {
        const struct table *section = &table->sections[i];
        if (!section->rows.count)
            continue;
        if (section->caption)
            TRY(screen_line(screen, STYLE_FAINT, "%s", section->caption));
        TRY(text_print_grid(screen, section, 0, UINT_MAX));
        fputc('\n', screen->stream);
    }
    if (table->caption)
        TRY(screen_line(screen, STYLE_FAINT, "%s", table->caption));
    if (!table->rows.count)
        return screen_line(screen, STYLE_PLAIN, "Nothing was recorded for this selection.");
    if (has_sentences(table))
        for (size_t row = 0; row < table->rows.count; row++)
            TRY(text_print_sentences(screen, STYLE_BOLD, table, row, &lines));
    else if (table->listing && !table->chosen)
        TRY(text_print_annotated(screen, table));
    else
        TRY(text_print_grid(screen, table, layout_decimals(table), UINT_MAX));
    if (table->second_grid.count) {
        struct table second = *table;
        second.columns = table->second_grid.items;
        fputc('\n', screen->stream);
        TRY(text_print_grid(screen, &second, 0, UINT_MAX));
    }
    if (table->rows_cut)
        TRY(screen_line(screen, STYLE_FAINT, "%zu more row%s; --top N shows N, and --top 0 all",
                        table->rows_cut, table->rows_cut == 1 ? "" : "s"));
    return table->note ? screen_paragraph(screen, STYLE_FAINT, "", table->note, &lines) : NULL;
}

static struct error *describe_layout(const struct profile *profile, char **text)
{
    const struct quality *quality = &profile->quality;
    size_t ranks = (size_t)quality->ranks_read;
    if (ranks < quality->ranks_expected)
        TRY(text_set(text, "%zu of %zu ranks", ranks, (size_t)quality->ranks_expected));
    else
        TRY(text_set(text, "%zu rank%s", ranks, ranks == 1 ? "" : "s"));
    if (profile->fewest_threads < profile->most_threads)
        TRY(text_set(text, "%s x %u-%u threads", *text, profile->fewest_threads,
                     profile->most_threads));
    else
        TRY(text_set(text, "%s x %u thread%s", *text, profile->most_threads,
                     profile->most_threads == 1 ? "" : "s"));
    if (profile->hosts.count == 1)
        return text_set(text, "%s on %.*s", *text, (int)strcspn(profile->hosts.items[0].key, "."),
                        profile->hosts.items[0].key);
    return text_set(text, "%s on %zu hosts", *text, profile->hosts.count);
}

static double to_one_digit(double number)
{
    const double unit = pow(10, floor(log10(number)));
    return unit * round(number / unit);
}

/* The end of a line; empty if the overhead is not known. */
static struct error *describe_overhead(const struct profile *profile, char **text)
{
    const struct overhead *overhead = &profile->quality.overhead;
    const double share = overhead_share(overhead);
    const bool narrowed = profile->selection->timed || profile->selection->threads.count ||
                          profile->selection->region || profile->quality.regions.paused.count;
    const char *name = narrowed ? "whole run's est. overhead" : "est. overhead";
    if (isnan(share))
        return text_set(text, "%s", "");
    if (overhead->longest_wall_ns >= SHORT_RUN)
        return text_set(text, ", %s %g%%", name, to_one_digit(100 * share));
    const double rank_s = overhead_seconds(overhead) / (double)profile->quality.ranks_read;
    return text_set(text, ", %s %g ms", name, to_one_digit(1e3 * rank_s));
}

struct error *text_print_run(const struct screen *screen, const struct profile *profile)
{
    const struct rank_info *info = &profile->launch->first.info;
    const struct selection *selection = profile->selection;
    AUTO_FREE char *line = NULL;
    AUTO_FREE char *overhead = NULL;
    char started[TIMESTAMP_SIZE], memory[AMOUNT_SIZE];
    timestamp_format(info->started_unix_ns, started);
    TRY(command_format(&info->command, &line));
    TRY(screen_line(screen, STYLE_BOLD, "%.10s %.5s  %s%s%s", started, started + 11, info->label,
                    *info->label ? ": " : "", line));

    TRY(describe_layout(profile, &line));
    TRY(text_set(&line, "%.*f s%s%s, %s", seconds_decimals(profile->wall_s), profile->wall_s,
                 selection->region ? " in " : "", selection->region ? selection->region : "",
                 line));
    if (selection->timed)
        TRY(text_set(&line, "from %g s for %s", selection->window.from, line));
    TRY(describe_overhead(profile, &overhead));
    const size_t without_memory = strlen(line);
    if (!isnan(profile->max_rss_bytes)) {
        bytes_format(profile->max_rss_bytes, memory);
        TRY(text_set(&line, "%s, up to %s a rank", line, memory));
    }
    /* --ranks has the memory too. */
    if (screen->width && strlen(line) + strlen(overhead) > screen->width)
        line[without_memory] = '\0';
    return screen_line(screen, STYLE_PLAIN, "%s%s", line, overhead);
}

struct error *text_print_warnings(const struct screen *screen, const struct text_vector *warnings,
                                  size_t *lines)
{
    vector_for_each (warning, warnings)
        TRY(screen_paragraph(screen, STYLE_WARNING, "warning: ", *warning, lines));
    return NULL;
}
