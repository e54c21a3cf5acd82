#include "events/machine.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/numbers.h"
#include "base/scope.h"
#include "base/text.h"

#define PMU_FOLDER "sys/bus/event_source/devices"

/* The first row that fits counts. On Arm the family is the implementer, and the model the part. */
static const struct {
    const char *vendor;
    long family, first_model, last_model; /* a family of 0 stands for all */
    enum cpu cpu;
    unsigned sve_bits;
    const char *name;
} models[] = {
    {"GenuineIntel", 6, 0x55, 0x55, CPU_SKYLAKE, 0, "Intel Skylake-SP or Cascade Lake"},
    {"GenuineIntel", 6, 0x6a, 0x6c, CPU_ICE_LAKE, 0, "Intel Ice Lake"},
    {"GenuineIntel", 6, 0x8f, 0x8f, CPU_SAPPHIRE_RAPIDS, 0, "Intel Sapphire Rapids"},
    {"GenuineIntel", 6, 0xcf, 0xcf, CPU_SAPPHIRE_RAPIDS, 0, "Intel Emerald Rapids"},
    {"GenuineIntel", 0, 0, 0, CPU_OTHER_INTEL, 0, "an Intel CPU without presets of its own"},
    {"AuthenticAMD", 0x17, 0x30, 0xff, CPU_ZEN2, 0, "AMD Zen 2"},
    {"AuthenticAMD", 0x19, 0x10, 0x1f, CPU_ZEN4, 0, "AMD Zen 4"},
    {"AuthenticAMD", 0x19, 0x60, 0xff, CPU_ZEN4, 0, "AMD Zen 4"},
    {"AuthenticAMD", 0x19, 0x00, 0x5f, CPU_ZEN3, 0, "AMD Zen 3"},
    {"AuthenticAMD", 0, 0, 0, CPU_OTHER_AMD, 0, "an AMD CPU without presets of its own"},
    {"Arm", 0x46, 0x001, 0x001, CPU_A64FX, 512, "Fujitsu A64FX"},
    {"Arm", 0x41, 0xd40, 0xd40, CPU_NEOVERSE_V1, 256, "Arm Neoverse V1"},
    {"Arm", 0x41, 0xd4f, 0xd4f, CPU_NEOVERSE_V2, 128, "Arm Neoverse V2"},
    {"Arm", 0, 0, 0, CPU_OTHER_ARM, 0, "an Arm CPU without presets of its own"},
};

/* The first line that starts with `key`, from its colon on; with no key, the file's first line. */
static bool read_value(const struct machine *machine, const char *file, const char *key,
                       char *value, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", machine->root, file);
    AUTO_FCLOSE FILE *in = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    /* Stops at an empty line: the rest of cpuinfo is slow to make on a big node. */
    while (in && getline(&line, &capacity, in) > 1) {
        if (!text_starts_with(line, key))
            continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, ": \t");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
        return true;
    }
    return false;
}

static long read_number(const struct machine *machine, const char *file, const char *key)
{
    char value[32];
    return read_value(machine, file, key, value, sizeof value) ? strtol(value, NULL, 0) : -1;
}

bool machine_pmu_file(const struct machine *machine, const char *pmu, const char *file, char *line,
                      size_t size)
{
    char path[1024];
    snprintf(path, sizeof path, PMU_FOLDER "/%s/%s", pmu, file);
    return read_value(machine, path, "", line, size);
}

/* libpfm4 is not asked, since older copies do not know the newer CPUs. */
static void identify_cpu(struct machine *machine)
{
    const char *file = "proc/cpuinfo";
    char vendor[32] = "Arm";
    bool x86 = read_value(machine, file, "vendor_id", vendor, sizeof vendor);
    long family = read_number(machine, file, x86 ? "cpu family" : "CPU implementer");
    long model = read_number(machine, file, x86 ? "model\t" : "CPU part");
    for (size_t i = 0; i < COUNT_OF(models) && family >= 0; i++) {
        bool fits = family == models[i].family && model >= models[i].first_model &&
                    model <= models[i].last_model && !machine_is_hybrid(machine);
        if (!strcmp(vendor, models[i].vendor) && (fits || !models[i].family)) {
            machine->cpu = models[i].cpu;
            machine->cpu_name = models[i].name;
            machine->sve_bits = models[i].sve_bits;
            return;
        }
    }
}

