/* How large a rank's trace would be, by the counts and times in its profile. */
#ifndef RANKPROF_PROFILE_TRACE_SIZE_H
#define RANKPROF_PROFILE_TRACE_SIZE_H

#include "format/rank.h"

/* In bytes; NAN if the rank's calls or regions were not counted, though a trace would have them. */
double trace_size_estimate(const struct rank *rank);

#endif
