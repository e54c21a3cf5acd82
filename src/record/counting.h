/* A rank's events: which of them can be counted, and what its threads' gauges add up to. */
#ifndef RANKPROF_RECORD_COUNTING_H
#define RANKPROF_RECORD_COUNTING_H

#include "record/recording.h"

/* Tries the events, notes them in the rank and sets `sampling.counters`. `refusal` is why no perf
 * event opens at all, or NULL. The set must outlive the recording. */
MUST_USE struct error *counting_begin(struct recording *recording, struct event_set *set,
                                      const struct error *refusal, pid_t program);

/* One warning for the events that are known not to be measured and have had none yet. */
void counting_warn(struct recording *recording, enum topic topic);

void counting_attach(struct recording *recording, struct thread *thread, bool at_exec);

/* Its counters go on counting, but take no samples. */
void counting_detach(struct recording *recording, struct thread *thread);

MUST_USE struct error *counting_add_sample(struct recording *recording, struct thread *thread,
                                           struct gauge *gauge, const struct sample *sample,
                                           uint32_t node, bool is_paused);

/* Writes the thread's totals into its record. `last` is for its end. */
MUST_USE struct error *counting_read(struct recording *recording, struct thread *thread, bool last);

/* Before a save: reads the threads, and decides which events can be believed. */
MUST_USE struct error *counting_settle(struct recording *recording);

#endif
