/* The kinds that the OpenMP probe, the recorder and the rank file share. Their numbers are stored.
 */
#ifndef RANKPROF_FORMAT_OPENMP_KINDS_H
#define RANKPROF_FORMAT_OPENMP_KINDS_H

#include <stdbool.h>

enum construct_kind {
    CONSTRUCT_OTHER,    /* of a later release */
    CONSTRUCT_REGION,   /* a parallel region, with its closing barrier */
    CONSTRUCT_BARRIER,  /* an explicit one, or the end of a worksharing construct */
    CONSTRUCT_TASKWAIT, /* also the end of a task group */
    CONSTRUCT_CRITICAL, /* this and all below are locks */
    CONSTRUCT_LOCK,
    CONSTRUCT_ORDERED,
    CONSTRUCT_ATOMIC, /* an update or a reduction that the runtime does under a lock */
    CONSTRUCT_KIND_COUNT,
};

/* What a thread does in a region. Outside all regions it is serial, or an idle worker. */
enum openmp_state {
    OPENMP_UNKNOWN, /* of a sample only: the probe's log did not have that moment */
    /* The region's body or a task, wherever that runs. At a lock: while holding it. Calls into the
     * runtime that wait for nobody, such as for a loop's next chunk, show only on the stack. */
    OPENMP_WORK,
    /* Until the team's last thread arrives, the tasks are done or the lock is had. It makes no
     * difference whether the thread spins or sleeps. */
    OPENMP_WAIT,
    /* From a region's opening to its body, and from a barrier's last arrival to its end. Also all
     * the time at a barrier that ends within about 20 us of the last: too brief to look into. */
    OPENMP_OVERHEAD,
    OPENMP_PRELUDE, /* of a sample only: before the first region that its thread opened */
    OPENMP_STATE_COUNT,
};

static inline bool openmp_state_is_timed(unsigned state)
{
    return state >= OPENMP_WORK && state <= OPENMP_OVERHEAD;
}

/* How a stretch ended: a thread's work from the region's start or a barrier to the next barrier. */
enum lateness {
    LATENESS_EVEN,  /* the whole team arrived within 10 us and a 32nd of the stretch */
    LATENESS_EARLY, /* nearer to the first arrival than to the last */
    LATENESS_LATE,
    LATENESS_COUNT,
};

#endif
