/* How large a rank's trace would be, by the counts and times in its profile. */
#ifndef RANKPROF_PROFILE_TRACE_SIZE_H
#define RANKPROF_PROFILE_TRACE_SIZE_H

#include "format/rank.h"

/* A tight loop of tests that find nothing is one event, and a brief wait for a lock or for tasks is
 * none. A profile cannot tell how many were such, so it gives bytes from one extreme to the other.
 */
struct trace_size {
    double least, most;
};

/* NAN if the rank's calls or regions were not counted, though a trace would have them. */
struct trace_size trace_size_estimate(const struct rank *rank);

#endif
