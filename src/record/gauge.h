/*
 * The counters of one thread. One perf event both counts and samples, since a second would take a
 * second hardware counter. Software events put their samples in the sampler's ring. Hardware events
 * share one of their own, since before Linux 6.2 the two kinds cannot use the same.
 */
#ifndef RANKPROF_RECORD_GAUGE_H
#define RANKPROF_RECORD_GAUGE_H

#include "events/events.h"
#include "record/pace.h"
#include "record/sampler.h"

/* One counter on one kind of core. */
struct gauge {
    uint32_t counter, encoding;
    bool sampled;
    int fd; /* -1 if it could not be opened */
    uint64_t id;
    struct rank_count replaced; /* what its earlier events counted */
    struct rank_count total;    /* at the last reading, those included */
    uint64_t stopped_ns;        /* of that running time */
    uint64_t stopped_since;
    struct pace pace;
    uint64_t sampled_count; /* the total at its last sample */
    uint64_t slack;         /* events since then that were in periods which a change cut short */
};

DEFINE_VECTOR(gauge_vector, struct gauge);

/* All zeroes is none. */
struct gauges {
    struct gauge_vector all;
    size_t copy_size;
    struct ring ring;          /* as large as the sampler's */
    int ring_fd;               /* that of one of the gauges, while the ring is mapped */
    struct u64_vector retired; /* ids whose samples may still be in the ring */
};

void gauges_deinit(struct gauges *gauges);

/* Starts the wanted counters, or fits them to a sampler that has changed; that can be closed. After
 * a failure the others go on. */
MUST_USE struct error *gauges_attach(struct gauges *gauges, const struct event_set *set,
                                     const struct sampling *sampling, const struct sampler *sampler,
                                     pid_t tid, bool at_exec);

/* Whether a sample with this id is a counter's. `*gauge` is NULL if it is of no more use. */
bool gauges_find(const struct gauges *gauges, uint64_t id, struct gauge **gauge);

/* Returns the events that the sample stands for. `*unseen` gets those whose samples were lost. */
uint64_t gauge_add_sample(struct gauge *gauge, uint64_t count, uint64_t enabled_ns,
                          uint64_t *unseen);

/* The kernel stops an event that fires too often until the next tick, but goes on saying that it
 * runs. */
void gauge_throttle(struct gauge *gauge, bool begins, uint64_t time_ns);

/* After the ring has been drained. */
void gauges_drained(struct gauges *gauges);

/* Updates the totals, after the thread's end too, and the periods if there is room for samples. */
void gauges_read(struct gauges *gauges);

/* After the last reading: the events since its last sample, if their samples were lost. */
uint64_t gauge_unseen_tail(const struct gauge *gauge);

/* One counter's total over all kinds of core; all zeroes if a part could not be opened. */
struct rank_count gauges_total(const struct gauges *gauges, uint32_t counter);

#endif
