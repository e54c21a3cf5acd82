/* The CPUs' own events that presets are made of, under libpfm4's names. They are kept here since
 * an older libpfm4 lacks the newer CPUs, and one built for x86 has no Arm events. */
#ifndef RANKPROF_EVENTS_NATIVE_H
#define RANKPROF_EVENTS_NATIVE_H

#include "events/machine.h"

/* A list of them ends with one that has no name. */
struct native_event {
    const char *name;
    unsigned cpus;
    uint32_t config;
    double peak_rate;
    const char *generic; /* the name of the generic event that is the same thing, or NULL */
};

extern const struct native_event native_events[];

/* The first on any of `cpus`, or NULL. */
const struct native_event *native_find(const char *name, unsigned cpus);
const struct native_event *native_find_code(uint64_t config, unsigned cpus);
const struct native_event *native_find_generic(const char *generic, unsigned cpus);

/* Names that differ between generations, or are too long for a table. */
#define FP_ARITH(masks) "FP_ARITH_INST_RETIRED:" masks
#define FP_ARITH_PACKED(precision)                                                                 \
    "128B_PACKED_" precision ":256B_PACKED_" precision ":512B_PACKED_" precision
#define ZEN_L1D_MISSES "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X"
#define ZEN_L2_STATUS(masks) "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:" masks
#define ZEN_ACCESSES "LS_DISPATCH:LD_ST_DISPATCH:STORE_DISPATCH:LD_DISPATCH"
#define ZEN_DEMAND_FROM_MEMORY "demand fills from memory"
#define ZEN_DEMAND_PAST_L2 "demand fills from beyond L2"
#define ZEN_ALL_FROM_MEMORY "all L1 fills from memory"
#define ZEN_HARDWARE_FROM_MEMORY "L1 hardware prefetches from memory"
#define ZEN_SOFTWARE_FROM_MEMORY "software prefetches from memory"
#define ZEN_L2_FROM_MEMORY "L2 prefetches that miss L3"
#define ZEN_TLB_MISSES "all L1 data TLB misses"

#endif
