/* Polls threads through /proc for what no timer sees: sleep, waits for a CPU, and memory. */
#ifndef RANKPROF_RECORD_WATCH_H
#define RANKPROF_RECORD_WATCH_H

#include "record/recording.h"

/* One look at every thread. To be a fair sample of their sleep, its time must not depend on them.
 */
MUST_USE struct error *watch_threads(struct recording *recording);

/* Brings every thread's record up to date, for a checkpoint. */
MUST_USE struct error *watch_settle(struct recording *recording);

/* The same just after a pause or a resumption, with a mark in the timeline. */
MUST_USE struct error *watch_switch(struct recording *recording);

/* The same for a thread that may be gone. */
void watch_last(struct recording *recording, struct thread *thread);

/* Notes a thread's name, program and binding. */
MUST_USE struct error *watch_describe(struct recording *recording, struct thread *thread,
                                      const struct procfs_stat *stat);

#endif
