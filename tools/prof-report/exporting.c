#include "exporting.h"

#include <fcntl.h>
#include <fts.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "export/export.h"
#include "output/printable.h"
#include "pack/destination.h"
#include "report.h"

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

/* For the handler. An export can spend minutes in a library, where no flag would be looked at. */
static struct {
    const struct draft *draft; /* changes only while the writer holds the signals */
    pthread_t writer;
} doomed;

static void remove_and_end(int number)
{
    /* In any other thread, the writer would go on adding files. */
    if (!pthread_equal(pthread_self(), doomed.writer)) {
        pthread_kill(doomed.writer, number);
        return;
    }
    if (doomed.draft)
        draft_remove(doomed.draft);
    signal(number, SIG_DFL);
    raise(number);
}

static sigset_t ending_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&set, endings[i]);
    return set;
}

static void catch_signals(void)
{
    struct sigaction old,
        action = {.sa_handler = remove_and_end, .sa_mask = ending_set(), .sa_flags = SA_RESTART};
    doomed.writer = pthread_self();
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (!sigaction(endings[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    /* A limit on file sizes is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

static struct error *choose_path(const struct options *options, const struct launch *launch,
                                 char **path)
{
    if (options->output) {
        size_t length = strlen(options->output);
        while (options->exporter->is_folder && length > 1 && options->output[length - 1] == '/')
            length--;
        return text_set(path, "%.*s", (int)length, options->output);
    }
    /* A packed file can bring any name with it. */
    TRY(printable_line(launch->name, path));
    for (char *at = *path; *at; at++)
        if (*at == '/' || (at == *path && strchr(".-", *at)))
            *at = '_';
    return text_set(path, "%s%s", *path, options->exporter->suffix);
}

static struct error *fill(const struct options *options, struct profile *profile,
                          const struct draft *draft, bool unicode)
{
    struct screen errors = screen_of(stderr, unicode);
    AUTO(progress) struct progress progress = progress_start(&errors);
    struct export_job job = {.profile = profile, .path = draft->path};
    if (draft->is_folder) {
        job.folder = draft->name;
        return export_write(options->exporter, &job, &progress);
    }
    AUTO_CLOSE int fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    AUTO_FCLOSE FILE *file = job.file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return error_cannot_write(draft->path);
    take_fd(&fd);
    TRY(export_write(options->exporter, &job, &progress));
    return fflush(file) || ferror(file) || fclose(TAKE(file)) ? error_cannot_write(draft->path)
                                                              : NULL;
}

static struct error *save(const struct options *options, struct profile *profile,
                          const struct destination *destination, const char *path, bool unicode)
{
    struct draft draft;
    sigset_t held = ending_set(), usual;
    pthread_sigmask(SIG_BLOCK, &held, &usual);
    catch_signals();
    struct error *error = draft_init(&draft, path, destination->is_folder);
    if (!error) {
        doomed.draft = &draft;
        pthread_sigmask(SIG_SETMASK, &usual, NULL);
        error = fill(options, profile, &draft, unicode);
        pthread_sigmask(SIG_BLOCK, &held, NULL);
        doomed.draft = NULL;
    }
    if (!error)
        error = destination_publish(destination, &draft);
    draft_deinit(&draft);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return error;
}

static double bytes_under(char *path)
{
    double bytes = 0;
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        bytes += entry->fts_info == FTS_F ? (double)entry->fts_statp->st_size : 0;
    if (walk)
        fts_close(walk);
    return bytes;
}

static struct error *print_receipt(const struct exporter *exporter, const struct profile *profile,
                                   char *path)
{
    size_t ranks = 0;
    vector_for_each (number, &profile->wanted)
        ranks += spans_admit(&profile->selection->ranks, *number) &&
                 !(profile->quality.unreadable.count &&
                   spans_admit(&profile->quality.unreadable, *number));
    char size[AMOUNT_SIZE];
    AUTO_FREE char *quoted = NULL;
    AUTO_FREE char *text = NULL;
    AUTO_FREE char *line = NULL;
    bytes_format(bytes_under(path), size);
    TRY(command_format(&(struct text_vector){.items = &path, .count = 1}, &quoted));
    TRY(text_set(&text, "Wrote %s (%s, %zu rank%s); ", path, size, ranks, ranks == 1 ? "" : "s"));
    const char *hint = exporter->hint;
    for (const char *mark; (mark = strstr(hint, "%s")); hint = mark + 2)
        TRY(text_set(&text, "%s%.*s%s", text, (int)(mark - hint), hint, quoted));
    TRY(text_set(&text, "%s%s", text, hint));
    TRY(printable_line(text, &line));
    puts(line);
    return NULL;
}

struct error *exporting_run(const struct options *options, const struct launch *launch,
                            bool unicode)
{
    const struct exporter *exporter = options->exporter;
    if (exporter->unavailable)
        return error_new("--export %s: %s", exporter->name, exporter->unavailable);
    char noun[64];
    snprintf(noun, sizeof noun, "%san earlier %s export", exporter->is_folder ? "just " : "",
             exporter->name);
    const struct destination destination = {.noun = noun,
                                            .usage = "-o takes the name of what to write",
                                            .is_folder = exporter->is_folder,
                                            .recognises = exporter->recognises};
    AUTO_FREE char *path = NULL;
    AUTO(profile) struct profile profile = {0};
    TRY(choose_path(options, launch, &path));
    TRY(destination_check(&destination, path));
    TRY(profile_open(&profile, launch, &options->selection, export_needs(exporter, launch)));
    TRY(save(options, &profile, &destination, path, unicode));
    vector_for_each (warning, &profile.quality.warnings)
        report_message("warning: ", *warning);
    return print_receipt(exporter, &profile, path);
}
