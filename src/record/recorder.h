/* The recorder's process: the program's parent. */
#ifndef RANKPROF_RECORD_RECORDER_H
#define RANKPROF_RECORD_RECORDER_H

#include "record/job.h"

/* Starts the program and records it to its end, which it leaves unreaped for the supervisor.
 * Expects all signals blocked. Closes `ready_fd` once the program's process exists. */
void recorder_run(const struct job *job, int ready_fd);

#endif
