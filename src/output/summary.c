/* The one screen that prof-report shows when it is asked for nothing else. */
#include <math.h>

#include "analysis/analysis.h"
#include "base/scope.h"
#include "output/legend.h"
#include "output/printable.h"
#include "output/text.h"

#define USUAL_WIDTH 80
#define USUAL_HEIGHT 24
#define RUN_LINES 2
#define FEWEST_ROWS 2
#define MOST_ROWS 12
#define VISIBLE_SHARE 0.005
#define MOST_SPARE 4
#define LEAST_PLACE_WIDTH 16

/* How many of the first rows are large enough to matter. */
static size_t visible_rows(const struct table *table)
{
    const struct column *share = column_find(table->columns, "share");
    size_t count = 0;
    while (count < table->rows.count && table_number(table, count, share) >= VISIBLE_SHARE)
        count++;
    return count;
}

/* Rows such as [kernel], which are no function or no line, would repeat an earlier section. */
static void keep_rows_with(struct table *table, const char *key)
{
    const struct column *column = column_find(table->columns, key);
    size_t kept = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        if (table_text(table, row, column))
            table->rows.items[kept++] = table->rows.items[row];
    table->rows.count = kept;
}

static struct error *print_quality(const struct screen *screen, const struct profile *profile)
{
    const struct quality *quality = &profile->quality;
    double complete = quality_complete_stacks(quality);
    AUTO_FREE char *stacks = NULL;
    /* Rounded down, so that 100% means all. */
    if (!isnan(complete))
        TRY(text_set(&stacks, ", %g%% of stacks complete", floor(1000 * complete) / 10));
    return screen_line(screen, STYLE_FAINT, "%s per rank. %zu samples%s, %zu lost.",
                       profile->most_threads > 1 ? "Thread-seconds" : "Seconds",
                       (size_t)quality->samples, stacks ? stacks : "",
                       (size_t)quality->lost_samples);
}

static struct error *print_mpi_site(const struct screen *screen, const struct table *sites)
{
    AUTO_FREE char *line = NULL;
    AUTO_FREE char *place = NULL;
    TRY(text_set(&line, "Top of --mpi-sites: %.1f%% in %s from ",
                 100 * table_number(sites, 0, column_find(sites->columns, "share")),
                 table_text(sites, 0, column_find(sites->columns, "function"))));
    TRY(printable_line(table_text(sites, 0, column_find(sites->columns, "called from")), &place));
    printable_shorten_place(place,
                            MAX(subtract_or_zero(screen->width, strlen(line)), LEAST_PLACE_WIDTH));
    return screen_line(screen, STYLE_PLAIN, "%s%s", line, place);
}

static bool is_kind(const struct table *summary, size_t row, const char *kind)
{
    return !strcmp(table_text(summary, row, column_find(summary->columns, "kind")), kind);
}

/* Counters, the costliest finding that the tables do not already spell out, MPI's costliest site,
 * and the quality. */
static struct error *print_foot(const struct screen *screen, const struct table *summary,
                                const struct profile *profile, size_t *lines)
{
    size_t none = summary->rows.count, row = none;
    bool site = false;
    for (size_t i = 0; i < summary->rows.count; i++) {
        if (is_kind(summary, i, "mpi_site"))
            site = true;
        /* Ranks wait in MPI for one that has no CPU, so that is the better lead. */
        else if (row == none ? !is_kind(summary, i, "function")
                             : is_kind(summary, row, "mpi") && is_kind(summary, i, "runqueue"))
            row = i;
    }
    TRY(legend_print_counters(screen, &summary->sections[SUMMARY_COUNTERS], lines));
    if (row != none) {
        AUTO_FREE char *finding = NULL;
        TRY(text_set(&finding, "%s: %s.",
                     table_text(summary, row, column_find(summary->columns, "finding")),
                     table_text(summary, row, column_find(summary->columns, "advice"))));
        TRY(screen_paragraph(screen, STYLE_PLAIN, "", finding, lines));
    }
    if (site) {
        TRY(print_mpi_site(screen, &summary->sections[SUMMARY_MPI_SITES]));
        ++*lines;
    }
    ++*lines;
    return print_quality(screen, profile);
}

