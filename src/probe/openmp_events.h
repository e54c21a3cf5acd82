/* What happens to a thread in an OpenMP program, in the same terms for both runtimes. */
#ifndef RANKPROF_PROBE_OPENMP_EVENTS_H
#define RANKPROF_PROBE_OPENMP_EVENTS_H

#include "probe/openmp_member.h"

/*
 * The opener calls open, enter, arrive and close; a worker only enter and arrive. The opening lasts
 * until the close. Without one, the region is not observed and has only its close. `stack` is the
 * same address whenever the same path leads here.
 */
struct opening *openmp_open(word caller, word body, word data, word stack);
void openmp_enter(struct opening *opening, unsigned size); /* a worker's is only for a trace */
void openmp_close(void);

/* At a barrier, which is the closing one if `caller` is 0. Only the others are departed from. */
void openmp_arrive(word caller);
void openmp_depart(void);

/* Starts to wait for tasks or a lock. */
void openmp_await(enum construct_kind kind, word caller, word lock);
/* Goes back to work: under that lock, or with 0 as before. Also takes back an arrival. */
void openmp_proceed(word lock);
void openmp_release(word lock);

/* Turns to a task, or with 0 to a new one. Returns what leads back to the one that it leaves. */
uint64_t openmp_switch_task(uint64_t task);

/* At a thread's end, which can be at a closing barrier. */
void openmp_retire(struct member *member);

#endif
