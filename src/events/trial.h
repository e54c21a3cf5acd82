/* An event that opens may still never count, as in emulators and some virtual machines. */
#ifndef RANKPROF_EVENTS_TRIAL_H
#define RANKPROF_EVENTS_TRIAL_H

#include "events/events.h"

/* Whether any of a probed set's counters moves during a millisecond or so of scalar and vector
 * arithmetic, unpredictable branches and scattered accesses to fresh memory. */
bool trial_counts(const struct event_set *set);

#endif
