#include "events/presets.h"

#include <fnmatch.h>
#include <string.h>

#include "base/numbers.h"
#include "events/native.h"

const struct group groups[] = {
    {"ipc", {"cycles", "instructions"}},
    {"flops", {"flops"}},
    {"cache", {"l1d-accesses", "l1d-misses", "llc-accesses", "llc-misses"}},
    {"branch", {"branches", "branch-misses"}},
    {"vector", {"vector-instructions", "fp-instructions"}},
    {"memory", {"memory-bytes"}},
    {0},
};

const struct preset presets[] = {
    {"cycles", "Cycles of the core's clock", NULL},
    {"instructions", "Instructions completed", NULL},
    {"flops", "Floating-point operations; a fused multiply-add is two", NULL},
    {"dp-flops", "Floating-point operations in double precision", NULL},
    {"sp-flops", "Floating-point operations in single precision", NULL},
    {"vector-instructions", "Vector instructions; on x86, floating-point ones only", NULL},
    {"fp-instructions", "Vector instructions, and scalar floating-point ones", NULL},
    {"l1d-accesses", "Loads and stores at the level 1 data cache", NULL},
    {"l1d-misses", "Lines brought into the level 1 data cache", NULL},
    {"llc-accesses", "Requests that reach the last-level cache", NULL},
    {"llc-misses", "Requests that miss the last-level cache", NULL},
    {"memory-bytes", "Bytes read from memory, estimated from cache misses", NULL},
    {"branches", "Branch instructions", NULL},
    {"branch-misses", "Mispredicted branches", NULL},

    {"PAPI_TOT_CYC", "Cycles of the core's clock", "cycles"},
    {"PAPI_TOT_INS", "Instructions completed", "instructions"},
    {"PAPI_REF_CYC", "Cycles of a clock with a fixed rate", ""},
    {"PAPI_RES_STL", "Cycles stalled for a resource", ""},
    {"PAPI_FP_OPS", "Floating-point operations", "flops"},
    {"PAPI_DP_OPS", "Floating-point operations in double precision", "dp-flops"},
    {"PAPI_SP_OPS", "Floating-point operations in single precision", "sp-flops"},
    {"PAPI_FP_INS", "Floating-point instructions", "fp-instructions"},
    {"PAPI_FMA_INS", "Fused multiply-add instructions", ""},
    {"PAPI_VEC_INS", "Vector instructions", "vector-instructions"},
    {"PAPI_VEC_DP", "Double-precision vector instructions; before Sapphire Rapids, scalar too", ""},
    {"PAPI_VEC_SP", "Single-precision vector instructions; before Sapphire Rapids, scalar too", ""},
    {"PAPI_LD_INS", "Load instructions", ""},
    {"PAPI_SR_INS", "Store instructions", ""},
    {"PAPI_LST_INS", "Load and store instructions", ""},
    {"PAPI_L1_DCA", "Level 1 data cache accesses", "l1d-accesses"},
    {"PAPI_L1_DCM", "Level 1 data cache misses", "l1d-misses"},
    {"PAPI_L1_ICM", "Level 1 instruction cache misses", ""},
    {"PAPI_L1_TCM", "Level 1 cache misses", ""},
    {"PAPI_L2_DCM", "Level 2 cache misses for data", ""},
    {"PAPI_L2_TCM", "Level 2 cache misses", ""},
    {"PAPI_L3_TCA", "Level 3 cache accesses", "llc-accesses"},
    {"PAPI_L3_TCM", "Level 3 cache misses", "llc-misses"},
    {"PAPI_L3_DCM", "Level 3 cache misses for data", ""},
    {"PAPI_TLB_DM", "Data TLB misses", ""},
    {"PAPI_BR_INS", "Branch instructions", "branches"},
    {"PAPI_BR_MSP", "Mispredicted branches; on Intel, conditional ones only", "branch-misses"},
    {0},
};

/* On A64FX a refill is also counted for a line that is already on its way. */
#define A64FX_L2_MISSES(weight)                                                                    \
    {                                                                                              \
        {"L2D_CACHE_REFILL", weight}, {"L2D_SWAP_DM", -(weight)},                                  \
            {"L2D_CACHE_MIBMCH_PRF", -(weight)},                                                   \
    }

#define ANY_CPU (~0u)
#define BEFORE_SAPPHIRE_RAPIDS (CPU_SKYLAKE | CPU_ICE_LAKE)

