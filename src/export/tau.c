/* TAU's profiles, for ParaProf: a text file for each thread, and with events a folder for each. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/draft.h"
#include "base/scope.h"
#include "export/export.h"
#include "export/tau_profile.h"
#include "export/words.h"

#define MOST_FILES 200000
#define FOLDER_PREFIX "MULTI__"

static struct error *add(struct export_job *job, const struct slice *slice)
{
    struct sheet *sheet = job->state;
    TRY(sheet_add(sheet, job->profile, slice));
    return export_check_size(job->profile, sheet->ranks,
                             (double)(sheet->strands.count * sheet->metrics.count), MOST_FILES,
                             "files");
}

static struct error *make_folders(const struct export_job *job, struct text_vector *metrics,
                                  struct text_vector *folders)
{
    const struct sheet *sheet = job->state;
    vector_for_each (metric, &sheet->metrics)
        TRY(words_add_identifier(
            metrics, *metric == METRIC_TIME ? "TIME" : metric_name(job->profile, *metric), "_-."));
    if (metrics->count == 1)
        return text_list_add(folders, "%s", job->folder);
    vector_for_each (name, metrics) {
        TRY(text_list_add(folders, "%s/" FOLDER_PREFIX "%s", job->folder, *name));
        if (mkdir(folders->items[folders->count - 1], 0777))
            return error_cannot_write(job->path);
    }
    return NULL;
}

struct seat {
    uint32_t node, thread;
};

/* TAU's pprof stops at the first number that is missing. */
static struct seat seat_after(struct seat seat, const struct strand *strand)
{
    return strand->rank == strand[-1].rank ? (struct seat){seat.node, seat.thread + 1}
                                           : (struct seat){seat.node + 1, 0};
}

static bool is_renumbered(const struct strands *strands)
{
    struct seat seat = {0};
    vector_for_each (strand, strands) {
        seat = strand == strands->items ? seat : seat_after(seat, strand);
        if (seat.node != strand->rank || seat.thread != strand->thread)
            return true;
    }
    return false;
}

static struct error *write_folder(struct export_job *job)
{
    const struct sheet *sheet = job->state;
    AUTO(text_list) struct text_vector metrics = {0};
    AUTO(text_list) struct text_vector folders = {0};
    AUTO(tau_common) struct tau_common common = {.profile = job->profile, .sheet = sheet};
    AUTO_FREE char *path = NULL;
    if (is_renumbered(&sheet->strands))
        TRY(quality_warn(&job->profile->quality,
                         "TAU's numbers can have no gaps, so its nodes and threads are not the "
                         "ranks and threads of that number; the metadata has the real ones"));
    TRY(make_folders(job, &metrics, &folders));
    TRY(tau_common_fill(&common));
    struct seat seat = {0};
    vector_for_each (strand, &sheet->strands) {
        AUTO(tau_profile) struct tau_profile profile = {.common = &common, .strand = strand};
        TRY(tau_profile_fill(&profile));
        seat = strand == sheet->strands.items ? seat : seat_after(seat, strand);
        for (size_t column = 0; column < MIN(metrics.count, folders.count); column++) {
            TRY(text_set(&path, "%s/profile.%u.0.%u", folders.items[column], seat.node,
                         seat.thread));
            AUTO_FCLOSE FILE *file = fopen(path, "wxe");
            if (!file)
                return error_cannot_write(job->path);
            TRY(tau_profile_print(&profile, file, column, metrics.items[column]));
            if (fflush(file) || ferror(file) || fclose(TAKE(file)))
                return error_cannot_write(job->path);
        }
    }
    return NULL;
}

static bool holds_only_ours(const char *path, bool is_top)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    AUTO_FREE char *inner = NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, ".."))
            continue;
        struct stat status;
        AUTO_ERROR struct error *error = text_set(&inner, "%s/%s", path, name);
        if (error || lstat(inner, &status))
            return false;
        bool is_ours =
            S_ISDIR(status.st_mode)
                ? is_top && text_starts_with(name, FOLDER_PREFIX) && holds_only_ours(inner, false)
                : S_ISREG(status.st_mode) &&
                      !fnmatch("profile.+([0-9]).0.+([0-9])", name, FNM_EXTMATCH) &&
                      export_is_ours(inner, 0, "");
        if (!is_ours)
            return false;
    }
    return folder != NULL;
}

static bool recognises(const char *path)
{
    return holds_only_ours(path, true);
}

static void deinit(void *state)
{
    sheet_deinit(state);
}

const struct exporter tau_exporter = {
    .name = "tau",
    .suffix = ".tau",
    .hint = "open it with: paraprof %s",
    .is_folder = true,
    .needs = {.events = true, .calls = true},
    .state_size = sizeof(struct sheet),
    .recognises = recognises,
    .add = add,
    .write = write_folder,
    .deinit = deinit,
};
