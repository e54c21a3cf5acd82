/*
 * The process that the launcher knows:  supervisor -> recorder -> program.
 *
 * It passes on the signals that the program did not get itself, and collects the program's status
 * whatever becomes of the recorder.
 */
#ifndef RANKPROF_RECORD_SUPERVISOR_H
#define RANKPROF_RECORD_SUPERVISOR_H

#include "record/job.h"

/* Returns the program's wait status, with all signals blocked. If no recorder can be started, this
 * process becomes the program. */
int supervisor_run(struct job *job);

#endif
