#include "events/native.h"

#include <string.h>

const struct native_event native_events[] = {
    {"CPU_CLK_UNHALTED:THREAD_P", CPU_INTEL, 0x003c, 4e9, "cycles"},
    {"INST_RETIRED:ANY_P", CPU_INTEL, 0x00c0, 1e10, "instructions"},
    {"BR_INST_RETIRED:ALL_BRANCHES", CPU_INTEL, 0x00c4, 2e9, "branches"},
    {"BR_MISP_RETIRED:ALL_BRANCHES", CPU_INTEL, 0x00c5, 2e8, "branch-misses"},
    {"BR_MISP_RETIRED:COND", CPU_SKYLAKE, 0x01c5, 2e8, NULL},
    {"BR_MISP_RETIRED:COND", CPU_ICE_LAKE | CPU_SAPPHIRE_RAPIDS, 0x11c5, 2e8, NULL},
    {FP_ARITH("SCALAR_DOUBLE"), CPU_XEON, 0x01c7, 8e9, NULL},
    {FP_ARITH("SCALAR_SINGLE"), CPU_XEON, 0x02c7, 8e9, NULL},
    {FP_ARITH("128B_PACKED_DOUBLE"), CPU_XEON, 0x04c7, 8e9, NULL},
    {FP_ARITH("128B_PACKED_SINGLE"), CPU_XEON, 0x08c7, 8e9, NULL},
    {FP_ARITH("256B_PACKED_DOUBLE"), CPU_XEON, 0x10c7, 8e9, NULL},
    {FP_ARITH("256B_PACKED_SINGLE"), CPU_XEON, 0x20c7, 8e9, NULL},
    {FP_ARITH("512B_PACKED_DOUBLE"), CPU_XEON, 0x40c7, 8e9, NULL},
    {FP_ARITH("512B_PACKED_SINGLE"), CPU_XEON, 0x80c7, 8e9, NULL},
    /* Unions of the unit masks above, which save counters. */
    {FP_ARITH("SCALAR"), CPU_XEON, 0x03c7, 8e9, NULL},
    {FP_ARITH("4_FLOPS"), CPU_XEON, 0x18c7, 8e9, NULL},
    {FP_ARITH("8_FLOPS"), CPU_XEON, 0x60c7, 8e9, NULL},
    {FP_ARITH("VECTOR"), CPU_XEON, 0xfcc7, 8e9, NULL},
    {FP_ARITH(FP_ARITH_PACKED("DOUBLE")), CPU_XEON, 0x54c7, 8e9, NULL},
    {FP_ARITH(FP_ARITH_PACKED("SINGLE")), CPU_XEON, 0xa8c7, 8e9, NULL},
    {FP_ARITH("SCALAR_DOUBLE:" FP_ARITH_PACKED("DOUBLE")), CPU_XEON, 0x55c7, 8e9, NULL},
    {FP_ARITH("SCALAR_SINGLE:" FP_ARITH_PACKED("SINGLE")), CPU_XEON, 0xaac7, 8e9, NULL},
    {"MEM_INST_RETIRED:ALL_LOADS", CPU_XEON, 0x81d0, 6e9, NULL},
    {"MEM_INST_RETIRED:ALL_STORES", CPU_XEON, 0x82d0, 4e9, NULL},
    {"L1D:REPLACEMENT", CPU_XEON, 0x0151, 1e9, NULL},
    {"L2_RQSTS:ALL_CODE_RD", CPU_XEON, 0xe424, 2e8, NULL},
    {"L2_RQSTS:CODE_RD_MISS", CPU_XEON, 0x2424, 1e8, NULL},
    {"OFFCORE_REQUESTS:DATA_RD", CPU_SAPPHIRE_RAPIDS, 0x0821, 4e8, NULL},
    {"LONGEST_LAT_CACHE:REFERENCE", CPU_INTEL, 0x4f2e, 4e8, "cache-references"},
    {"LONGEST_LAT_CACHE:MISS", CPU_INTEL, 0x412e, 2e8, "cache-misses"},
    {"DTLB_LOAD_MISSES:MISS_CAUSES_A_WALK", CPU_SKYLAKE, 0x0108, 2e8, NULL},
    {"DTLB_STORE_MISSES:MISS_CAUSES_A_WALK", CPU_SKYLAKE, 0x0149, 2e8, NULL},
    {"RESOURCE_STALLS:ANY", CPU_SKYLAKE, 0x01a2, 4e9, NULL},

    {"CYCLES_NOT_IN_HALT", CPU_AMD, 0x76, 4e9, "cycles"},
    {"RETIRED_INSTRUCTIONS", CPU_AMD, 0xc0, 1e10, "instructions"},
    {"RETIRED_BRANCH_INSTRUCTIONS", CPU_AMD, 0xc2, 2e9, "branches"},
    {"RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", CPU_AMD, 0xc3, 2e8, "branch-misses"},
    {"RETIRED_SSE_AVX_FLOPS:ANY", CPU_ZEN2 | CPU_ZEN3, 0x0f03, 1e11, NULL},
    {"RETIRED_SSE_AVX_FLOPS:ANY", CPU_ZEN4, 0x1f03, 1e11, NULL},
    {"RETIRED_FP_OPS_BY_TYPE:SCALAR_ALL", CPU_ZEN4, 0x0f0a, 8e9, NULL},
    {"RETIRED_FP_OPS_BY_TYPE:VECTOR_ALL", CPU_ZEN4, 0xf00a, 8e9, NULL},
    {"RETIRED_FP_OPS_BY_TYPE:SCALAR_MAC", CPU_ZEN4, 0x040a, 8e9, NULL},
    {"RETIRED_FP_OPS_BY_TYPE:VECTOR_MAC", CPU_ZEN4, 0x400a, 8e9, NULL},
    {ZEN_ACCESSES, CPU_ZEN, 0x0729, 8e9, NULL},
    {ZEN_L1D_MISSES, CPU_ZEN, 0xe860, 1e9, NULL},
    {"REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ", CPU_ZEN, 0x1060, 2e8, NULL},
    {ZEN_L2_STATUS("LS_RD_BLK_C"), CPU_ZEN, 0x0864, 4e8, NULL},
    {ZEN_L2_STATUS("LS_RD_BLK_C:IC_FILL_MISS"), CPU_ZEN, 0x0964, 4e8, NULL},
    {ZEN_DEMAND_PAST_L2, CPU_ZEN2, 0x5a43, 4e8, NULL},
    {ZEN_DEMAND_PAST_L2, CPU_ZEN3 | CPU_ZEN4, 0x5e43, 4e8, NULL},
    {ZEN_DEMAND_FROM_MEMORY, CPU_ZEN, 0x4843, 2e8, NULL},
    {ZEN_SOFTWARE_FROM_MEMORY, CPU_ZEN2, 0x4859, 2e8, NULL},
    {ZEN_HARDWARE_FROM_MEMORY, CPU_ZEN2, 0x485a, 2e8, NULL},
    {ZEN_ALL_FROM_MEMORY, CPU_ZEN3 | CPU_ZEN4, 0x4844, 4e8, NULL},
    {ZEN_L2_FROM_MEMORY, CPU_ZEN, 0x1f72, 4e8, NULL},
    {ZEN_TLB_MISSES, CPU_ZEN, 0xff45, 2e8, NULL},

    {"CPU_CYCLES", CPU_ARM, 0x11, 4e9, "cycles"},
    {"INST_RETIRED", CPU_ARM, 0x08, 1e10, "instructions"},
    {"CNT_CYCLES", CPU_NEOVERSE, 0x4004, 1e9, NULL},
    {"STALL_BACKEND", CPU_SVE, 0x24, 4e9, NULL},
    {"BR_PRED", CPU_SVE, 0x12, 2e9, NULL},
    {"BR_MIS_PRED", CPU_SVE, 0x10, 2e8, NULL},
    {"BR_RETIRED", CPU_NEOVERSE, 0x21, 2e9, NULL},
    {"BR_MIS_PRED_RETIRED", CPU_NEOVERSE, 0x22, 2e8, NULL},
    {"FP_SCALE_OPS_SPEC", CPU_SVE, 0x80c0, 5e10, NULL},
    {"FP_FIXED_OPS_SPEC", CPU_SVE, 0x80c1, 5e10, NULL},
    {"FP_SP_SCALE_OPS_SPEC", CPU_A64FX, 0x80c4, 3e10, NULL},
    {"FP_SP_FIXED_OPS_SPEC", CPU_A64FX, 0x80c5, 3e10, NULL},
    {"FP_DP_SCALE_OPS_SPEC", CPU_A64FX, 0x80c6, 2e10, NULL},
    {"FP_DP_FIXED_OPS_SPEC", CPU_A64FX, 0x80c7, 2e10, NULL},
    {"VFP_SPEC", CPU_SVE, 0x75, 8e9, NULL},
    {"FP_SPEC", CPU_A64FX, 0x8010, 4e9, NULL},
    {"FP_FMA_SPEC", CPU_A64FX, 0x8028, 4e9, NULL},
    {"FP_HP_SPEC", CPU_NEOVERSE_V2, 0x8014, 8e9, NULL},
    {"FP_SP_SPEC", CPU_NEOVERSE_V2, 0x8018, 8e9, NULL},
    {"FP_DP_SPEC", CPU_NEOVERSE_V2, 0x801c, 8e9, NULL},
    {"SIMD_INST_RETIRED", CPU_A64FX, 0x8000, 8e9, NULL},
    {"ASE_INST_SPEC", CPU_NEOVERSE, 0x8005, 1e10, NULL},
    {"SVE_INST_SPEC", CPU_NEOVERSE, 0x8006, 1e10, NULL},
    {"LD_SPEC", CPU_SVE, 0x70, 6e9, NULL},
    {"ST_SPEC", CPU_SVE, 0x71, 4e9, NULL},
    {"L1D_CACHE", CPU_SVE, 0x04, 8e9, NULL},
    {"L1D_CACHE_REFILL", CPU_SVE, 0x03, 1e9, NULL},
    {"L1I_CACHE_REFILL", CPU_SVE, 0x01, 2e8, NULL},
    {"L2D_CACHE", CPU_A64FX, 0x16, 1e9, NULL},
    {"L2D_CACHE_REFILL", CPU_SVE, 0x17, 4e8, NULL},
    {"L2D_SWAP_DM", CPU_A64FX, 0x325, 2e8, NULL},
    {"L2D_CACHE_MIBMCH_PRF", CPU_A64FX, 0x326, 2e8, NULL},
    {"L3D_CACHE_REFILL", CPU_NEOVERSE_V2, 0x2a, 4e8, NULL},
    {"LL_CACHE_RD", CPU_NEOVERSE, 0x36, 4e8, NULL},
    {"LL_CACHE_MISS_RD", CPU_NEOVERSE, 0x37, 4e8, NULL},
    {"L2D_TLB_REFILL", CPU_SVE, 0x2d, 2e8, NULL},
    {0},
};

const struct native_event *native_find(const char *name, unsigned cpus)
{
    for (const struct native_event *event = native_events; event->name; event++)
        if (event->cpus & cpus && !strcasecmp(event->name, name))
            return event;
    return NULL;
}

const struct native_event *native_find_code(uint64_t config, unsigned cpus)
{
    for (const struct native_event *event = native_events; event->name; event++)
        if (event->cpus & cpus && event->config == config)
            return event;
    return NULL;
}

const struct native_event *native_find_generic(const char *generic, unsigned cpus)
{
    for (const struct native_event *event = native_events; event->name; event++)
        if (event->cpus & cpus && event->generic && !strcmp(event->generic, generic))
            return event;
    return NULL;
}
