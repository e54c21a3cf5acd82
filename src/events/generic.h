/* The names that perf gives to the kernel's own hardware, cache and software events. */
#ifndef RANKPROF_EVENTS_GENERIC_H
#define RANKPROF_EVENTS_GENERIC_H

#include <stdbool.h>
#include <stdint.h>

/* A list of them ends with one that has no name. */
struct generic_event {
    const char *name;
    const char *alias; /* or NULL */
    uint32_t type;
    uint32_t config;
    double peak_rate;
    const char *role; /* or NULL */
};

/* All but the cache events, whose names are put together. */
extern const struct generic_event generic_events[];

#define GENERIC_CACHE_NAMES 42
#define GENERIC_NAME_SIZE 40

/* The usual spelling of the n-th cache event. False where perf has none, as for stores to code. */
bool generic_cache_name(unsigned n, char name[GENERIC_NAME_SIZE]);

/* Ignores case. A cache event comes back with no name. */
bool generic_find(const char *name, struct generic_event *found);

/* The same by the kernel's numbers. */
bool generic_find_code(uint32_t type, uint64_t config, struct generic_event *found);

/* Whether it happens in kernel mode alone, and so reads 0 in user mode. */
bool generic_needs_kernel(uint32_t type, uint64_t config);

#endif
