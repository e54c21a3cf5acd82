/* The perf events of one thread: a ring that hears what it maps and starts, a timer that puts its
 * samples there too, and a doorbell that wakes us for new threads and processes. */
#ifndef RANKPROF_RECORD_SAMPLER_H
#define RANKPROF_RECORD_SAMPLER_H

#include "record/budget.h"
#include "record/perf_event.h"
#include "record/ring.h"

struct sampling {
    uint64_t period_ns; /* 0 if this machine lets us take no samples */
    bool kernel;        /* time in the kernel is sampled too */
    unsigned max_rate;  /* sampling_max_rate() at the start */
    unsigned counters;  /* that take samples besides the timer */
    bool hardware;      /* some of those are, so each thread needs a second ring */
};

/* Finds out what we may do. The error names the true cause and the fix. */
MUST_USE struct error *sampling_probe(struct sampling *sampling, unsigned rate);

/* Faster than this, sampling takes over a tenth of the program's time. */
#define SAMPLING_MAX_RATE 10000

/* At most that, and what the kernel will not throttle. It lowers its cap by itself under load. */
unsigned sampling_max_rate(void);

/* Samples a second of all a thread's counters: one or two get the timer's rate, and more share. */
double sampling_counter_rate(const struct sampling *sampling);

/* More than a sample holds beside its stack. */
#define SAMPLER_RECORD_MARGIN 512

struct sampler {
    int fd, timer_fd, doorbell_fd;
    struct ring ring, doorbell;
    struct ring_plan plan; /* what it got, which can be less than was asked for */
};

#define SAMPLER_CLOSED ((struct sampler){.fd = -1, .timer_fd = -1, .doorbell_fd = -1})

/* Starts at once, or `at_exec`. On failure the sampler is closed; ESRCH means the thread is gone.
 */
MUST_USE struct error *sampler_init(struct sampler *sampler, const struct sampling *sampling,
                                    pid_t tid, struct ring_plan plan, bool at_exec);
void sampler_deinit(struct sampler *sampler);

/* Replaces the timer by one with the plan's copy size and eagerness. The ring misses nothing. On
 * failure the sampler is closed. */
MUST_USE struct error *sampler_retime(struct sampler *sampler, const struct sampling *sampling,
                                      pid_t tid, struct ring_plan plan);

/* How long a busy thread takes to write so much; 0 if counters can do so at any moment. */
uint64_t sampler_span_ns(const struct sampler *sampler, const struct sampling *sampling,
                         size_t bytes);

/* How long the ring can be left alone after a drain, whatever the thread does. */
uint64_t sampler_patience_ns(const struct sampler *sampler, const struct sampling *sampling);

/* Whether the thread has started another, or ended, since this was last asked. */
bool sampler_has_rung(struct sampler *sampler);

/* The thread's time on a CPU under this timer, time stolen by a hypervisor included. Works after
 * the thread's end too. It interrupts a running thread. */
uint64_t sampler_on_cpu_ns(const struct sampler *sampler);

#endif
