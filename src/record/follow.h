/* Keeps up with the program's threads and processes. */
#ifndef RANKPROF_RECORD_FOLLOW_H
#define RANKPROF_RECORD_FOLLOW_H

#include "record/recording.h"

/* The first process, which has yet to exec. */
MUST_USE struct error *follow_program(struct recording *recording, pid_t pid);

/* A thread or process that `parent` started. Known ones are ignored. */
MUST_USE struct error *follow_started(struct recording *recording, struct process *parent,
                                      pid_t pid, pid_t tid, uint64_t time_ns);

/* After a drain: lets ended threads go, gives the rest their samplers, and looks in /proc for
 * whatever may have happened unseen. */
MUST_USE struct error *follow_catch_up(struct recording *recording);

void follow_end_all(struct recording *recording);

/* NULL if it is not, or no longer, being followed. */
struct process *follow_process(const struct recording *recording, pid_t pid);

#endif
