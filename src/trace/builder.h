/* What the steps from trace files to a `struct trace` share. Private to this folder. */
#ifndef RANKPROF_TRACE_BUILDER_H
#define RANKPROF_TRACE_BUILDER_H

#include "trace/trace.h"

/* Later than any run ends, and small enough for sums and differences of times. */
#define TRACE_LATEST (UINT64_C(1) << 60)

/* Why a rank's communication is not all there, the gravest first. */
enum gap {
    GAP_FOREIGN,
    GAP_UNREADABLE,
    GAP_UNTRACED,
    GAP_NO_ROOM,
    GAP_IN_REGION,
    GAP_LIMITED,
    GAP_STOPPED,
    GAP_CUT,
    GAP_FILTERED,
    GAP_PAUSED,
    GAP_PAUSED_BY_MPI,
    GAP_UNMATCHED,
    GAP_UNCOUNTED,
    GAP_COUNT,
};

/* The clock that some ranks share: as a rule, all those of a host. */
struct host_timer {
    const char *host;
    uint32_t namesake; /* an earlier one of that host, or TRACE_NONE */
    struct trace_beacon origin;
    double tick_ns; /* 0 while it has only ranks with no trace */
};

struct rank_notes {
    bool is_finished; /* it ended in no call, whose messages could be missing */
    uint32_t timer;
    uint32_t world_rank;       /* by MPI, which can differ from the launcher's number */
    struct u32_vector streams; /* of each operation, or TRACE_NONE; see streams.c */
};

/* The messages that MPI keeps in order. Ranks are MPI's own. */
struct stream_key {
    uint32_t communicator, sender, receiver, tag;
};

struct stream_end {
    uint32_t count;
    uint32_t sure;  /* how many of the first are known to have taken a message each */
    uint32_t rank;  /* an index, if there is a count */
    uint32_t local; /* the communicator in that rank's file; TRACE_NONE if they were several */
};

struct stream {
    struct stream_end sends, receives;
};

struct site_name {
    uint32_t function, path;
};

struct construct_name {
    uint32_t kind, path, body;
};

DEFINE_VECTOR(host_timers, struct host_timer);
DEFINE_VECTOR(rank_notes_list, struct rank_notes);
DEFINE_MAP(timers_by_host, const char *, uint32_t);
DEFINE_MAP(streams, struct stream_key, struct stream);
DEFINE_MAP(site_names, struct site_name, bool);
DEFINE_MAP(construct_names, struct construct_name, bool);
DEFINE_MAP(communicator_ids, uint64_t, bool); /* true if its members disagree about it */

struct trace_room {
    uint64_t limit, used; /* bytes */
    bool drops_ranks;     /* that are not selected */
    bool drops_time;      /* outside `from` and `to` */
    uint64_t from, to;
};

struct trace_builder {
    struct trace_room room;
    struct rank_notes_list notes; /* of each rank */
    struct host_timers timers;
    struct timers_by_host timers_by_host; /* the last of each */
    /* These three have the indexes of the trace's lists. */
    struct site_names sites;
    struct construct_names constructs;
    struct communicator_ids communicators;
    struct streams streams;

    uint64_t world_size;
    bool has_worlds; /* several ranks have one number in MPI */
    struct spans gaps[GAP_COUNT];
    struct error *first_damage;
    uint64_t reversed; /* meetings that were given up, since they ended before they began */
};

static inline uint64_t trace_time_of(double seconds)
{
    const double ns = seconds * 1e9 + 0.5;
    return ns <= 0 ? 0 : ns < (double)TRACE_LATEST ? (uint64_t)ns : TRACE_LATEST;
}

/* The call that completed it. NULL if there is none, or that call never returned. */
static inline const struct traced_call *
operation_completion(const struct trace_rank *rank, const struct traced_operation *operation)
{
    const struct traced_call *call = trace_call(rank, operation->ended);
    return call && call->left < rank->until ? call : NULL;
}

/* room.c. The first decides how much of the launch is loaded. */
MUST_USE struct error *room_plan(struct trace_room *room, const struct profile *profile);
MUST_USE struct error *room_charge(struct trace_room *room, const struct trace_rank *rank);
/* window.c: drops the events that lie wholly outside the room's time. */
MUST_USE struct error *rank_cut_to_window(struct trace_rank *rank, struct rank_notes *notes,
                                          const struct trace_room *room);

/* timers.c. `file` is NULL for a rank with no trace. */
MUST_USE struct error *timers_join(struct trace_builder *builder, const char *host,
                                   const struct rank_trace *file, uint32_t *timer);
void timer_convert(const struct host_timer *timer, uint64_t started_unix_ns,
                   struct trace_rank *rank);
/* Changes every time of the rank's by a function that never falls. */
void rank_retime(struct trace_rank *rank, uint64_t (*map)(void *context, uint64_t time),
                 void *context);

/* names.c: turns the file's indexes into the trace's, in a rank that has taken its events. */
MUST_USE struct error *names_translate(struct trace *trace, struct profile *profile,
                                       const struct slice *slice, const struct rank *names,
                                       struct trace_rank *rank);

/* threads.c. The first takes the events out of the file, which can be empty. The others come when
 * all times are the launch's. */
MUST_USE struct error *threads_take(struct trace_rank *rank, struct rank_trace *file,
                                    const struct slice *slice, struct profile *profile);
MUST_USE struct error *threads_add_moments(struct trace_rank *rank, const struct slice *slice,
                                           const struct code *code);
void threads_set_lifetimes(struct trace_rank *rank, const struct slice *slice);

/* communicators.c: gives the trace's index for each one in the file, or TRACE_NONE. */
MUST_USE struct error *communicators_join(struct trace *trace, const struct rank_trace *file,
                                          uint32_t rank, struct u32_vector *indexes);

/* streams.c: for the last rank, whose operations still have the file's communicators. Leaves each
 * message's number within its stream in the rank's `meetings`. */
MUST_USE struct error *streams_number(struct trace *trace, const struct u32_vector *communicators);

MUST_USE struct error *messages_pair(struct trace *trace);
MUST_USE struct error *collectives_gather(struct trace *trace);

/* load.c: adds a rank. */
MUST_USE struct error *rank_load(struct trace *trace, struct profile *profile,
                                 const struct slice *slice);

/* alignment.c */
MUST_USE struct error *clocks_align_hosts(struct trace *trace);
/* gates.c: gives up each meeting that some party leaves too early, and returns their number. */
uint64_t meetings_drop_reversed(struct trace *trace);

/* shortfall.c */
MUST_USE struct error *shortfall_tell(struct trace *trace, struct profile *profile);

#endif
