#include "printer.h"

#include "base/scope.h"
#include "output/csv.h"
#include "output/folded.h"
#include "output/text.h"
#include "report.h"

void printer_deinit(struct printer *printer)
{
    if (printer->screen.stream && printer->screen.stream != stdout)
        fclose(printer->screen.stream);
    printer->screen.stream = NULL;
}

struct screen printer_foresee(const struct printer *printer)
{
    return screen_of(printer->options->output ? NULL : stdout, printer->unicode);
}

/* As late as can be, so that a report that fails leaves an earlier one in the file. */
static struct error *open_stream(struct printer *printer)
{
    const char *path = printer->options->output;
    FILE *out = path ? fopen(path, "we") : stdout;
    if (!out)
        return error_from_errno("cannot write %s", path);
    printer->screen = screen_of(out, printer->unicode);
    return NULL;
}

static struct error *flush(const struct printer *printer)
{
    const char *path = printer->options->output;
    if (fflush(printer->screen.stream) || ferror(printer->screen.stream))
        return error_from_errno("cannot write %s", path ? path : "the report");
    return NULL;
}

static ssize_t hold(void *cookie, const char *bytes, size_t size)
{
    struct buffer *text = cookie;
    buffer_add(text, bytes, size);
    return text->failed ? 0 : (ssize_t)size;
}

struct error *printer_hold_back(struct printer *printer, struct printout *held)
{
    printer->screen = printer_foresee(printer);
    printer->screen.stream = fopencookie(&held->text, "w", (cookie_io_functions_t){.write = hold});
    printer->held = held;
    return printer->screen.stream ? NULL : error_no_memory();
}

struct error *printer_release(struct printer *printer, const struct printout *printout)
{
    printer_deinit(printer);
    TRY(open_stream(printer));
    if (printout->text.size)
        fwrite(printout->text.bytes, 1, printout->text.size, printer->screen.stream);
    TRY(flush(printer));
    vector_for_each (message, &printout->messages)
        report_message("", *message);
    return NULL;
}

static struct error *tell(struct printer *printer, const char *kind, const char *text)
{
    if (printer->held)
        return text_list_add(&printer->held->messages, "%s%s", kind, text);
    report_message(kind, text);
    return NULL;
}

static struct error *begin(struct printer *printer, const struct table *table)
{
    const struct options *options = printer->options;
    if (printer->begun)
        return NULL;
    if (!printer->held)
        TRY(open_stream(printer));
    printer->begun = true;
    printer->json.out = printer->screen.stream;
    if (options->format == FORMAT_CSV)
        TRY(csv_print_header(printer->screen.stream, table->columns, options->per_rank));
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

struct error *printer_add(struct printer *printer, struct table *table,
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
    TRY(begin(printer, table));
    if (!table->rows.count && table->if_empty && options->format != FORMAT_TABLE && !slice)
        TRY(tell(printer, "", table->if_empty));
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

struct error *printer_end(struct printer *printer, const struct profile *profile,
                          const struct text_vector *warnings)
{
    const struct options *options = printer->options;
    size_t lines = 0;
    if (options->format == FORMAT_JSON)
        TRY(profile ? json_report_finish(&printer->json, profile)
                    : json_report_finish_list(&printer->json, warnings));
    if (options->format == FORMAT_TABLE && options->view != &summary_view)
        TRY(text_print_warnings(&printer->screen, warnings, &lines));
    TRY(flush(printer));
    if (options->format == FORMAT_CSV || options->format == FORMAT_FOLDED)
        vector_for_each (warning, warnings)
            TRY(tell(printer, "warning: ", *warning));
    return NULL;
}
