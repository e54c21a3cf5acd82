/* Puts a thread's regions and waits into its lane's ring. Only for a member that `is_traced`. */
#ifndef RANKPROF_PROBE_OPENMP_TRACE_H
#define RANKPROF_PROBE_OPENMP_TRACE_H

#include "probe/openmp_member.h"

static inline bool openmp_is_traced(void)
{
    return trace_control && trace_control->wants_openmp;
}

/* For a new lane and its ring's memory, which can be NULL. Sets `is_traced`, or stops the trace. */
void openmp_trace_begin(struct member *member, void *memory);

/* When the lane will have no further thread. */
void openmp_trace_end(struct member *member);

/* The member has just joined its innermost level. */
void openmp_trace_enter(struct member *member, uint64_t entered, unsigned size);

/* These end the member's present wait, if it has one. So they come before its span ends. */
void openmp_trace_leave(struct member *member, uint64_t left);
void openmp_trace_wait(struct member *member, uint64_t left, bool however_brief);

/* For a worker, which has to ask its team when the region ended. */
void openmp_trace_leave_late(struct member *member, uint64_t now);

#endif
