/* How long each call waited, and how much of each site's time is therefore waiting. */
#ifndef RANKPROF_ANALYSIS_HOLDUPS_H
#define RANKPROF_ANALYSIS_HOLDUPS_H

#include "analysis/meetings.h"

/* Fills an empty list, and sets the waits of posts and spots. `*estimated_s` is the selected
 * waiting that rests on durations alone. */
MUST_USE struct error *holdups_find(struct meetings *meetings, struct holdups *holdups,
                                    double *estimated_s);

#endif
