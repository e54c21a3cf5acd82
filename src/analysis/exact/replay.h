/* Replays a run on a network that has no latency and infinite bandwidth. */
#ifndef RANKPROF_ANALYSIS_EXACT_REPLAY_H
#define RANKPROF_ANALYSIS_EXACT_REPLAY_H

#include "analysis/exact/course.h"

/* How much sooner the time that the course looks at would be over. NAN if several threads of a
 * rank call MPI, since the trace does not say how those depend on each other. */
MUST_USE struct error *course_replay(const struct course *course, double *saved_s);

#endif
