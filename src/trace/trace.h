/*
 * The events of a launch on one clock, with the parties of each message and collective put
 * together. It is a fold like a view, and is held in memory.
 *
 *     trace_add, for each slice
 *     trace_conclude
 *
 * A rank that has no trace file gets the samples of its rank file's timeline, and no other events.
 */
#ifndef RANKPROF_TRACE_TRACE_H
#define RANKPROF_TRACE_TRACE_H

#include "format/rank_trace.h"
#include "profile/profile.h"

/* A place from which an MPI function is called, on whichever rank. */
struct trace_site {
    const char *name;  /* such as "MPI_Send" */
    uint32_t function; /* in the code */
    uint32_t path;     /* of the calling frame, as from code_frame_path */
    enum call_kind kind;
};

struct trace_construct {
    enum construct_kind kind;
    uint32_t path, body; /* likewise, of its two frames */
};

struct trace_communicator {
    uint64_t id;
    bool is_inter, is_window;
    /* World ranks by their ranks in it; TRACE_NONE if not known. Those of both groups of an
     * intercommunicator are in the world's order. */
    struct u32_vector members;
};

struct trace_thread {
    uint32_t number; /* as in --thread, and also its index */
    enum role role;
    bool is_selected;
    const char *name;
    uint64_t began, ended;
    struct traced_thread events;
};
DEFINE_VECTOR(trace_threads, struct trace_thread);

/*
 * The lists are those of its file, changed in place: times are nanoseconds from the launch's start;
 * `site`, `construct` and `communicator` index the trace's lists; and `node` is a path of the code,
 * as it is shown. An operation on a communicator whose creation was not seen has none.
 */
struct trace_rank {
    uint32_t number; /* in the world */
    const char *host;
    bool is_selected, is_traced;
    bool is_matched; /* its messages could be paired; collectives need only `is_traced` */
    enum trace_ending ending;
    uint64_t began, until;
    struct trace_threads threads;
    struct traced_operations operations;
    struct u32_vector meetings; /* of each operation; TRACE_NONE if it was not paired */
};

struct trace_party {
    uint32_t rank, operation; /* both are indexes */
};

/* A stretch of `parties`: a message's sender and then its receiver, or a collective's members by
 * their world ranks. Each has a call that started it; some can lack one that ended it. */
struct trace_meeting {
    uint32_t first, count;
    bool is_whole; /* no member is missing */
};

DEFINE_VECTOR(trace_sites, struct trace_site);
DEFINE_VECTOR(trace_constructs, struct trace_construct);
DEFINE_VECTOR(trace_communicators, struct trace_communicator);
DEFINE_VECTOR(trace_ranks, struct trace_rank);
DEFINE_VECTOR(trace_parties, struct trace_party);
DEFINE_VECTOR(trace_meetings, struct trace_meeting);

/* All zeroes is ready for the first rank. */
struct trace {
    struct trace_sites sites;
    struct trace_constructs constructs;
    struct trace_communicators communicators;
    struct trace_ranks ranks; /* ascending */
    struct trace_parties parties;
    struct trace_meetings meetings;
    uint64_t started_unix_ns;
    uint64_t from, to; /* the selected window of time, within the run; events outside it are kept */

    /* Why it does not hold the whole run's communication, in a clause; NULL if it does. Then every
     * rank is there and matched, and no message arrives before it was sent. */
    const char *shortfall;
    uint64_t whole_until; /* up to which it does hold it all: UINT64_MAX if there is no shortfall */
    /* The most that two hosts' times can still differ by: 0 for one host, and infinite where
     * nothing but their calendars ties them. */
    double clock_error_s;
    struct trace_builder *builder;
};

/* Whether any of its ranks has a trace file. */
bool trace_exists(const struct launch *launch);
/* The bytes of those files. */
uint64_t trace_size(const struct launch *launch);

/* The profile needs `timeline`, and `every_rank` for messages to find their other side. Of a launch
 * that would not fit in memory it keeps only the selected ranks, and then only the selected time,
 * which is a shortfall. If that is still too much, it refuses before it reads any events. */
MUST_USE struct error *trace_add(struct trace *trace, struct profile *profile,
                                 const struct slice *slice);

/* Matches, aligns the clocks, and puts warnings into the profile's quality. */
MUST_USE struct error *trace_conclude(struct trace *trace, struct profile *profile);
void trace_deinit(struct trace *trace);

/* NULL if the launch has no such rank. */
const struct trace_rank *trace_find_rank(const struct trace *trace, uint32_t number);

/* Whether more than one of its threads calls MPI. */
static inline bool trace_rank_has_several_callers(const struct trace_rank *rank)
{
    size_t callers = 0;
    vector_for_each (thread, &rank->threads)
        callers += thread->events.calls.count > 0;
    return callers > 1;
}

/* NULL for one that never happened. */
static inline const struct traced_call *trace_call(const struct trace_rank *rank,
                                                   struct call_index index)
{
    return index.call == TRACE_NONE
               ? NULL
               : &rank->threads.items[index.thread].events.calls.items[index.call];
}

#endif
