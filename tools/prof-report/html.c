#include "html.h"

#include <signal.h>

#include "base/scope.h"
#include "output/printable.h"
#include "output/progress.h"
#include "page/page.h"
#include "report.h"

static void show_progress(void *progress, size_t done, size_t all)
{
    progress_update(progress, done, all);
}

/* Whoever mails the page should know whether their source goes with it. */
static struct error *print_receipt(const struct page *page, const struct launch *launch,
                                   const char *path)
{
    char size[AMOUNT_SIZE];
    AUTO_FREE char *text = NULL;
    AUTO_FREE char *line = NULL;
    bytes_format((double)page->html.size, size);
    TRY(text_set(&text, "Wrote %s (%s): %zu rank%s of %s, with ", path, size, page->ranks,
                 page->ranks == 1 ? "" : "s", launch->name));
    if (page->source_files)
        TRY(text_set(&text, "%s%zu line%s of %zu source file%s", text, page->source_lines,
                     page->source_lines == 1 ? "" : "s", page->source_files,
                     page->source_files == 1 ? "" : "s"));
    else
        TRY(text_set(&text, "%sno source", text));
    TRY(printable_line(text, &line));
    puts(line);
    return NULL;
}

static struct error *make(struct page *page, const struct options *options,
                          const struct launch *launch, bool unicode)
{
    struct screen errors = screen_of(stderr, unicode);
    AUTO(progress) struct progress progress = progress_start(&errors);
    return page_make(page, &(struct page_request){.launch = launch,
                                                  .selection = &options->selection,
                                                  .source_folders = &options->source_folders,
                                                  .no_trace = options->no_trace,
                                                  .progress = show_progress,
                                                  .context = &progress});
}

struct error *html_run(const struct options *options, const struct launch *launch, bool unicode)
{
    AUTO(page) struct page page = {0};
    TRY(page_check_path(options->argument));
    TRY(make(&page, options, launch, unicode));
    /* A limit on file sizes is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    TRY(page_save(&page, options->argument));
    vector_for_each (warning, &page.warnings)
        report_message("warning: ", *warning);
    return print_receipt(&page, launch, options->argument);
}
