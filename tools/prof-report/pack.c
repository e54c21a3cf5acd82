#include "pack.h"

#include <ctype.h>

#include "base/scope.h"
#include "output/printable.h"
#include "output/progress.h"
#include "packer/team.h"
#include "report.h"

#define TIMEOUT_VARIABLE "RANKPROF_PACK_TIMEOUT"
#define USUAL_TIMEOUT_S 60
#define LONGEST_TIMEOUT_S 86400

static volatile sig_atomic_t caught;

static void note_signal(int number)
{
    caught = number;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    /* A second one ends us at once, in case the first finds us stuck. */
    struct sigaction old,
        action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    /* A limit on file sizes is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

static struct error *read_timeout(uint64_t *ns)
{
    const char *text = getenv(TIMEOUT_VARIABLE);
    *ns = USUAL_TIMEOUT_S * SECOND;
    if (!text || !*text)
        return NULL;
    char *end;
    unsigned long seconds = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || !seconds || seconds > LONGEST_TIMEOUT_S)
        return error_new(TIMEOUT_VARIABLE ": '%s' is not a number of seconds from 1 to %d", text,
                         LONGEST_TIMEOUT_S);
    *ns = seconds * SECOND;
    return NULL;
}

static struct error *prepare(const struct options *options, struct team *team,
                             struct launch *launch)
{
    TRY(read_timeout(&team->timeout_ns));
    TRY(pack_writer_check(options->argument));
    TRY(launch_find(options->profile, launch));
    return launch->pack ? error_new("%s is packed already", launch->path) : NULL;
}

static void show_progress(void *progress, size_t done, size_t all)
{
    progress_update(progress, done, all);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static struct error *print_receipt(const struct packing *packing, const struct receipt *receipt)
{
    char size[AMOUNT_SIZE];
    AUTO_FREE char *text = NULL;
    AUTO_FREE char *line = NULL;
    bytes_format((double)receipt->size, size);
    TRY(text_set(&text, "Packed %s into %s (%s)", packing->launch->name, packing->path, size));
    if (receipt->processes > 1)
        TRY(text_set(&text, "%s with %u processes", text, receipt->processes));
    TRY(text_set(&text, "%s: %zu rank%s", text, receipt->ranks, plural(receipt->ranks)));
    if (receipt->unreadable_ranks)
        TRY(text_set(&text, "%s (%zu unreadable)", text, receipt->unreadable_ranks));
    bytes_format((double)receipt->trace_bytes, size);
    if (receipt->traces)
        TRY(text_set(&text, "%s, %zu trace%s (%s)", text, receipt->traces, plural(receipt->traces),
                     size));
    if (receipt->traces_left_out)
        TRY(text_set(&text, "%s, no traces", text));
    TRY(text_set(&text, "%s, symbols", text));
    if (receipt->listings)
        TRY(text_set(&text, "%s, the instructions of %zu function%s", text, receipt->listings,
                     plural(receipt->listings)));
    if (receipt->source_files)
        TRY(text_set(&text, "%s, and %zu line%s of %zu source file%s", text, receipt->source_lines,
                     plural(receipt->source_lines), receipt->source_files,
                     plural(receipt->source_files)));
    else
        TRY(text_set(&text, "%s, and no source files", text));
    TRY(printable_line(text, &line));
    puts(line);
    return NULL;
}

static struct error *take_part(const struct options *options, bool unicode)
{
    struct team team = {.inherited = identity_is_inherited()};
    identity_detect(&team.identity);
    bool helping = team.identity.rank > 0;
    AUTO(launch) struct launch launch = {0};
    AUTO_ERROR struct error *error = prepare(options, &team, &launch);
    /* Rank 0 either says the same, or does without us. */
    if (error)
        return helping && !team.inherited ? NULL : TAKE(error);

    struct screen errors = screen_of(stderr, unicode);
    struct progress progress = progress_start(&errors);
    AUTO(receipt) struct receipt receipt = {0};
    struct packing packing = {.launch = &launch,
                              .path = options->argument,
                              .source_folders = &options->source_folders,
                              .without_code = options->no_code,
                              .without_traces = options->no_trace,
                              .stop = &caught,
                              .progress = show_progress,
                              .context = &progress};
    catch_signals();
    error = helping ? team_help(&team, &packing, &receipt.warnings)
                    : team_lead(&team, &packing, &receipt);
    progress_deinit(&progress);
    TRY(TAKE(error));
    vector_for_each (warning, &receipt.warnings)
        report_message("warning: ", *warning);
    return helping ? NULL : print_receipt(&packing, &receipt);
}

struct error *pack_run(const struct options *options, bool unicode)
{
    struct error *error = take_part(options, unicode);
    if (caught) {
        fflush(stdout);
        raise(caught);
    }
    return error;
}
