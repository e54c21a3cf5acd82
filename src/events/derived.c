#include "events/derived.h"

#include <stddef.h>

/* Each ratio has roles of its own, which presets.c gives only to events that belong together. */
const struct derived_metric derived_metrics[] = {
    {"ipc", "IPC", "instructions per cycle", "instructions", "cycles", 1, false},
    {"gflops", "GFLOP/s", "billion floating-point operations a second", "flops", NULL, 1e-9, false},
    {"dp_gflops", "DP GFLOP/s", "billion double-precision operations a second", "dp-flops", NULL,
     1e-9, false},
    {"sp_gflops", "SP GFLOP/s", "billion single-precision operations a second", "sp-flops", NULL,
     1e-9, false},
    {"vector_share", "Vector", "share of arithmetic instructions that work on vectors",
     "vector-instructions", "fp-instructions", 1, true},
    {"l1d_miss_rate", "L1 miss", "level 1 data cache misses per access", "l1d-misses",
     "l1d-accesses", 1, true},
    {"l1d_load_miss_rate", "L1 load miss", "level 1 data cache misses per load", "l1d-load-misses",
     "l1d-loads", 1, true},
    {"llc_miss_rate", "LLC miss", "last-level cache misses per access", "llc-misses",
     "llc-accesses", 1, true},
    {"llc_load_miss_rate", "LLC load miss", "last-level cache misses per load", "llc-load-misses",
     "llc-loads", 1, true},
    {"cache_miss_rate", "Cache miss",
     "cache-misses per cache-references, at a level set by the CPU", "cache-misses",
     "cache-references", 1, true},
    {"branch_miss_rate", "Branch miss", "mispredictions per branch", "branch-misses", "branches", 1,
     true},
    {"memory_gb_per_s", "Memory GB/s", "billion bytes read from memory a second", "memory-bytes",
     NULL, 1e-9, false},
    {"arithmetic_intensity", "FLOP/byte", "floating-point operations per byte from memory", "flops",
     "memory-bytes", 1, false},
    {0},
};
