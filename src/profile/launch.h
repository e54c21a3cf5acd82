/* Finds launches on disk, and the one that a PROFILE argument means. */
#ifndef RANKPROF_PROFILE_LAUNCH_H
#define RANKPROF_PROFILE_LAUNCH_H

#include "format/reader.h"
#include "pack/reader.h"

/* Owns all that it points to; all zeroes is an empty one. */
struct launch {
    char *path;               /* of its folder, or of the packed file */
    struct pack *pack;        /* or NULL */
    char *name;               /* of its folder */
    char *archive;            /* the folder of saved modules, which need not exist */
    struct u32_vector ranks;  /* that have a file, ascending; at least one */
    struct u32_vector traced; /* those of them that have a trace too, ascending */
    struct rank first;        /* the info of the lowest readable rank, unless `damage` is set */
    struct error *damage;     /* why no rank can be read */
    uint64_t started_unix_ns;
};

DEFINE_VECTOR(launches, struct launch);

void launch_deinit(struct launch *launch);
void launch_list_deinit(struct launches *list);

/* The launches that `profile` names, oldest first and at least one. It is an -o folder, one
 * launch's folder, a packed file, FOLDER/LABEL, or a label or launch in the default folder. */
MUST_USE struct error *launch_list_find(const char *profile, struct launches *list);

/* The newest of those. Fails if none of its ranks can be read: an older one is no substitute. */
MUST_USE struct error *launch_find(const char *profile, struct launch *launch);

/* The same for the newest two. */
MUST_USE struct error *launch_find_last_two(const char *profile, struct launch *older,
                                            struct launch *newer);

/* Thread-safe. */
MUST_USE struct error *launch_read_rank(const struct launch *launch, uint32_t number,
                                        enum rank_extent extent, struct rank *rank);

/* A rank's trace, as rank_trace_read takes it. All zeroes is none. */
struct launch_trace {
    int fd;
    uint64_t offset, size; /* a running job's trace can grow past this */
    char *name;            /* for messages */
};

/* These two are thread-safe. The error names the file. */
bool launch_has_trace(const struct launch *launch, uint32_t number);
MUST_USE struct error *launch_open_trace(const struct launch *launch, uint32_t number,
                                         struct launch_trace *trace);
void launch_trace_deinit(struct launch_trace *trace);

/* Whether it was traced, and then packed without its traces. */
bool launch_lost_traces(const struct launch *launch);

/* What only a look at every rank's info can tell. */
struct launch_survey {
    uint64_t started_unix_ns, ended_unix_ns;
    uint64_t longest_wall_ns;
    uint64_t readable, expected, unfinished, signalled, failed;
};

struct launch_survey launch_survey(const struct launch *launch);

#endif
