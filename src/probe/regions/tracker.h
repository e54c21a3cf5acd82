/* A thread that is in named regions, by its own calls or as an OpenMP worker. */
#ifndef RANKPROF_PROBE_REGIONS_TRACKER_H
#define RANKPROF_PROBE_REGIONS_TRACKER_H

#include "probe/regions/tables.h"

/* All of these keep errno. In a signal handler that has interrupted one, they do nothing. */

void regions_begin(const struct region_name *name);

/* An empty name is the innermost region's, or the innermost block's. */
void regions_end(const struct region_name *name);

/* Puts a worker in its opener's context, from that time on. */
void regions_adopt(uint32_t context, uint64_t ticks);

/* The thread is about to open its first OpenMP region. */
void regions_end_prelude(void);

#endif
