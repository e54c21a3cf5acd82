/*
 * What every probe may ask: which named regions the calling thread is in, and whether recording is
 * paused. All of it keeps errno, and is safe in signal handlers and before constructors have run.
 *
 * The names that start with rankprof_ are exported, for the probes in other libraries.
 */
#ifndef RANKPROF_PROBE_REGIONS_STATE_H
#define RANKPROF_PROBE_REGIONS_STATE_H

#include <stddef.h>

#include "probe/functions.h"
#include "probe/regions/switches.h"

extern EXPORTED _Thread_local uint32_t rankprof_context __attribute__((tls_model("initial-exec")));

/* Until the recorder's have been looked for, these seem paused, which leads to the functions. */
extern EXPORTED struct switches *_Atomic rankprof_switches;

/* The recorder's, or ones that never switch. */
EXPORTED RARE struct switches *rankprof_find_switches(void);
EXPORTED RARE uint64_t rankprof_recorded(uint64_t from, uint64_t to);

/* Below 65536, and 0 outside all regions. An OpenMP worker has that of its region's opener. */
static inline uint32_t regions_context(void)
{
    return rankprof_context;
}

static inline uint64_t regions_switch_count(void)
{
    return atomic_load_explicit(
        &atomic_load_explicit(&rankprof_switches, memory_order_relaxed)->count,
        memory_order_relaxed);
}

static inline bool regions_are_paused(void)
{
    return UNLIKELY(regions_switch_count() & 1) && rankprof_find_switches()->count & 1;
}

/* The ticks between two times that were in no pause. `to` must not be the earlier. */
static inline uint64_t regions_recorded(uint64_t from, uint64_t to)
{
    return UNLIKELY(regions_switch_count()) ? rankprof_recorded(from, to) : to - from;
}

/* For the main probe only. Whether the switches are the recorder's; if so, a part of its file. */
bool regions_attach(void);
void *regions_map(size_t offset, size_t size);

#endif
