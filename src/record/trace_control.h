/* The recorder's word to the probe on whether to trace, and what. */
#ifndef RANKPROF_RECORD_TRACE_CONTROL_H
#define RANKPROF_RECORD_TRACE_CONTROL_H

#include "probe/trace_shared.h"
#include "record/trace_filter.h"

/* In the recorder, before the program starts. Without it the probe traces nothing. */
void trace_control_start(struct trace_control *control, const struct trace_filter *filter,
                         bool sees_mpi);

/* For whoever knows that the rings will not be emptied again. */
void trace_control_stop(struct trace_control *control);

#endif
