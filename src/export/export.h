/* Writes a launch in another tool's format. An exporter is a fold over the ranks, like a view. */
#ifndef RANKPROF_EXPORT_EXPORT_H
#define RANKPROF_EXPORT_EXPORT_H

#include <stdio.h>

#include "output/progress.h"
#include "trace/trace.h"

struct export_job {
    struct profile *profile;
    /* For one that `wants_trace`: concluded before `write`, and made of samples if the launch was
     * not traced. The exporter leaves out what is not selected in it. Otherwise NULL. */
    const struct trace *trace;
    /* Both are temporary, and get their real names only if `write` succeeds. */
    FILE *file;         /* unless `is_folder` */
    const char *folder; /* if so; empty at first */
    const char *path;   /* the real name, for messages */
    void *state;        /* the exporter's; starts as zeroes */
};

struct exporter {
    const char *name;   /* as in --export */
    const char *suffix; /* of the default path */
    const char *hint;   /* how to open it, with %s for the path, quoted for a shell */
    bool is_folder, wants_trace;
    bool needs_suffix;  /* its readers go by the name */
    struct needs needs; /* besides those of the trace */
    size_t state_size;
    /* NULL, or why this build cannot write it, and the fix. */
    const char *unavailable;
    /* Whether the file or folder at the path is an earlier export of ours and nothing more, so
     * that it may be replaced. */
    bool (*recognises)(const char *path);
    /* Can be NULL. With `needs.every_rank` it also gets ranks that are not selected. */
    struct error *(*add)(struct export_job *job, const struct slice *slice);
    struct error *(*write)(struct export_job *job); /* code_label has run */
    void (*deinit)(void *state);                    /* can be NULL */
};

extern const struct exporter pprof_exporter, callgrind_exporter, speedscope_exporter, tau_exporter,
    cube_exporter, otf2_exporter, perfetto_exporter;

/* Ends with NULL. */
extern const struct exporter *const exporters[];

/* Reads the launch into the exporter. Errors in writing to `file` are left for the caller to find.
 * The job has an open profile, with the needs of export_needs, and its `file` or `folder`. */
MUST_USE struct error *export_write(const struct exporter *exporter, struct export_job *job,
                                    struct progress *progress);
struct needs export_needs(const struct exporter *exporter, const struct launch *launch);

/* Exporters put this near the start of a file, to know it again. */
#define EXPORT_CREATOR "rankprof " RANKPROF_VERSION

/* Whether a file, which may be gzipped, has `start` at `offset`, and our name in its first 4 KiB.
 */
bool export_is_ours(const char *path, size_t offset, const char *start);

#endif
