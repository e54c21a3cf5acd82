/* Where and how the program runs, for the profile's header. */
#ifndef RANKPROF_RECORD_HOST_H
#define RANKPROF_RECORD_HOST_H

#include <sched.h>

#include "format/rank.h"

/* Fills in the host, its CPUs and their speed, the machine, the directory, the binding and the
 * threading settings. Takes about 0.2 ms. */
MUST_USE struct error *host_describe(struct rank_info *info);

/* The time for which anything has run on the CPUs that we are bound to, summed; 0 if not known. */
uint64_t host_busy_ns(void);

/* Raises one of our own limits as far as we may. */
void host_raise_limit(unsigned resource);

/* Replaces `*text` by a list such as "0-3,8". */
MUST_USE struct error *host_format_cpus(const cpu_set_t *cpus, size_t size, char **text);

#endif
