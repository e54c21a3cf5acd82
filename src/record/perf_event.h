/* The kinds of perf event that we open. Each starts at once, or `at_exec`, in user mode only. */
#ifndef RANKPROF_RECORD_PERF_EVENT_H
#define RANKPROF_RECORD_PERF_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Counts nothing until its type and config are set. */
struct perf_event_attr count_event(bool at_exec);

/* The same, and takes samples that perf_record_parse can read. */
struct perf_event_attr sample_event(uint64_t period, size_t copy_size, bool at_exec);

/* A sampling event that is only opened to see whether it can be. */
struct perf_event_attr trial_event(void);

/* Returns the descriptor, or -1 with errno. Thread 0 is the calling one. */
int event_open(struct perf_event_attr attr, pid_t tid);

/* As the kernel lays it out, in samples too. */
struct event_reading {
    uint64_t count, enabled_ns, running_ns, id;
};

/* Works after the thread's end too. It interrupts a running thread. */
bool event_read(int fd, struct event_reading *reading);

#endif
