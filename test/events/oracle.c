/* The raw codes in the presets, against libpfm4's tables. A build of it has one architecture's. */
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>

#include "../base/check.h"
#include "base/numbers.h"
#include "events/native.h"

/* The register's bits for modes, interrupts and enabling, which the kernel sets. */
#ifdef __aarch64__
#define CONTROL_BITS UINT64_C(0xff000000)
#else
#define CONTROL_BITS UINT64_C(0x530000)
#endif

struct table {
    const char *pmu;
    enum cpu cpu;
};

#define ZEN2_DRAM ":LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM"
#define ZEN3_DRAM ":MEM_IO_LCL:MEM_IO_RMT"
#define ZEN4_DRAM ":DRAM_IO_NEAR:DRAM_IO_FAR"
#define DEMAND "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"

/* Where libpfm4 has another name for it. The first row that fits counts. */
static const struct {
    const char *ours;
    unsigned cpus;
    const char *theirs;
} renamed[] = {
    {FP_ARITH("SCALAR"), CPU_XEON, FP_ARITH("SCALAR_DOUBLE:SCALAR_SINGLE")},
    {FP_ARITH("4_FLOPS"), CPU_XEON, FP_ARITH("128B_PACKED_SINGLE:256B_PACKED_DOUBLE")},
    {FP_ARITH("8_FLOPS"), CPU_XEON, FP_ARITH("256B_PACKED_SINGLE:512B_PACKED_DOUBLE")},
    {FP_ARITH("VECTOR"), CPU_XEON,
     FP_ARITH(FP_ARITH_PACKED("DOUBLE") ":" FP_ARITH_PACKED("SINGLE"))},
    {"LONGEST_LAT_CACHE:REFERENCE", CPU_ICE_LAKE, "LONGEST_LAT_CACHE:REFERENCES"},
    {ZEN_DEMAND_FROM_MEMORY, CPU_ZEN2, "DATA_CACHE_REFILLS_FROM_SYSTEM" ZEN2_DRAM},
    {ZEN_DEMAND_FROM_MEMORY, CPU_ZEN3, DEMAND ZEN3_DRAM},
    {ZEN_DEMAND_FROM_MEMORY, CPU_ZEN4, DEMAND ZEN4_DRAM},
    {ZEN_DEMAND_PAST_L2, CPU_ZEN2,
     "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_CACHE:LS_MABRESP_RMT_CACHE" ZEN2_DRAM},
    {ZEN_DEMAND_PAST_L2, CPU_ZEN3, DEMAND ":INT_CACHE:EXT_CACHE_LCL:EXT_CACHE_RMT" ZEN3_DRAM},
    {ZEN_DEMAND_PAST_L2, CPU_ZEN4,
     DEMAND ":LOCAL_CCX:NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR" ZEN4_DRAM},
    {ZEN_SOFTWARE_FROM_MEMORY, CPU_ZEN2, "SOFTWARE_PREFETCH_DATA_CACHE_FILLS" ZEN2_DRAM},
    {ZEN_HARDWARE_FROM_MEMORY, CPU_ZEN2, "HARDWARE_PREFETCH_DATA_CACHE_FILLS" ZEN2_DRAM},
    {ZEN_ALL_FROM_MEMORY, CPU_ZEN3, "ANY_DATA_CACHE_FILLS_FROM_SYSTEM" ZEN3_DRAM},
    {ZEN_ALL_FROM_MEMORY, CPU_ZEN4, "ANY_DATA_CACHE_FILLS_FROM_SYSTEM" ZEN4_DRAM},
    {ZEN_L2_FROM_MEMORY, CPU_ZEN2, "L2_PREFETCH_MISS_L3:ANY"},
    {ZEN_L2_FROM_MEMORY, CPU_ZEN3, "L2_PREFETCH_MISS_L3:L2_HW_PREFETCHER"},
    {ZEN_L2_FROM_MEMORY, CPU_ZEN4,
     "L2_PREFETCH_MISS_L3:L2_STREAM:L2_NEXT_LINE:L2_UP_DOWN:L2_BURST:L2_STRIDE"},
    {ZEN_TLB_MISSES, CPU_ZEN,
     "L1_DTLB_MISS:TLB_RELOAD_1G_L2_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_4K_L2_MISS:"
     "TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_1G_L2_HIT:TLB_RELOAD_2M_L2_HIT:"
     "TLB_RELOAD_4K_L2_HIT:TLB_RELOAD_COALESCED_PAGE_HIT"},
};

static const char *their_name(const char *ours, enum cpu cpu)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (renamed[i].cpus & cpu && !strcmp(renamed[i].ours, ours))
            return renamed[i].theirs;
    return ours;
}

static bool has_table(const char *name)
{
    for (int pmu = 0; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (pfm_get_pmu_info((pfm_pmu_t)pmu, &info) == PFM_SUCCESS && !strcmp(info.name, name))
            return true;
    }
    return false;
}

/* One unit mask at a time, since libpfm4 does not let all of them be combined. */
static uint64_t their_code(const char *pmu, const char *name)
{
    uint64_t code = 0;
    int stem = (int)strcspn(name, ":");
    const char *mask = name + stem;
    do {
        char full[200];
        int length = *mask ? 1 + (int)strcspn(mask + 1, ":") : 0;
        snprintf(full, sizeof full, "%s::%.*s%.*s", pmu, stem, name, length, mask);
        uint64_t codes[4];
        pfm_pmu_encode_arg_t arg = {.codes = codes, .count = COUNT_OF(codes), .size = sizeof arg};
        int status = pfm_get_os_event_encoding(full, PFM_PLM3, PFM_OS_NONE, &arg);
        REQUIRE(status == PFM_SUCCESS, "%s: %s", full, pfm_strerror(status));
        code |= codes[0] & ~CONTROL_BITS;
        mask += length;
    } while (*mask);
    return code;
}

static void codes_are_libpfms(void **state)
{
    const struct table *table = *state;
    if (!has_table(table->pmu)) {
        print_message("this libpfm4 has no table for %s\n", table->pmu);
        skip();
    }
    size_t checked = 0;
    for (const struct native_event *event = native_events; event->name; event++) {
        if (!(event->cpus & table->cpu))
            continue;
        uint64_t code = their_code(table->pmu, their_name(event->name, table->cpu));
        REQUIRE(code == event->config, "%s is %#" PRIx64 ", not %#x", event->name, code,
                event->config);
        checked++;
    }
    assert_true(checked > 10);
}

#define TABLE(pmu, cpu)                                                                            \
    {                                                                                              \
        .name = "codes_are_libpfms_for_" pmu, .test_func = codes_are_libpfms,                      \
        .initial_state = &(struct table){pmu, cpu},                                                \
    }

int main(void)
{
    if (setenv("LIBPFM_ENCODE_INACTIVE", "1", 1) || pfm_initialize() != PFM_SUCCESS)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
#ifdef __aarch64__
        TABLE("arm_a64fx", CPU_A64FX),
        TABLE("arm_v1", CPU_NEOVERSE_V1),
        TABLE("arm_v2", CPU_NEOVERSE_V2),
#else
        TABLE("skx", CPU_SKYLAKE),
        TABLE("clx", CPU_SKYLAKE),
        TABLE("icx", CPU_ICE_LAKE),
        TABLE("spr", CPU_SAPPHIRE_RAPIDS),
        TABLE("amd64_fam17h_zen2", CPU_ZEN2),
        TABLE("amd64_fam19h_zen3", CPU_ZEN3),
        TABLE("amd64_fam19h_zen4", CPU_ZEN4),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
