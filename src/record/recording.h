/* The state of one rank's recording, which follow.c, drain.c and watch.c work on. */
#ifndef RANKPROF_RECORD_RECORDING_H
#define RANKPROF_RECORD_RECORDING_H

#include <sched.h>

#include "record/account.h"
#include "record/call_tree.h"
#include "record/clock.h"
#include "record/gauge.h"
#include "record/lanes.h"
#include "record/notice.h"
#include "record/openmp_lanes.h"
#include "record/procfs.h"
#include "record/regions/seat.h"
#include "record/stack_reader.h"
#include "record/timeline.h"

struct process {
    pid_t pid, parent;
    char *program; /* NULL between an exec and its first mapping */
    struct address_space space;
    size_t threads; /* that are being followed */
    bool leader_ended;
    uint64_t rss_bytes;
    struct u32_vector free_lanes; /* records of its ended threads */

    /* What may have happened unseen. */
    bool missed_threads, missed_children;
    bool missed_maps;  /* likely: read them now */
    bool suspect_maps; /* unlikely: read them when a stack does not unwind */
};

struct weight_key {
    uint32_t node, metric;
};
DEFINE_MAP(weight_index, struct weight_key, bool); /* in the order of the thread's weights */

struct thread {
    struct process *process;
    pid_t tid;
    size_t index;               /* of its record in the rank */
    struct rank_ledger earlier; /* of the threads that had this record before */
    uint64_t earlier_slices;
    uint64_t start_ns, end_ns;
    bool ended;
    struct weight_index weights;

    struct gauges gauges;
    struct rank_counts earlier_counts;
    struct weight_index hits; /* the same for its hits, with the counter for the metric */

    struct sampler sampler;
    struct ring_plan planned; /* what that was last asked for */
    bool missed_news;         /* it may have forked or executed while it had no ring */
    bool is_muted;            /* its ring does not wake us */
    uint64_t sampled_ns;      /* when last */
    uint64_t on_cpu_before;   /* its timer was opened */
    struct stack_reader stacks;
    struct openmp_seat openmp;
    struct regions_seat regions;

    int schedstat_fd, stat_fd, syscall_fd;
    struct account account;
    uint64_t slices;
    uint64_t looked_ns, detailed_ns; /* when it was last polled, and last in full */
    enum procfs_activity activity;   /* at that look */
    uint32_t blocked_node;
    uint64_t ring_stamp;
    cpu_set_t cpus[4];
};

DEFINE_VECTOR(descriptors, int);
DEFINE_VECTOR(process_vector, struct process *);
DEFINE_VECTOR(thread_vector, struct thread *);

struct recording {
    struct rank rank;
    struct notices *notices;
    struct epoch epoch;
    struct sampling sampling;
    struct budget budget;
    int epoll_fd; /* an event's data is its thread */

    const struct event_set *events;   /* NULL if none were asked for */
    struct descriptors family_totals; /* by counter; -1 where there is none */
    uint64_t events_warned_of;        /* bits by event */

    struct lanes lanes;
    struct openmp_lanes openmp;
    struct io_totals *io;     /* NULL unless asked for */
    struct heap_totals *heap; /* NULL unless asked for */
    struct paths *paths; /* NULL unless a probe needs call paths; the recorder's loop owns it */
    struct regions *regions;
    struct tracing *tracing; /* NULL unless a trace is being written */

    struct process_vector processes;
    struct thread_vector threads;
    uint64_t newest_thread_ns;
    uint64_t lost_samples; /* of ended threads */
    uint64_t restless_ns;  /* when a working thread was last found to have slept */

    struct module_vector modules;
    struct call_tree tree;
    struct timeline timeline;
    struct live_memory memory;
    struct walk walk;
    struct shortcuts shortcuts;
    uint8_t spare[RING_MAX_RECORD];
};

/* Its clock starts here. The sampling and the budget are for the caller to set. */
MUST_USE struct error *recording_create(struct notices *notices, struct recording **recording);
/* After follow_end_all. */
void recording_destroy(struct recording *recording);
void recording_restart_clock(struct recording *recording);

static inline struct rank_thread *thread_record(struct recording *recording,
                                                const struct thread *thread)
{
    return &recording->rank.threads.items[thread->index];
}

/* Adds one sample that stands for `value_ns`. */
MUST_USE struct error *recording_add(struct recording *recording, struct thread *thread,
                                     uint32_t node, enum rank_metric metric, uint64_t time_ns,
                                     uint64_t value_ns);

/* For one that was taken in a pause. It is in no figure, but others may have waited meanwhile. */
MUST_USE struct error *recording_pass_over(struct recording *recording, struct thread *thread,
                                           uint32_t node, enum rank_metric metric, uint64_t time_ns,
                                           uint64_t value_ns);

/* Whether the walk just made deserves another try, because the mappings were read anew. */
MUST_USE struct error *recording_mend_maps(struct recording *recording, struct thread *thread,
                                           bool *again);

#endif