/* From a list such as "0-3,8". */
static cpu_set_t parse_cpus(char *list)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (char *at = list; *at; at++) {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
        if (*at != ',')
            break;
    }
    return cpus;
}

static bool in_reach(const struct machine *machine, struct core_pmu *pmu)
{
    char binding[4096];
    if (!*pmu->cpus ||
        !read_value(machine, "proc/self/status", "Cpus_allowed_list", binding, sizeof binding))
        return true;
    cpu_set_t allowed = parse_cpus(binding), own = parse_cpus(pmu->cpus);
    CPU_AND(&own, &own, &allowed);
    return CPU_COUNT(&own) > 0;
}

static int by_type(const void *a, const void *b)
{
    return COMPARE(((const struct core_pmu *)a)->type, ((const struct core_pmu *)b)->type);
}

/* A core PMU is named "cpu", or says which CPUs it serves. */
static void find_pmus(struct machine *machine)
{
    char path[PATH_MAX], type[16];
    snprintf(path, sizeof path, "%s/" PMU_FOLDER, machine->root);
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry;
         machine->pmu_count < MACHINE_MAX_PMUS && (entry = readdir(folder));) {
        struct core_pmu pmu = {0};
        snprintf(pmu.name, sizeof pmu.name, "%s", entry->d_name);
        bool core = machine_pmu_file(machine, pmu.name, "cpus", pmu.cpus, sizeof pmu.cpus) ||
                    !strcmp(pmu.name, "cpu");
        if (!core || !machine_pmu_file(machine, pmu.name, "type", type, sizeof type))
            continue;
        pmu.type = (uint32_t)strtoul(type, NULL, 10);
        pmu.in_reach = in_reach(machine, &pmu);
        machine->pmus[machine->pmu_count++] = pmu;
    }
    qsort(machine->pmus, machine->pmu_count, sizeof *machine->pmus, by_type);
    machine->no_pmu = !machine->pmu_count;
}

static int open_event(const struct perf_event_attr *attr, int group)
{
    struct perf_event_attr copy = *attr; /* the kernel may write to it */
    long fd = syscall(SYS_perf_event_open, &copy, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

void machine_read(struct machine *machine, const char *root)
{
    *machine = (struct machine){
        .root = root, .cpu = CPU_UNKNOWN, .cpu_name = "an unknown CPU", .open = open_event};
    find_pmus(machine);
    identify_cpu(machine);
    machine->paranoid = read_number(machine, "proc/sys/kernel/perf_event_paranoid", "");
    char release[80];
    machine->before_linux_5_6 =
        read_value(machine, "proc/sys/kernel/osrelease", "", release, sizeof release) &&
        strverscmp(release, "5.6") < 0;
}

void machine_detect(struct machine *machine)
{
    machine_read(machine, "");
    /* The program starts with the same length. Where SVE is off, the CPU's own width stays, and
     * multiplies a count of 0. */
    int sve = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    if (sve > 0)
        machine->sve_bits = 8 * ((unsigned)sve & PR_SVE_VL_LEN_MASK);
}

const struct core_pmu *machine_pmu_of(const struct machine *machine, uint32_t type, uint64_t config)
{
    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
        type = (uint32_t)(config >> 32);
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i].type == type)
            return &machine->pmus[i];
    return NULL;
}

const char *machine_explain(const struct machine *machine, const char *otherwise)
{
    return machine->no_pmu ? "this machine has no hardware counters, as is usual in a virtual "
                             "machine; run on one that has a PMU"
                           : otherwise;
}
