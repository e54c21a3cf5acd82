/* How the memory that we may lock is shared among threads' rings. */
#ifndef RANKPROF_RECORD_BUDGET_H
#define RANKPROF_RECORD_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that a sample can hold beside its registers. */
#define BUDGET_MAX_COPY 65024

struct ring_plan {
    size_t pages;     /* of data */
    size_t page_size; /* in bytes */
    size_t copy_size; /* stack bytes in each sample */
    bool eager;       /* wake us for every sample, not when the ring is nearly full */
    bool doorbell;    /* a second ring wakes us for new threads; without one, every record does */
};

struct budget {
    size_t pages;        /* for this rank */
    size_t wanted_pages; /* for one ring, at this sampling rate */
    size_t threads;      /* that the pages are divided among */
    size_t page_size;
};

/* In bytes, but for `cpus`. */
struct lock_limits {
    size_t page_size, cpus;
    size_t pool_per_cpu; /* kernel.perf_event_mlock_kb */
    size_t own;          /* ulimit -l */
};

/* From the limits, a host's ranks and the OpenMP settings. */
struct budget budget_divide(const struct lock_limits *limits, unsigned local_ranks,
                            uint64_t period_ns);

/* The same from this host's limits. */
struct budget budget_estimate(unsigned local_ranks, uint64_t period_ns);

/* Divides anew if there are more threads than was planned for. */
void budget_admit(struct budget *budget, size_t threads);

/* For when there is less than it seemed. False if the rings are as small as they can be. */
bool budget_halve(struct budget *budget);

/* The best for a thread that needs so much stack and perhaps prompt attention. */
struct ring_plan budget_plan(const struct budget *budget, size_t copy_size, bool eager);

/* Many threads never get busy, or not for long, and a large ring takes time to set up. */
void ring_plan_for_idle(struct ring_plan *plan, const struct budget *budget);

/* The same within half the memory; false if there is no such plan. */
bool ring_plan_halve(struct ring_plan *plan);

size_t ring_plan_max_copy(const struct ring_plan *plan);

#endif
