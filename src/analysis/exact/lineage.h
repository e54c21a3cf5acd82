/* Follows each stall back through other stalls to the work or the call at its root. */
#ifndef RANKPROF_ANALYSIS_EXACT_LINEAGE_H
#define RANKPROF_ANALYSIS_EXACT_LINEAGE_H

#include "analysis/exact/course.h"

/* Appends, in no order, delays that add up to the selected stalls. */
MUST_USE struct error *course_explain(const struct course *course, const struct code *code,
                                      struct delays *delays);

#endif
