/* Whether the probe saw a run's OpenMP regions, and if not, why. A part of `struct quality`. */
#ifndef RANKPROF_PROFILE_OPENMP_QUALITY_H
#define RANKPROF_PROFILE_OPENMP_QUALITY_H

#include "profile/quality.h"

MUST_USE struct error *openmp_quality_add_rank(struct quality *quality, const struct slice *slice);

/* For a view that needs the probe's times, after its last rank. */
MUST_USE struct error *openmp_quality_warn(struct quality *quality);

#endif
