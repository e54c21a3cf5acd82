/* One followed thread, from its start to its end. */
#ifndef RANKPROF_RECORD_THREAD_H
#define RANKPROF_RECORD_THREAD_H

#include "record/recording.h"

/* From this many records on, a thread continues the record of an ended one of its process, and a
 * process that ends with no sample leaves none. */
#define THREAD_THRIFTY_RECORDS 1024
#define THREAD_MAX_RECORDS 32768

#define THREAD_START_UNKNOWN UINT64_MAX

/* Adds it to the recording, with no sampler yet. One that is gone already is left out. */
MUST_USE struct error *thread_begin(struct recording *recording, struct process *process, pid_t tid,
                                    uint64_t start_ns);

/* Gives it the sampler that the budget and its stacks call for. Drain its ring first. */
void thread_attach(struct recording *recording, struct thread *thread, bool at_exec);

/* A ring wakes us each time so much was written to it, even just after a drain. So that of a busy
 * thread is muted if it can be. Returns how soon it must then be drained, or else UINT64_MAX. */
uint64_t thread_mute(struct recording *recording, struct thread *thread, uint64_t now);

/* A thread that calls exec gets its process's id. */
void thread_take_over(struct thread *thread);

/* Whether only its events have ended, as at a set-user-ID exec. If so it goes on unsampled. */
bool thread_survives(struct recording *recording, struct thread *thread);

/* Closes its record and frees it. The caller takes it off the list. */
void thread_end(struct recording *recording, struct thread *thread);

#endif
