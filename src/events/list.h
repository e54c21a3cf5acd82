/* prof-run --list-events: what really opens. */
#ifndef RANKPROF_EVENTS_LIST_H
#define RANKPROF_EVENTS_LIST_H

#include <stdio.h>

#include "events/events.h"

/* With a NULL or empty `filter`, an overview. Otherwise the events that have it in their name or
 * description, or every one for "all". `sampling` is as for event_set_probe. The caller checks
 * `out` for errors. */
MUST_USE struct error *events_list(FILE *out, const char *filter,
                                   const struct perf_event_attr *sampling);

/* The same for a machine that is already described. */
MUST_USE struct error *events_list_on(const struct machine *machine, FILE *out, const char *filter,
                                      const struct perf_event_attr *sampling);

#endif
