#include "events/counter.h"

#include "events/generic.h"
#include "events/native.h"

#define UNKNOWN_PEAK_RATE 1e9

static bool is_generic_hardware(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

/* Gives a counter that names no kind of core an encoding for each. */
static void spread_over_cores(const struct machine *machine, struct counter *counter,
                              const char *generic)
{
    struct encoding one = counter->encodings[0];
    if (!machine_is_hybrid(machine) || machine_pmu_of(machine, one.type, one.config) ||
        (!is_generic_hardware(one.type) && one.type != PERF_TYPE_RAW))
        return;
    /* Before Linux 6.6, Arm's generic events cannot name a PMU. */
    const struct native_event *native =
        generic ? native_find_generic(generic, machine->cpu & CPU_ARM) : NULL;
    if (native)
        one = (struct encoding){.type = PERF_TYPE_RAW, .config = native->config};
    counter->encoding_count = machine->pmu_count;
    for (size_t i = 0; i < machine->pmu_count; i++) {
        counter->encodings[i] = one;
        if (one.type == PERF_TYPE_RAW)
            counter->encodings[i].type = machine->pmus[i].type;
        else
            counter->encodings[i].config |= (uint64_t)machine->pmus[i].type << 32;
    }
}

static uint32_t find_family(const struct machine *machine, struct encoding encoding)
{
    if (encoding.type != PERF_TYPE_RAW)
        return 0;
    /* The event select, which on AMD goes on in bits 32 to 35. */
    if (machine->cpu & (CPU_INTEL | CPU_AMD))
        return 1 + (uint32_t)((encoding.config & 0xff) | (encoding.config >> 24 & 0xf00));
    /* Arm has no unit masks, but a CPU's floating-point and vector events come as a set, and
     * those that count operations as another. */
    if (encoding.config >> 3 == 0x80c0 >> 3)
        return native_find_code(encoding.config, machine->cpu) ? 2 : 0;
    bool arithmetic = encoding.config >> 8 == 0x80 || encoding.config == 0x75;
    return arithmetic && native_find_code(encoding.config, machine->cpu);
}

struct counter counter_make(const struct machine *machine, struct encoding encoding)
{
    struct counter counter = {.encoding_count = 1, .peak_rate = UNKNOWN_PEAK_RATE};
    struct generic_event generic;
    if (machine->pmu_count == 1 && encoding.type == machine->pmus[0].type)
        encoding.type = PERF_TYPE_RAW;
    const struct native_event *native =
        encoding.type == PERF_TYPE_RAW && !encoding.config1 && !encoding.config2
            ? native_find_code(encoding.config, machine->cpu)
            : NULL;
    if (native && native->generic && generic_find(native->generic, &generic))
        encoding = (struct encoding){.type = generic.type, .config = generic.config};
    bool is_generic = generic_find_code(encoding.type, encoding.config, &generic);
    if (native || is_generic)
        counter.peak_rate = native ? native->peak_rate : generic.peak_rate;
    counter.software = encoding.type == PERF_TYPE_SOFTWARE || encoding.type == PERF_TYPE_TRACEPOINT;
    counter.family = find_family(machine, encoding);
    counter.encodings[0] = encoding;
    spread_over_cores(machine, &counter, is_generic ? generic.name : NULL);
    return counter;
}

bool counter_same_events(const struct counter *a, const struct counter *b)
{
    if (a->encoding_count != b->encoding_count)
        return false;
    for (size_t i = 0; i < a->encoding_count; i++) {
        const struct encoding *x = &a->encodings[i], *y = &b->encodings[i];
        if (x->type != y->type || x->config != y->config || x->config1 != y->config1 ||
            x->config2 != y->config2)
            return false;
    }
    return true;
}

void counter_fill(const struct counter *counter, size_t n, struct perf_event_attr *attr)
{
    const struct encoding *encoding = &counter->encodings[n];
    attr->type = encoding->type;
    attr->config = encoding->config;
    attr->config1 = encoding->config1;
    attr->config2 = encoding->config2;
    attr->precise_ip = encoding->precise & 3;
    attr->exclude_user = !counter->user;
    attr->exclude_kernel = !counter->kernel;
}