/* The first row that fits counts. One without terms keeps a PAPI name from its plain one. */
static const struct recipe recipes[] = {
    {"cycles", ANY_CPU, {{"cycles", 1}}},
    {"instructions", ANY_CPU, {{"instructions", 1}}},

    /* Intel counts a fused multiply-add twice by itself. */
    {"flops",
     CPU_XEON,
     {{FP_ARITH("SCALAR"), 1},
      {FP_ARITH("128B_PACKED_DOUBLE"), 2},
      {FP_ARITH("4_FLOPS"), 4},
      {FP_ARITH("8_FLOPS"), 8},
      {FP_ARITH("512B_PACKED_SINGLE"), 16}}},
    {"flops", CPU_ZEN, {{"RETIRED_SSE_AVX_FLOPS:ANY", 1}}},
    {"flops", CPU_SVE, {{"FP_FIXED_OPS_SPEC", 1}, {"FP_SCALE_OPS_SPEC", PER_SVE_GRANULE}}},
    {"dp-flops",
     CPU_XEON,
     {{FP_ARITH("SCALAR_DOUBLE"), 1},
      {FP_ARITH("128B_PACKED_DOUBLE"), 2},
      {FP_ARITH("256B_PACKED_DOUBLE"), 4},
      {FP_ARITH("512B_PACKED_DOUBLE"), 8}}},
    {"dp-flops",
     CPU_A64FX,
     {{"FP_DP_FIXED_OPS_SPEC", 1}, {"FP_DP_SCALE_OPS_SPEC", PER_SVE_GRANULE}}},
    {"sp-flops",
     CPU_XEON,
     {{FP_ARITH("SCALAR_SINGLE"), 1},
      {FP_ARITH("128B_PACKED_SINGLE"), 4},
      {FP_ARITH("256B_PACKED_SINGLE"), 8},
      {FP_ARITH("512B_PACKED_SINGLE"), 16}}},
    {"sp-flops",
     CPU_A64FX,
     {{"FP_SP_FIXED_OPS_SPEC", 1}, {"FP_SP_SCALE_OPS_SPEC", PER_SVE_GRANULE}}},

    {"vector-instructions", CPU_XEON, {{FP_ARITH("VECTOR"), 1}}},
    {"vector-instructions", CPU_ZEN4, {{"RETIRED_FP_OPS_BY_TYPE:VECTOR_ALL", 1}}},
    {"vector-instructions", CPU_A64FX, {{"SIMD_INST_RETIRED", 1}}},
    {"vector-instructions", CPU_NEOVERSE, {{"SVE_INST_SPEC", 1}, {"ASE_INST_SPEC", 1}}},
    {"fp-instructions", CPU_XEON, {{FP_ARITH("VECTOR"), 1}, {FP_ARITH("SCALAR"), 1}}},
    {"fp-instructions",
     CPU_ZEN4,
     {{"RETIRED_FP_OPS_BY_TYPE:VECTOR_ALL", 1}, {"RETIRED_FP_OPS_BY_TYPE:SCALAR_ALL", 1}}},
    {"fp-instructions", CPU_A64FX, {{"SIMD_INST_RETIRED", 1}, {"VFP_SPEC", 1}}},
    {"fp-instructions",
     CPU_NEOVERSE,
     {{"SVE_INST_SPEC", 1}, {"ASE_INST_SPEC", 1}, {"VFP_SPEC", 1}}},

    {"l1d-accesses",
     CPU_XEON,
     {{"MEM_INST_RETIRED:ALL_LOADS", 1}, {"MEM_INST_RETIRED:ALL_STORES", 1}}},
    {"l1d-accesses", CPU_ZEN, {{ZEN_ACCESSES, 1}}},
    {"l1d-accesses", CPU_SVE, {{"L1D_CACHE", 1}}},
    /* Arm's generic "loads" and "load misses" take in stores. */
    {"l1d-accesses", CPU_OTHER_ARM, {{"L1-dcache-loads", 1}}},
    {"l1d-misses", CPU_XEON, {{"L1D:REPLACEMENT", 1}}},
    {"l1d-misses", CPU_ZEN, {{ZEN_L1D_MISSES, 1}}},
    {"l1d-misses", CPU_SVE, {{"L1D_CACHE_REFILL", 1}}},
    {"l1d-misses", CPU_OTHER_ARM, {{"L1-dcache-load-misses", 1}}},

    {"llc-accesses", CPU_INTEL, {{"LONGEST_LAT_CACHE:REFERENCE", 1}}},
    {"llc-accesses", CPU_ZEN, {{ZEN_DEMAND_PAST_L2, 1}}},
    {"llc-accesses", CPU_A64FX, {{"L2D_CACHE", 1}}},
    {"llc-accesses", CPU_NEOVERSE, {{"LL_CACHE_RD", 1}}},
    {"llc-accesses", CPU_OTHER_ARM, {{"LLC-loads", 1}}},
    {"llc-misses", CPU_INTEL, {{"LONGEST_LAT_CACHE:MISS", 1}}},
    {"llc-misses", CPU_ZEN, {{ZEN_DEMAND_FROM_MEMORY, 1}}},
    {"llc-misses", CPU_A64FX, A64FX_L2_MISSES(1)},
    {"llc-misses", CPU_NEOVERSE, {{"LL_CACHE_MISS_RD", 1}}},
    {"llc-misses", CPU_OTHER_ARM, {{"LLC-load-misses", 1}}},

    /* Lines from memory, times their size. Prefetchers fetch most of a stream, so on Zen their
     * lines are added to the demand misses. */
    {"memory-bytes", CPU_INTEL, {{"LONGEST_LAT_CACHE:MISS", 64}}},
    {"memory-bytes",
     CPU_ZEN2,
     {{ZEN_DEMAND_FROM_MEMORY, 64},
      {ZEN_SOFTWARE_FROM_MEMORY, 64},
      {ZEN_HARDWARE_FROM_MEMORY, 64},
      {ZEN_L2_FROM_MEMORY, 64}}},
    {"memory-bytes", CPU_ZEN3 | CPU_ZEN4, {{ZEN_ALL_FROM_MEMORY, 64}, {ZEN_L2_FROM_MEMORY, 64}}},
    {"memory-bytes", CPU_A64FX, A64FX_L2_MISSES(256)},
    {"memory-bytes", CPU_NEOVERSE, {{"LL_CACHE_MISS_RD", 64}}},

    /* Arm's generic pair can mix speculated branches with completed ones. */
    {"branches", CPU_A64FX, {{"BR_PRED", 1}}},
    {"branches", CPU_NEOVERSE, {{"BR_RETIRED", 1}}},
    {"branches", ANY_CPU, {{"branches", 1}}},
    {"branch-misses", CPU_A64FX, {{"BR_MIS_PRED", 1}}},
    {"branch-misses", CPU_NEOVERSE, {{"BR_MIS_PRED_RETIRED", 1}}},
    {"branch-misses", ANY_CPU, {{"branch-misses", 1}}},

    {"PAPI_REF_CYC", CPU_NEOVERSE_V2, {{"CNT_CYCLES", 1}}},
    {"PAPI_REF_CYC", CPU_INTEL, {{"ref-cycles", 1}}},
    {"PAPI_RES_STL", CPU_SKYLAKE, {{"RESOURCE_STALLS:ANY", 1}}},
    {"PAPI_RES_STL", CPU_SVE, {{"STALL_BACKEND", 1}}},
    {"PAPI_FP_INS", CPU_A64FX, {{"FP_SPEC", 1}}},
    {"PAPI_FP_INS", CPU_NEOVERSE_V1, {{"VFP_SPEC", 1}}},
    {"PAPI_FP_INS", CPU_NEOVERSE_V2, {{"FP_HP_SPEC", 1}, {"FP_SP_SPEC", 1}, {"FP_DP_SPEC", 1}}},
    {"PAPI_FMA_INS",
     CPU_ZEN4,
     {{"RETIRED_FP_OPS_BY_TYPE:VECTOR_MAC", 1}, {"RETIRED_FP_OPS_BY_TYPE:SCALAR_MAC", 1}}},
    {"PAPI_FMA_INS", CPU_A64FX, {{"FP_FMA_SPEC", 1}}},
    {"PAPI_VEC_DP",
     BEFORE_SAPPHIRE_RAPIDS,
     {{FP_ARITH("SCALAR_DOUBLE:" FP_ARITH_PACKED("DOUBLE")), 1}}},
    {"PAPI_VEC_DP", CPU_SAPPHIRE_RAPIDS, {{FP_ARITH(FP_ARITH_PACKED("DOUBLE")), 1}}},
    {"PAPI_VEC_SP",
     BEFORE_SAPPHIRE_RAPIDS,
     {{FP_ARITH("SCALAR_SINGLE:" FP_ARITH_PACKED("SINGLE")), 1}}},
    {"PAPI_VEC_SP", CPU_SAPPHIRE_RAPIDS, {{FP_ARITH(FP_ARITH_PACKED("SINGLE")), 1}}},
    {"PAPI_LD_INS", CPU_XEON, {{"MEM_INST_RETIRED:ALL_LOADS", 1}}},
    {"PAPI_LD_INS", CPU_SVE, {{"LD_SPEC", 1}}},
    {"PAPI_SR_INS", CPU_XEON, {{"MEM_INST_RETIRED:ALL_STORES", 1}}},
    {"PAPI_SR_INS", CPU_SVE, {{"ST_SPEC", 1}}},
    {"PAPI_LST_INS",
     CPU_XEON,
     {{"MEM_INST_RETIRED:ALL_LOADS", 1}, {"MEM_INST_RETIRED:ALL_STORES", 1}}},
    {"PAPI_LST_INS", CPU_SVE, {{"LD_SPEC", 1}, {"ST_SPEC", 1}}},
    {"PAPI_L1_ICM", CPU_XEON, {{"L2_RQSTS:ALL_CODE_RD", 1}}},
    {"PAPI_L1_ICM", CPU_ZEN, {{"REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ", 1}}},
    {"PAPI_L1_ICM", CPU_SVE, {{"L1I_CACHE_REFILL", 1}}},
    {"PAPI_L1_TCM", CPU_XEON, {{"L1D:REPLACEMENT", 1}, {"L2_RQSTS:ALL_CODE_RD", 1}}},
    {"PAPI_L1_TCM", CPU_ZEN, {{ZEN_L1D_MISSES, 1}, {"REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ", 1}}},
    {"PAPI_L1_TCM", CPU_SVE, {{"L1D_CACHE_REFILL", 1}, {"L1I_CACHE_REFILL", 1}}},
    {"PAPI_L2_DCM",
     BEFORE_SAPPHIRE_RAPIDS,
     {{"LONGEST_LAT_CACHE:REFERENCE", 1}, {"L2_RQSTS:CODE_RD_MISS", -1}}},
    {"PAPI_L2_DCM", CPU_SAPPHIRE_RAPIDS, {{"OFFCORE_REQUESTS:DATA_RD", 1}}},
    {"PAPI_L2_DCM", CPU_ZEN, {{ZEN_L2_STATUS("LS_RD_BLK_C"), 1}}},
    {"PAPI_L2_DCM", CPU_A64FX, A64FX_L2_MISSES(1)},
    {"PAPI_L2_DCM", CPU_NEOVERSE, {{"L2D_CACHE_REFILL", 1}}},
    {"PAPI_L2_TCM", CPU_XEON, {{"LONGEST_LAT_CACHE:REFERENCE", 1}}},
    {"PAPI_L2_TCM", CPU_ZEN, {{ZEN_L2_STATUS("LS_RD_BLK_C:IC_FILL_MISS"), 1}}},
    {"PAPI_L2_TCM", CPU_A64FX, A64FX_L2_MISSES(1)},
    {"PAPI_L2_TCM", CPU_NEOVERSE, {{"L2D_CACHE_REFILL", 1}}},
    {"PAPI_L3_TCA", CPU_A64FX, {{0}}},
    {"PAPI_L3_TCM", CPU_A64FX, {{0}}},
    {"PAPI_L3_DCM", CPU_NEOVERSE_V2, {{"L3D_CACHE_REFILL", 1}}},
    {"PAPI_TLB_DM",
     CPU_SKYLAKE,
     {{"DTLB_LOAD_MISSES:MISS_CAUSES_A_WALK", 1}, {"DTLB_STORE_MISSES:MISS_CAUSES_A_WALK", 1}}},
    {"PAPI_TLB_DM", CPU_ZEN, {{ZEN_TLB_MISSES, 1}}},
    {"PAPI_TLB_DM", CPU_SVE, {{"L2D_TLB_REFILL", 1}}},
    {"PAPI_BR_MSP", CPU_XEON, {{"BR_MISP_RETIRED:COND", 1}}},
};

