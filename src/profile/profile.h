/*
 * One launch, read a rank at a time. Only a few ranks are in memory at once; what is kept of the
 * others is the code they share, and a few facts about the run.
 *
 *     profile_open
 *     profile_next, until it gives NULL
 *     profile_conclude
 */
#ifndef RANKPROF_PROFILE_PROFILE_H
#define RANKPROF_PROFILE_PROFILE_H

#include "profile/intake.h"
#include "profile/quality.h"

/* What a view needs besides seconds by call path. */
struct needs {
    bool timeline; /* marks, moments and memory, on one clock, which takes a look at every file */
    bool events, meetings;
    bool addresses;  /* each cost's node is its own */
    bool calls;      /* it shows MPI's counts, so their gaps need warnings */
    bool no_samples; /* without --time, so their faults need no warnings */
    bool every_rank; /* is read, and the view applies the selection of ranks itself */
    bool hosts;      /* of all ranks, selected or not, which also takes a look at every file */
};

DEFINE_VECTOR(host_list, const char *);

struct profile {
    const struct launch *launch;
    const struct selection *selection;
    struct code code;
    struct quality quality;
    struct measures measures; /* empty unless events are needed */

    /* Of the ranks read so far. */
    struct ranks_by_text hosts, bindings;
    uint32_t fewest_threads, most_threads;
    double wall_s, max_rss_bytes; /* the highest of a rank */
    bool any_thread;

    bool timeline, events, calls, every_rank;
    struct host_list rank_hosts; /* if needed: interned, by rank; NULL where there is no file */
    struct launch_survey survey; /* only with a timeline */
    struct u32_vector wanted;    /* the ranks to read */
    size_t files_done;           /* of those */
    struct atlas atlas;
    struct intake *intake;
    struct slice slice;
};

/* `launch` and `selection` must outlive it. Call profile_deinit after a failure too. */
MUST_USE struct error *profile_open(struct profile *profile, const struct launch *launch,
                                    const struct selection *selection, struct needs needs);
void profile_deinit(struct profile *profile);

/* The next selected rank that can be read, valid until the next call; NULL after the last. */
MUST_USE struct error *profile_next(struct profile *profile, const struct slice **slice);

/* Completes `quality`. Fails if the selection held nothing. */
MUST_USE struct error *profile_conclude(struct profile *profile);

/* A command as it could be typed in a shell. Sets `*text` as text_set does. */
MUST_USE struct error *command_format(const struct text_vector *command, char **text);

#define TIMESTAMP_SIZE 40

/* ISO 8601, in local time with its offset. */
void timestamp_format(uint64_t unix_ns, char text[TIMESTAMP_SIZE]);

#endif
