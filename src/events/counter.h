/* From an encoding to a counter. */
#ifndef RANKPROF_EVENTS_COUNTER_H
#define RANKPROF_EVENTS_COUNTER_H

#include "events/events.h"

/* Leaves out its name and modes. One thing gets one encoding, however it was named, so that its
 * names can share a counter. */
struct counter counter_make(const struct machine *machine, struct encoding encoding);

/* Whatever their modes. */
bool counter_same_events(const struct counter *a, const struct counter *b);

#endif
