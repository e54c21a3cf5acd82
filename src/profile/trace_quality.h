/* The size and the state of a launch's traces, told without reading them. */
#ifndef RANKPROF_PROFILE_TRACE_QUALITY_H
#define RANKPROF_PROFILE_TRACE_QUALITY_H

#include "profile/quality.h"

MUST_USE struct error *trace_quality_add_rank(struct quality *quality, const struct slice *slice,
                                              const struct launch *launch);
MUST_USE struct error *trace_quality_conclude(struct quality *quality);

/* The worst of its ranks: "complete", "limited", "stopped" or "cut". NULL without a trace. */
const char *trace_quality_ending(const struct quality *quality);

#endif
