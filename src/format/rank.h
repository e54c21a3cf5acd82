/*
 * What one rank recorded: the content of a rank file, in memory. docs/format.md has the bytes.
 *
 * A `struct rank` owns all that it points to; all zeroes is an empty one. In a rank that was read
 * from a file no string is NULL and every index is in range. Times count from the program's start.
 */
#ifndef RANKPROF_FORMAT_RANK_H
#define RANKPROF_FORMAT_RANK_H

#include "format/rank_heap.h"
#include "format/rank_io.h"
#include "format/rank_meetings.h"
#include "format/rank_mpi.h"
#include "format/rank_openmp.h"
#include "format/rank_regions.h"

enum rank_ending {
    RANK_UNFINISHED, /* a checkpoint: still running, or killed along with its recorder */
    RANK_EXITED,     /* `status` is the exit status */
    RANK_SIGNALLED,  /* `status` is the signal */
};

#define RANK_MAX_RANKS (1 << 24)

struct rank_info {
    uint64_t rank;
    uint64_t ranks; /* in the launch; 0 if the launcher does not say */
    uint64_t started_unix_ns;
    uint64_t wall_ns;
    uint64_t ending; /* enum rank_ending */
    uint64_t status;
    uint64_t period_ns; /* of the timer; 0 if this rank could not be sampled */
    uint64_t lost_samples;
    /* The kernel's total for the program and the children it waited for; 0 while unfinished. What
     * exceeds the threads' sum ran in threads or processes too short-lived to follow. */
    uint64_t cpu_ns;
    uint64_t max_rss_bytes; /* of its largest process */
    uint64_t recorder_cpu_ns;
    uint64_t recorder_rss_bytes;
    uint64_t host_cpus;    /* that were online; 0 if not known */
    uint64_t cpus_busy_ns; /* the time that anything ran on `cpus`, summed; 0 if not known */
    /* For the estimate of the overhead. Each is 0 if not known. */
    uint64_t interrupt_ns;  /* that a timer's interrupt takes from a thread on this host */
    uint64_t clock_read_ps; /* that clock_gettime takes there */
    uint64_t copied_bytes;  /* of stack, in all samples */
    /* Of its trace, as of this save. The notes say why one has stopped. */
    uint64_t is_traced;
    uint64_t trace_ending; /* enum trace_ending */
    uint64_t trace_bytes, trace_until_ns;
    char *host;
    char *machine; /* as uname -m */
    char *launcher;
    char *label;
    char *directory;
    char *cpus;                     /* the binding at start, as in "0-3,8" */
    struct text_vector command;     /* argv */
    struct text_vector environment; /* NAME=value, of the settings that steer threading */
    struct text_vector notes;       /* what went wrong while recording, and the fix: for the user */
};

/* An ELF file that the program ran code from. */
struct rank_module {
    char *path; /* as it was mapped, or "[vdso]", or "[anonymous]" for generated code */
    char *id;   /* binary_id() of it; "" if the file could not be read */
};

/* Frame 0 stands for callers that are not known. Below the root it marks a cut stack; further down,
 * a gap. As a leaf it is an address in no known mapping. Its module and address mean nothing. */
#define RANK_UNKNOWN_FRAME 0

struct rank_frame {
    uint32_t module;
    /* The ELF virtual address of a byte of the instruction: the sampled one, or the call. It needs
     * no adjustment before a look-up. In a module without an id it is a file offset. */
    uint64_t address;
};

/* Node 0 is the root, the empty call path. Its parent and frame mean nothing. */
#define RANK_ROOT_NODE 0
#define RANK_MAX_DEPTH 1024

struct rank_node {
    uint32_t parent; /* less than this node's index */
    uint32_t frame;
};

enum rank_metric {
    RANK_USER,    /* timer samples in user mode */
    RANK_KERNEL,  /* timer samples in the kernel, where that is allowed, at the user's call path */
    RANK_BLOCKED, /* looks at a sleeping thread */
    RANK_METRIC_COUNT,
};

/* The first three are the metrics. */
enum rank_state {
    RANK_RUNQUEUE = RANK_METRIC_COUNT, /* waiting for a CPU */
    RANK_UNSAMPLED, /* in user mode while no timer was watching, or its samples were lost */
    RANK_STATE_COUNT,
};

/* The kernel's account of a thread. The states are disjoint and add up to its wall time. */
struct rank_ledger {
    uint64_t ns[RANK_STATE_COUNT];
};

/*
 * Samples say where; the ledger says how long. To get seconds, share out a thread's ledger entry
 * for a metric among its weights of that metric, in proportion to `value`. With no such weight,
 * that time has no call path.
 */
