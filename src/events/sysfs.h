/* Events as the kernel describes them in a PMU's folder, which perf writes as PMU/TERMS/. */
#ifndef RANKPROF_EVENTS_SYSFS_H
#define RANKPROF_EVENTS_SYSFS_H

#include "events/events.h"

/* Whether the PMU has an event of that name. */
bool sysfs_has_event(const struct machine *machine, const struct core_pmu *pmu, const char *name);

/* `terms` is as in "event=0xc7,umask=1,edge", or "mem-loads", and shorter than EVENT_NAME_SIZE. */
MUST_USE struct error *sysfs_encode(const struct machine *machine, const struct core_pmu *pmu,
                                    const char *terms, struct encoding *encoding);

#endif