const struct group *group_find(const char *name)
{
    for (const struct group *group = groups; group->name; group++)
        if (!strcasecmp(group->name, name))
            return group;
    return NULL;
}

const struct preset *preset_find(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        if (!strcasecmp(preset->name, name))
            return preset;
    return NULL;
}

const struct recipe *recipe_find(const char *name, enum cpu cpu)
{
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (recipes[i].cpus & cpu && !strcasecmp(recipes[i].name, name))
            return &recipes[i];
    return NULL;
}

bool preset_is_papi_name(const char *name)
{
    return !fnmatch("PAPI_@(L[123]_@([DIT]C[MHARW]|LDM|STM)|CA_@(SNP|SHR|CLN|INV|ITV)|"
                    "@(BRU|FXU|FPU|LSU)_IDL|TLB_@(IM|TL|SD)|BTAC_M|PRF_DM|CSR_@(FAL|SUC|TOT)|"
                    "MEM_[SRW]CY|@(STL|FUL)_[IC]CY|HW_INT|BR_@(UCN|CN|TKN|NTK|PRC)|TOT_IIS|"
                    "FP_STAL|@(INT|SYC|FML|FAD|FDV|FSQ|FNV)_INS|HP_OPS|VEC_HP)",
                    name, FNM_EXTMATCH | FNM_CASEFOLD);
}
