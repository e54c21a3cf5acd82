/* The one screen that prof-report shows when it is asked for nothing else. */
#include <math.h>

#include "analysis/analysis.h"
#include "base/scope.h"
#include "output/legend.h"
#include "output/printable.h"
#include "output/text.h"
#include "profile/trace_quality.h"

#define USUAL_WIDTH 80
#define USUAL_HEIGHT 24
#define RUN_LINES 2
#define FEWEST_ROWS 2
#define MOST_ROWS 12
#define MOST_FINDINGS 5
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

/* Leaves `*text` alone if there would be nothing to trace but samples. */
static struct error *describe_trace(const struct profile *profile, char **text)
{
    const struct quality *quality = &profile->quality;
    const char *ending = trace_quality_ending(quality);
    const char *whose = quality->ranks_read < quality->ranks_present ? " of these ranks" : "";
    char size[AMOUNT_SIZE], least[AMOUNT_SIZE];
    if (ending) {
        const bool is_whole = !strcmp(ending, "complete");
        bytes_format((double)quality->trace.bytes, size);
        return text_set(text, "Trace%s: %s%s%s.", whose, size, is_whole ? "" : ", ",
                        is_whole ? "" : ending);
    }
    const struct trace_size estimate = quality->trace.estimate;
    if (isnan(estimate.most) || (!quality->overhead.mpi_calls && !quality->overhead.openmp_entries))
        return NULL;
    bytes_format(estimate.most, size);
    if (estimate.most <= 2 * estimate.least)
        return text_set(text, "A trace%s (prof-run --trace) would take about %s.", whose, size);
    bytes_format(estimate.least, least);
    return text_set(text, "A trace%s (prof-run --trace) would take %s to %s.", whose, least, size);
}