struct rank_weight {
    uint32_t node;
    uint32_t metric;
    uint64_t samples;
    uint64_t value; /* the nanoseconds that those samples stand for */
};

/* The ledger so far. The thread's start and end are implied marks. An entry can fall back a little,
 * since the kernel's accounts lag. */
struct rank_mark {
    uint64_t time_ns;
    struct rank_ledger ledger;
};

/* One sample, drawn fairly from a stretch of neighbours; `value_us` is the sum of them all. */
struct rank_moment {
    uint64_t time_ms;
    uint64_t value_us;
    uint32_t node;
    uint32_t metric;
};

#define RANK_MAX_EVENTS 64
#define RANK_MAX_COUNTERS 64

struct rank_term {
    uint32_t counter; /* indexes the rank's counters, and each thread's counts */
    int32_t weight;
};
DEFINE_VECTOR(rank_terms, struct rank_term);

/* Something that the user asked to have counted: the weighted sum of some counters. Ranks on
 * different CPUs can define one name differently. */
struct rank_event {
    char *name;    /* as it was asked for */
    char *role;    /* what derived metrics know it as, such as "cycles"; or "" */
    char *problem; /* why it was not measured, and the fix; "" if it was */
    struct rank_terms terms;
};

struct rank_counter {
    char *name;
    /* Events that are in no thread's count, since they came before it was found. Known for
     * software counters only, and 0 otherwise. */
    uint64_t missed;
};

/* One thread's reading of a counter. It took turns with others if `running_ns` is the less; then
 * its total is about value x enabled / running. If only `running_ns` is 0, the total is unknown. */
struct rank_count {
    uint64_t value;
    uint64_t enabled_ns; /* the thread's time on a CPU since it was found */
    uint64_t running_ns;
};

/*
 * A counter's overflow samples at one call path. As with weights, share out the thread's total in
 * proportion to `value`. Hits at the root stand for events that no sample saw. With no hits, the
 * total has no call path.
 */
struct rank_hit {
    uint32_t node;
    uint32_t counter;
    uint64_t samples;
    uint64_t value; /* the events that those samples stand for */
    double squares; /* the sum of each one's part of that, squared: periods change during a run */
};

DEFINE_VECTOR(rank_events, struct rank_event);
DEFINE_VECTOR(rank_counters, struct rank_counter);
DEFINE_VECTOR(rank_counts, struct rank_count);
DEFINE_VECTOR(rank_hits, struct rank_hit);
DEFINE_VECTOR(rank_weights, struct rank_weight);
DEFINE_VECTOR(rank_marks, struct rank_mark);
DEFINE_VECTOR(rank_moments, struct rank_moment);

struct rank_thread {
    uint64_t pid, tid; /* equal in a process's main thread */
    uint64_t parent_pid;
    uint64_t start_ns, end_ns;
    uint64_t timeslices; /* how often it was given a CPU; 0 if not known */
    char *name;          /* the kernel's name for it, last seen */
    char *program;       /* the path of its process's executable, last seen */
    char *cpus;          /* its binding, last seen */
    struct rank_ledger ledger;
    struct rank_weights weights;
    struct rank_marks marks;     /* in order of time */
    struct rank_moments moments; /* in order of time, to within a drain of the rings */
    struct rank_counts counts;   /* one for each of the rank's counters */
    struct rank_hits hits;
    struct rank_thread_mpi mpi;
    struct rank_thread_openmp openmp;
};

/* The highest resident size seen since the point before. */
struct rank_memory_point {
    uint64_t time_ms;
    uint64_t rss_bytes;
};

DEFINE_VECTOR(rank_modules, struct rank_module);
DEFINE_VECTOR(rank_frames, struct rank_frame);
DEFINE_VECTOR(rank_nodes, struct rank_node);
DEFINE_VECTOR(rank_threads, struct rank_thread);
DEFINE_VECTOR(rank_memory, struct rank_memory_point);

struct rank {
    struct rank_info info;
    struct rank_modules modules;
    struct rank_frames frames;
    struct rank_nodes nodes;
    struct rank_threads threads; /* the first is the one that prof-run started; no other order */
    struct rank_memory memory;
    struct rank_events events;
    struct rank_counters counters;
    struct rank_mpi mpi;
    struct rank_meetings meetings;
    struct rank_openmp openmp;
    struct rank_io io;
    struct rank_heap heap;
    struct rank_regions regions;
    struct rank_pauses pauses;
};

/* Adds the unknown frame and the root node to an empty rank. */
MUST_USE struct error *rank_init(struct rank *rank);
void rank_deinit(struct rank *rank);

void rank_thread_deinit(struct rank_thread *thread);
void rank_event_list_deinit(struct rank_events *events);

#endif
