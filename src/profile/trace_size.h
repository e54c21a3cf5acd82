/* How large a rank's trace would be, by the counts and times in its profile. */
#ifndef RANKPROF_PROFILE_TRACE_SIZE_H
#define RANKPROF_PROFILE_TRACE_SIZE_H

#include "format/rank.h"

/* A tight loop of tests that find nothing is one event, and a profile cannot tell how many were in
 * such loops. So these are the bytes if all were, and if none was. */
struct trace_size {
    double least, most;
};

/* NAN if the rank's calls or regions were not counted, though a trace would have them. */
struct trace_size trace_size_estimate(const struct rank *rank);

#endif