static struct error *print_quality(const struct screen *screen, const struct profile *profile,
                                   size_t *lines)
{
    const struct quality *quality = &profile->quality;
    double complete = quality_complete_stacks(quality);
    AUTO_FREE char *stacks = NULL;
    /* Rounded down, so that 100% means all. */
    if (!isnan(complete))
        TRY(text_set(&stacks, ", %g%% of stacks complete", floor(1000 * complete) / 10));
    AUTO_FREE char *line = NULL;
    AUTO_FREE char *trace = NULL;
    TRY(text_set(&line, "%s per rank. %zu samples%s, %zu lost.",
                 profile->most_threads > 1 ? "Thread-seconds" : "Seconds", (size_t)quality->samples,
                 stacks ? stacks : "", (size_t)quality->lost_samples));
    TRY(describe_trace(profile, &trace));
    ++*lines;
    if (trace && strlen(line) + 1 + strlen(trace) <= screen->width)
        return screen_line(screen, STYLE_FAINT, "%s %s", line, trace);
    TRY(screen_line(screen, STYLE_FAINT, "%s", line));
    *lines += trace != NULL;
    return trace ? screen_line(screen, STYLE_FAINT, "%s", trace) : NULL;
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

/* Counters, MPI's costliest site unless the verdict has a better one, and the quality. */
static struct error *print_foot(const struct screen *screen, const struct table *summary,
                                const struct profile *profile, size_t *lines)
{
    const struct column *kind = column_find(summary->columns, "kind");
    const struct column *wait = column_find(summary->columns, "wait_kind");
    const char *top = NULL;
    bool repeated = false, startup = false;
    for (size_t row = 0; row < summary->rows.count; row++) {
        if (!strcmp(table_text(summary, row, kind), "mpi_site"))
            top = table_text(summary, row, column_find(summary->columns, "call"));
        startup |= !strcmp(table_text(summary, row, kind), "mpi_startup");
        const char *wait_kind = table_text(summary, row, wait);
        repeated |= wait_kind && !text_starts_with(wait_kind, "openmp");
    }
    repeated |= startup && top && text_starts_with(top, "MPI_Init");
    TRY(legend_print_counters(screen, &summary->sections[SUMMARY_COUNTERS], lines));
    if (top && !repeated) {
        TRY(print_mpi_site(screen, &summary->sections[SUMMARY_MPI_SITES]));
        ++*lines;
    }
    return print_quality(screen, profile, lines);
}

static size_t verdict_rows(const struct table *summary)
{
    const struct column *in_verdict = column_find(summary->columns, "in_verdict");
    size_t count = 0;
    for (size_t row = 0; row < summary->rows.count; row++)
        count += table_number(summary, row, in_verdict) > 0;
    return count;
}

static struct error *print_verdict(const struct screen *screen, const struct table *summary,
                                   size_t shown, size_t *lines)
{
    size_t left = verdict_rows(summary) - shown;
    for (size_t row = 0; row < shown; row++)
        TRY(text_print_sentences(screen, STYLE_BOLD, summary, row, lines));
    if (!left)
        return NULL;
    ++*lines;
    return screen_line(screen, STYLE_FAINT, "%zu more finding%s; --top %zu shows all", left,
                       left > 1 ? "s" : "", shown + left);
}

/* For a screen with no room for their table. */
static struct error *print_parts_briefly(const struct screen *screen, const struct table *parts,
                                         size_t *lines)
{
    AUTO_FREE char *all = NULL;
    for (size_t row = 0; row < parts->rows.count; row++)
        TRY(text_set(&all, "%s%s%.0f%% %s", row ? all : "", row ? ", " : "",
                     fmax(100 * table_number(parts, row, column_find(parts->columns, "share")), 1),
                     table_text(parts, row, column_find(parts->columns, "part"))));
    return all ? screen_paragraph(screen, STYLE_PLAIN, "Time: ", all, lines) : NULL;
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

/* What the screen has room for. */
struct plan {
    size_t findings;
    bool parts_table, airy;
    size_t for_warnings, for_lists; /* lines */
};

/* Works out the plan's lines. It fits if the first warning and the shortest lists do. */
static struct error *try_plan(const struct screen *screen, const struct table *summary,
                              const struct profile *profile, struct plan *plan, bool *fits)
{
    const struct screen nowhere = {.width = screen->width};
    const struct table *parts = &summary->sections[SUMMARY_PARTS];
    size_t height = (screen->height ? screen->height : USUAL_HEIGHT) - 1; /* for the prompt */
    size_t lists = summary->sections[SUMMARY_LINES].rows.count ? 2 : 1;
    size_t taken = RUN_LINES + lists, warned = 0;
    TRY(print_verdict(&nowhere, summary, plan->findings, &taken));
    if (plan->parts_table)
        taken += 1 + parts->rows.count;
    else
        TRY(print_parts_briefly(&nowhere, parts, &taken));
    TRY(print_foot(&nowhere, summary, profile, &taken));
    if (plan->airy)
        taken += lists + 1 + (plan->findings > 0) + plan->parts_table;
    plan->for_warnings = subtract_or_zero(height, taken + lists * FEWEST_ROWS);
    TRY(print_warnings(&nowhere, &profile->quality.warnings, plan->for_warnings, &warned));
    plan->for_lists = subtract_or_zero(height, taken + warned);
    *fits = plan->for_lists >= lists * (FEWEST_ROWS + plan->parts_table);
    return NULL;
}

/* The table of parts goes first, then the blank lines and the lesser findings in turn. */
static struct error *choose_plan(const struct screen *screen, const struct table *summary,
                                 const struct profile *profile, struct plan *plan)
{
    static const struct plan plans[] = {
        {MOST_FINDINGS, true, true, 0, 0},
        {MOST_FINDINGS, false, true, 0, 0},
        {3, false, true, 0, 0},
        {2, false, true, 0, 0},
        {2, false, false, 0, 0},
        {1, false, false, 0, 0},
    };
    bool fits = false;
    for (size_t i = 0; i < COUNT_OF(plans) && !fits; i++) {
        *plan = plans[i];
        plan->findings = MIN(plan->findings, verdict_rows(summary));
        TRY(try_plan(screen, summary, profile, plan, &fits));
    }
    return NULL;
}

static void print_gap(const struct screen *screen, bool wanted)
{
    if (wanted)
        fputc('\n', screen->stream);
}

struct error *text_print_summary(const struct screen *wanted, struct table *summary,
                                 const struct profile *profile, size_t top)
{
    struct screen screen = *wanted;
    screen.width = screen.width ? screen.width : USUAL_WIDTH;
    struct table *parts = &summary->sections[SUMMARY_PARTS];
    struct table *functions = &summary->sections[SUMMARY_FUNCTIONS];
    struct table *lines = &summary->sections[SUMMARY_LINES];
    keep_rows_with(functions, "module");
    keep_rows_with(lines, "file");
    TRY(table_keep(parts, visible_rows(parts)));

    struct plan plan = {MIN(verdict_rows(summary), top), true, true, SIZE_MAX, 0};
    if (top) {
        TRY(table_keep(functions, top));
        TRY(table_keep(lines, top));
    } else {
        TRY(choose_plan(&screen, summary, profile, &plan));
        TRY(fit_lists(functions, lines, plan.for_lists));
    }

    size_t used = 0;
    TRY(text_print_run(&screen, profile));
    print_gap(&screen, plan.airy && plan.findings);
    TRY(print_verdict(&screen, summary, plan.findings, &used));
    for (size_t i = plan.parts_table ? SUMMARY_PARTS : SUMMARY_FUNCTIONS; i <= SUMMARY_LINES; i++) {
        print_gap(&screen, plan.airy && summary->sections[i].rows.count);
        TRY(text_print_grid(&screen, &summary->sections[i], layout_decimals(parts), MOST_SPARE));
    }
    print_gap(&screen, plan.airy);
    if (!plan.parts_table)
        TRY(print_parts_briefly(&screen, parts, &used));
    TRY(print_foot(&screen, summary, profile, &used));
    used = 0;
    return print_warnings(&screen, &profile->quality.warnings, plan.for_warnings, &used);
}