/* The first always, and the others while `*lines` stays within `most_lines`. */
static struct error *print_warnings(const struct screen *screen, const struct text_vector *warnings,
                                    size_t most_lines, size_t *lines)
{
    const struct screen nowhere = {.width = screen->width};
    for (size_t i = 0; i < warnings->count; i++) {
        struct text_vector one = {.items = &warnings->items[i], .count = 1};
        size_t left = warnings->count - i, needed = *lines + (left > 1);
        TRY(text_print_warnings(&nowhere, &one, &needed));
        if (i && needed > most_lines) {
            ++*lines;
            return screen_line(screen, STYLE_WARNING, "%zu more warning%s; --lines shows all", left,
                               left > 1 ? "s" : "");
        }
        TRY(text_print_warnings(screen, &one, lines));
    }
    return NULL;
}

/* Shares the lines that are left between the two lists. */
static struct error *fit_lists(struct table *functions, struct table *lines, size_t room)
{
    size_t wanted_functions = MIN(visible_rows(functions), MOST_ROWS);
    size_t wanted_lines = MIN(MAX(visible_rows(lines), 1), MIN(lines->rows.count, MOST_ROWS));
    while (wanted_functions + wanted_lines > room &&
           MAX(wanted_functions, wanted_lines) > FEWEST_ROWS)
        --*(wanted_functions > wanted_lines ? &wanted_functions : &wanted_lines);
    TRY(table_keep(functions, wanted_functions));
    return table_keep(lines, wanted_lines);
}

struct error *text_print_summary(const struct screen *wanted, struct table *summary,
                                 const struct profile *profile, size_t top)
{
    struct screen screen = *wanted;
    screen.width = screen.width ? screen.width : USUAL_WIDTH;
    size_t height = (screen.height ? screen.height : USUAL_HEIGHT) - 1; /* for the prompt */
    struct table *parts = &summary->sections[SUMMARY_PARTS];
    struct table *functions = &summary->sections[SUMMARY_FUNCTIONS];
    struct table *lines = &summary->sections[SUMMARY_LINES];
    keep_rows_with(functions, "module");
    keep_rows_with(lines, "file");
    TRY(table_keep(parts, visible_rows(parts)));

    /* Warnings take their room from the lists, and when that is not enough from the blank lines. */
    struct screen nowhere = {.width = screen.width};
    size_t sections = lines->rows.count ? 3 : 2, taken = RUN_LINES + sections + parts->rows.count;
    TRY(print_foot(&nowhere, summary, profile, &taken));
    size_t for_warnings = subtract_or_zero(height, taken + (sections - 1) * FEWEST_ROWS), used = 0;
    TRY(print_warnings(&nowhere, &profile->quality.warnings, for_warnings, &used));
    taken += used;
    bool airy = top || taken + sections + 1 + (sections - 1) * (FEWEST_ROWS + 1) <= height;
    if (top) {
        TRY(table_keep(functions, top));
        TRY(table_keep(lines, top));
    } else {
        TRY(fit_lists(functions, lines,
                      subtract_or_zero(height, taken + (airy ? sections + 1 : 0))));
    }

    TRY(text_print_run(&screen, profile));
    for (size_t i = 0; i <= SUMMARY_LINES; i++) {
        if (airy && summary->sections[i].rows.count)
            fputc('\n', screen.stream);
        TRY(text_print_grid(&screen, &summary->sections[i], layout_decimals(parts), MOST_SPARE));
    }
    if (airy)
        fputc('\n', screen.stream);
    TRY(print_foot(&screen, summary, profile, &taken));
    used = 0;
    return print_warnings(&screen, &profile->quality.warnings, for_warnings, &used);
}
