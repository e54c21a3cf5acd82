/* All that decides what an event's name means here, and whether it can be counted. */
#ifndef RANKPROF_EVENTS_MACHINE_H
#define RANKPROF_EVENTS_MACHINE_H

#include <limits.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bits, so that a row of a table can hold for several. */
enum cpu {
    CPU_UNKNOWN = 1 << 0,
    CPU_SKYLAKE = 1 << 1,
    CPU_ICE_LAKE = 1 << 2,
    CPU_SAPPHIRE_RAPIDS = 1 << 3,
    CPU_OTHER_INTEL = 1 << 4,
    CPU_ZEN2 = 1 << 5,
    CPU_ZEN3 = 1 << 6,
    CPU_ZEN4 = 1 << 7,
    CPU_OTHER_AMD = 1 << 8,
    CPU_A64FX = 1 << 9,
    CPU_NEOVERSE_V1 = 1 << 10,
    CPU_NEOVERSE_V2 = 1 << 11,
    CPU_OTHER_ARM = 1 << 12,

    CPU_XEON = CPU_SKYLAKE | CPU_ICE_LAKE | CPU_SAPPHIRE_RAPIDS,
    CPU_INTEL = CPU_XEON | CPU_OTHER_INTEL,
    CPU_ZEN = CPU_ZEN2 | CPU_ZEN3 | CPU_ZEN4,
    CPU_AMD = CPU_ZEN | CPU_OTHER_AMD,
    CPU_NEOVERSE = CPU_NEOVERSE_V1 | CPU_NEOVERSE_V2,
    CPU_SVE = CPU_A64FX | CPU_NEOVERSE,
    CPU_ARM = CPU_SVE | CPU_OTHER_ARM,
};

#define MACHINE_MAX_PMUS 4

/* The counters of one kind of core. */
struct core_pmu {
    char name[NAME_MAX + 1];
    uint32_t type;
    char cpus[128]; /* as in "0-15"; may be "" where all cores are alike */
    bool in_reach;  /* this process may run on one of them */
};

/* Owns nothing, and can be copied. */
struct machine {
    const char *root; /* the folder that holds its proc and sys */
    enum cpu cpu;
    const char *cpu_name;
    unsigned sve_bits; /* or 0 */
    bool before_linux_5_6;
    long paranoid;
    struct core_pmu pmus[MACHINE_MAX_PMUS];
    size_t pmu_count;
    bool no_pmu; /* known for sure, which it is not where sysfs is hidden */
    /* perf_event_open on the calling thread: a descriptor, or minus errno. */
    int (*open)(const struct perf_event_attr *attr, int group);
};

/* Describes the machine whose proc and sys lie under `root`, which must outlive the description.
 * What cannot be read stays unknown. */
void machine_read(struct machine *machine, const char *root);

/* Describes this one. */
void machine_detect(struct machine *machine);

static inline bool machine_is_hybrid(const struct machine *machine)
{
    return machine->pmu_count > 1;
}

/* The core PMU that counts an event, or NULL if it names none. */
const struct core_pmu *machine_pmu_of(const struct machine *machine, uint32_t type,
                                      uint64_t config);

/* The first line of a file in a PMU's sysfs folder. False if there is none. */
bool machine_pmu_file(const struct machine *machine, const char *pmu, const char *file, char *line,
                      size_t size);

/* Why a hardware event cannot be counted: `otherwise`, unless none can. */
const char *machine_explain(const struct machine *machine, const char *otherwise);

#define SEE_LIST "; 'prof-run --list-events' shows what it can count"
#define NO_SUCH_EVENT "this CPU has no such event" SEE_LIST

#endif
