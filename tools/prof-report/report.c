#include "report.h"

#include <malloc.h>

#include "analysis/list.h"
#include "base/scope.h"
#include "diff.h"
#include "exporting.h"
#include "html.h"
#include "output/printable.h"
#include "output/progress.h"
#include "pack/reader.h"
#include "printer.h"

void report_message(const char *kind, const char *text)
{
    AUTO_FREE char *line = NULL;
    AUTO_ERROR struct error *error = printable_line(text, &line);
    fprintf(stderr, "prof-report: %s%s\n", kind, error ? error->message : line);
}

/* Prints the table, and starts the analysis afresh. */
static struct error *answer(struct printer *printer, struct analysis *analysis,
                            const struct slice *slice)
{
    struct question question = analysis->question;
    AUTO(table) struct table table = {0};
    TRY(analysis_tabulate(analysis, &table));
    TRY(printer_add(printer, &table, question.profile, slice));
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

static struct error *report_launch(struct printer *printer, const struct launch *launch,
                                   struct recall *recall)
{
    const struct options *options = printer->options;
    const struct view *view = options->view;
    AUTO(profile) struct profile profile = {0};
    AUTO(sources)
    struct sources sources = {.folders = &options->source_folders, .pack = launch->pack};
    AUTO(analysis) struct analysis analysis = {0};
    struct question question = options_question(options, &profile, &sources);
    TRY(profile_open(&profile, launch, &options->selection,
                     view_needs_of(view, launch, options->no_trace)));
    TRY(analysis_init(&analysis, view, question));
    TRY(fold_ranks(printer, &analysis));
    TRY(profile_conclude(&profile));
    if (view->check)
        TRY(view->check(&question));
    if (!options->per_rank)
        TRY(answer(printer, &analysis, NULL));
    TRY(printer_end(printer, &profile, &profile.quality.warnings));
    /* A network file system can hide for a while that a running job's files have changed. */
    if (recall->path && !profile.quality.unfinished.count && !profile.quality.unreadable.count) {
        recall_depend(recall, symbolizer_consulted(profile.code.symbolizer));
        recall_depend(recall, disassembler_consulted(profile.code.disassembler));
        recall_depend(recall, &sources.consulted);
        recall_store(recall, printer->held);
    }
    return NULL;
}

static struct error *report_or_recall(struct printer *printer, const struct launch *launch,
                                      struct printout *printout)
{
    AUTO(recall) struct recall recall = {0};
    struct screen screen = printer_foresee(printer);
    TRY(recall_init(&recall, printer->options, &screen, launch));
    if (!recall.path)
        return report_launch(printer, launch, &recall);
    if (!recall_find(&recall, printout)) {
        printout_deinit(printout);
        TRY(printer_hold_back(printer, printout));
        TRY(report_launch(printer, launch, &recall));
    }
    return printer_release(printer, printout);
}

static struct error *report_list(struct printer *printer)
{
    AUTO(launch_list) struct launches launches = {0};
    AUTO(text_list) struct text_vector warnings = {0};
    AUTO(table) struct table table = {0};
    TRY(launch_list_find(printer->options->profile, &launches));
    TRY(list_tabulate(&launches, &table, &warnings));
    TRY(printer_add(printer, &table, NULL, NULL));
    return printer_end(printer, NULL, &warnings);
}

struct error *report_run(const struct options *options, bool unicode, bool *misused,
                         bool *regressed)
{
    /* Each rank would otherwise give its memory back, for the next one to fault in again. */
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    AUTO(printout) struct printout printout = {0};
    AUTO(printer)
    struct printer printer = {.options = options, .unicode = unicode, .misused = misused};
    AUTO(launch) struct launch launch = {0};
    if (options->output && pack_is_at(options->output))
        return error_new("-o would replace the packed profile %s; name another file",
                         options->output);
    if (options->action == ACTION_LIST)
        return report_list(&printer);
    if (options->action == ACTION_DIFF)
        return diff_run(&printer, regressed);
    TRY(launch_find(options->profile, &launch));
    if (options->action == ACTION_HTML)
        return html_run(options, &launch, unicode);
    if (options->action == ACTION_EXPORT && options->no_trace)
        u32_vector_deinit(&launch.traced);
    if (options->action == ACTION_EXPORT)
        return exporting_run(options, &launch, unicode);
    return report_or_recall(&printer, &launch, &printout);
}
