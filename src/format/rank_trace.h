/*
 * One rank's trace, decoded: the content of a trace file. docs/format.md has the bytes.
 *
 * The file is append-only and needs no other, since a killed job's trace is newer than its rank
 * file. It has no holes: whatever stopped it, each thread's events are a prefix of what happened.
 * All zeroes is an empty one. In a trace that was read from a file every index is in range.
 */
#ifndef RANKPROF_FORMAT_RANK_TRACE_H
#define RANKPROF_FORMAT_RANK_TRACE_H

#include "format/rank.h"

#define TRACE_NONE UINT32_MAX

/* A thread's calls do not overlap. One that was under way at the end lasts until then. */
struct traced_call {
    uint64_t entered, left;
    uint32_t site;
    uint32_t repeats; /* 1, or more for a tight loop of tests that found nothing */
};

struct call_index {
    uint32_t thread, call; /* the call is TRACE_NONE if there was none */
};

/* This rank's part in a message or a collective operation. */
struct traced_operation {
    uint64_t sent, received;          /* bytes */
    struct call_index started, ended; /* equal if it blocks; there is always a `started` */
    uint32_t communicator;            /* TRACE_NONE if it is not known */
    /* In the world: a message's other side, as it turned out, or a collective's root. Negative if
     * there is none, or it is not known. */
    int32_t peer;
    union {
        int32_t tag;       /* of a message, as it turned out */
        uint32_t sequence; /* of a collective on its communicator, from 1; 0 if not known */
    };
    uint8_t part; /* enum meeting_part */
    bool is_cancelled;
};

static inline bool operation_is_message(const struct traced_operation *operation)
{
    return operation->part == MEETING_SEND || operation->part == MEETING_RECEIVE;
}

struct traced_communicator {
    uint64_t id;         /* the same in all its members; 0 if its creation was not seen */
    uint32_t size, rank; /* of both groups, if it is inter; this rank's own in its group */
    bool is_inter, is_window;
};

/* One thread's part in one instance of a parallel region. Those of a thread nest. */
struct traced_region {
    uint64_t entered, left;
    uint32_t construct;
    uint32_t node;   /* the call path that opened it */
    uint32_t opener; /* the thread that did; TRACE_NONE if it is not known */
    uint32_t team;   /* its size */
};

/* A wait inside a region: at a barrier, for tasks or for a lock. A thread's do not overlap. */
struct traced_wait {
    uint64_t entered, left;
    uint32_t construct;
};

struct traced_sample {
    uint64_t time;
    uint32_t node;
    uint32_t value_us : 28, metric : 4; /* the time that it stands for; enum rank_metric */
};

DEFINE_VECTOR(traced_calls, struct traced_call);
DEFINE_VECTOR(traced_operations, struct traced_operation);
DEFINE_VECTOR(traced_communicators, struct traced_communicator);
DEFINE_VECTOR(traced_regions, struct traced_region);
DEFINE_VECTOR(traced_waits, struct traced_wait);
DEFINE_VECTOR(traced_samples, struct traced_sample);

/* Each list is in the order of its beginnings. */
struct traced_thread {
    uint64_t pid, tid; /* by which it is found in the rank file */
    struct traced_calls calls;
    struct traced_regions regions;
    struct traced_waits waits;
    struct traced_samples samples;
    bool ends_in_call; /* its last was under way at the end; rank_trace_write forgets this */
};
DEFINE_VECTOR(traced_threads, struct traced_thread);

void traced_thread_deinit(struct traced_thread *thread);

/* How many of a thread's regions were entered at `time` or before. */
size_t traced_regions_begun_by(const struct traced_regions *regions, uint64_t time);

/* One moment on two clocks: that of the events, and the host's calendar. */
struct trace_beacon {
    uint64_t ticks;
    uint64_t monotonic_ns, unix_ns;
};
DEFINE_VECTOR(trace_beacons, struct trace_beacon);

enum trace_ending {
    TRACE_CUT,      /* still being written, killed or damaged */
    TRACE_COMPLETE, /* up to the program's end, even if that was a crash */
    TRACE_LIMITED,  /* by --trace-limit */
    TRACE_STOPPED,  /* for the `reason` given, such as a full disk */
};

/* Times are ticks of a clock that the ranks of a host share. */
struct rank_trace {
    /* What the events' indexes mean. Only these parts are filled: `info.rank`, `info.host`,
     * `modules`, `frames`, `nodes`, `mpi.sites`, `mpi.world_*` and `openmp.constructs`. */
    struct rank names;
    struct trace_beacons beacons; /* at least two, in order; the first is the program's start */
    uint64_t until;               /* all threads' events are there up to this time */
    enum trace_ending ending;
    char *reason;      /* or NULL */
    char *filter;      /* that left calls out, as it was given; or NULL */
    bool is_unmatched; /* some messages are missing, so the rest cannot be paired by their order */
    bool is_paused;    /* MPI_Pcontrol left calls out */
    struct traced_threads threads;
    struct traced_communicators communicators;
    struct traced_operations operations; /* in the order of their starts */
};

void rank_trace_deinit(struct rank_trace *trace);

/* Fills an empty trace from `size` bytes at `offset`. Any bytes are safe to pass, and damage costs
 * only what follows it. Thread-safe. */
MUST_USE struct error *rank_trace_read(int fd, uint64_t offset, uint64_t size,
                                       struct rank_trace *trace);

/* The same without the events, whose threads stay empty. It takes little memory. */
MUST_USE struct error *rank_trace_read_names(int fd, uint64_t offset, uint64_t size,
                                             struct rank_trace *trace);

/* The bytes of memory that reading it would take, found without decoding it. */
MUST_USE struct error *rank_trace_measure(int fd, uint64_t offset, uint64_t size, uint64_t *bytes);

/* The inverse of rank_trace_read, for tools that make traces up or alter them. */
MUST_USE struct error *rank_trace_write(int fd, const struct rank_trace *trace);

#endif
