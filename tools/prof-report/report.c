#include "report.h"

#include "analysis/list.h"
#include "base/scope.h"
#include "output/csv.h"
#include "output/folded.h"
#include "output/json.h"
#include "output/printable.h"
#include "output/progress.h"
#include "output/text.h"

#define TALLEST_SCREEN 1000

struct printer {
    const struct options *options;
    bool unicode, *misused;
    struct screen screen; /* has no stream before the first table */
    struct json_report json;
};

static void printer_deinit(struct printer *printer)
{
    if (printer->screen.stream && printer->screen.stream != stdout)
        fclose(printer->screen.stream);
}

void report_message(const char *kind, const char *text)
{
    AUTO_FREE char *line = NULL;
    AUTO_ERROR struct error *error = printable_line(text, &line);
    fprintf(stderr, "prof-report: %s%s\n", kind, error ? error->message : line);
}

/* As late as can be, so that a report that fails leaves an earlier one in the file. */
static struct error *printer_open(struct printer *printer, const struct table *table)
{
    const struct options *options = printer->options;
    if (printer->screen.stream)
        return NULL;
    FILE *out = options->output ? fopen(options->output, "we") : stdout;
    if (!out)
        return error_from_errno("cannot write %s", options->output);
    printer->screen = screen_of(out, printer->unicode);
    printer->json.out = out;
    if (options->format == FORMAT_CSV)
        TRY(csv_print_header(out, table->columns, options->per_rank));
    return NULL;
}

static struct error *print_for_people(struct printer *printer, struct table *table,
                                      const struct profile *profile, const struct slice *slice)
{
    const struct options *options = printer->options;
    const struct screen *screen = &printer->screen;
    if (options->view == &summary_view)
        return text_print_summary(screen, table, profile, options->top);
    if (!options->top && options->view && options->view->ranked)
        TRY(text_keep_notable(screen, table));
    if (slice) {
        if (profile->quality.ranks_read > 1) {
            fputc('\n', screen->stream);
            table->caption = NULL;
        }
        TRY(screen_line(screen, STYLE_BOLD, "Rank %u on %s, %.*f s", slice->number,
                        slice->rank.info.host, seconds_decimals(slice->wall_s), slice->wall_s));
    } else if (profile) {
        TRY(text_print_run(screen, profile));
        fputc('\n', screen->stream);
    }
    return text_print_table(screen, table);
}

/* `profile` is NULL for a list, and `slice` unless the table is of that one rank. */
static struct error *print_table(struct printer *printer, struct table *table,
                                 const struct profile *profile, const struct slice *slice)
{
    const struct options *options = printer->options;
    const uint32_t *rank = slice ? &slice->number : NULL;
    if (options->sort) {
        struct error *error = options_find_sort(options, table->columns, &table->chosen);
        *printer->misused = error != NULL;
        TRY(error);
        TRY(table_sort(table, table->chosen));
    }
    TRY(printer_open(printer, table));
    if (!table->rows.count && table->if_empty && options->format != FORMAT_TABLE && !slice)
        report_message("", table->if_empty);
    if (options->top)
        TRY(table_keep(table, options->top));
    switch (options->format) {
    case FORMAT_CSV:
        return csv_print_rows(printer->screen.stream, table, rank);
    case FORMAT_JSON:
        return json_report_add(&printer->json, table, rank);
    case FORMAT_FOLDED:
        return folded_print(printer->screen.stream, table, rank);
    default:
        return print_for_people(printer, table, profile, slice);
    }
}

static struct error *print_end(struct printer *printer, const struct profile *profile,
                               const struct text_vector *warnings)
{
    const struct options *options = printer->options;
    FILE *out = printer->screen.stream;
    size_t lines = 0;
    if (options->format == FORMAT_JSON)
        TRY(profile ? json_report_finish(&printer->json, profile)
                    : json_report_finish_list(&printer->json, warnings));
    if (options->format == FORMAT_TABLE && options->view != &summary_view)
        TRY(text_print_warnings(&printer->screen, warnings, &lines));
    if (fflush(out) || ferror(out))
        return error_from_errno("cannot write %s",
                                options->output ? options->output : "the report");
    if (options->format == FORMAT_CSV || options->format == FORMAT_FOLDED)
        vector_for_each (warning, warnings)
            report_message("warning: ", *warning);
    return NULL;
}

/* Prints the table, and starts the analysis afresh. */
static struct error *answer(struct printer *printer, struct analysis *analysis,
                            const struct slice *slice)
{
    struct question question = analysis->question;
    AUTO(table) struct table table = {0};
    TRY(analysis_tabulate(analysis, &table));
    TRY(print_table(printer, &table, question.profile, slice));
    analysis_deinit(analysis);
    return analysis_init(analysis, printer->options->view, question);
}

static struct error *fold_ranks(struct printer *printer, struct analysis *analysis)
{
    struct profile *profile = analysis->question.profile;
    struct screen errors = screen_of(stderr, printer->unicode);
    AUTO(progress) struct progress progress = progress_start(&errors);
    for (const struct slice *slice;;) {
        TRY(profile_next(profile, &slice));
        if (!slice)
            return NULL;
        TRY(analysis_add(analysis, slice));
        if (printer->options->per_rank) {
            if (!printer->screen.stream || printer->screen.terminal)
                progress_deinit(&progress);
            TRY(answer(printer, analysis, slice));
            /* The header is out. */
            profile->measures.closed =
                printer->options->format == FORMAT_CSV && analysis->figures != FIGURES_OWN;
        }
        progress_update(&progress, profile->files_done, profile->wanted.count);
    }
}

static size_t most_rows(const struct options *options)
{
    if (options->sort || options->top == SIZE_MAX)
        return 0;
    return options->top || options->format != FORMAT_TABLE ? options->top : TALLEST_SCREEN;
}

static struct error *report_launch(struct printer *printer, const struct launch *launch)
{
    const struct options *options = printer->options;
    const struct view *view = options->view;
    AUTO(profile) struct profile profile = {0};
    AUTO(sources) struct sources sources = {.folders = &options->source_folders};
    AUTO(analysis) struct analysis analysis = {0};
    struct question question = {.profile = &profile,
                                .sources = &sources,
                                .argument = options->argument,
                                .by_node = options->by_node,
                                .depth = options->depth,
                                .most_rows = most_rows(options)};
    TRY(profile_open(&profile, launch, &options->selection, view_needs(view)));
    TRY(analysis_init(&analysis, view, question));
    TRY(fold_ranks(printer, &analysis));
    TRY(profile_conclude(&profile));
    if (view->check)
        TRY(view->check(&question));
    if (!options->per_rank)
        TRY(answer(printer, &analysis, NULL));
    return print_end(printer, &profile, &profile.quality.warnings);
}

static struct error *report_list(struct printer *printer)
{
    AUTO(launch_list) struct launches launches = {0};
    AUTO(text_list) struct text_vector warnings = {0};
    AUTO(table) struct table table = {0};
    TRY(launch_list_find(printer->options->profile, &launches));
    TRY(list_tabulate(&launches, &table, &warnings));
    TRY(print_table(printer, &table, NULL, NULL));
    return print_end(printer, NULL, &warnings);
}

struct error *report_run(const struct options *options, bool unicode, bool *misused)
{
    AUTO(printer)
    struct printer printer = {.options = options, .unicode = unicode, .misused = misused};
    AUTO(launch) struct launch launch = {0};
    if (options->action == ACTION_LIST)
        return report_list(&printer);
    TRY(launch_find(options->profile, &launch));
    return report_launch(&printer, &launch);
}
