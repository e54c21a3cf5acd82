#include "events/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

/* Older kernel headers lack its name. */
#define CGROUP_SWITCHES 11

const struct generic_event generic_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), 4e9, "cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), 1e10, "instructions"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), 2e9, "branches"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), 2e8, "branch-misses"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), 2e9, "cache-references"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), 5e8, "cache-misses"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), 4e9, NULL},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), 4e9, NULL},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), 4e9,
     NULL},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), 4e9, NULL},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), 2e6, NULL},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), 2e6, NULL},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), 2e4, NULL},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 2e5, NULL},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 2e4, NULL},
    {"cgroup-switches", NULL, PERF_TYPE_SOFTWARE, CGROUP_SWITCHES, 2e5, NULL},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), 2e6, NULL},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), 2e6, NULL},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), 1e9, NULL},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), 1e9, NULL},
    {0},
};

enum {
    LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
    ALL = LOADS | STORES | PREFETCHES,
};

/* Spellings, the usual one first. Each table is in the order of the kernel's numbers. */
typedef const char *const spellings[6];

static const struct {
    spellings names;
    unsigned operations;
    double peak_accesses, peak_misses;
    const char *load_roles[2];
} caches[] = {
    {{"L1-dcache", "l1-d", "l1d", "L1-data"}, ALL, 6e9, 1e9, {"l1d-loads", "l1d-load-misses"}},
    {{"L1-icache", "l1-i", "l1i", "L1-instruction"}, LOADS | PREFETCHES, 4e9, 2e8, {0}},
    {{"LLC"}, ALL, 4e8, 2e8, {"llc-loads", "llc-load-misses"}},
    {{"dTLB", "d-tlb", "Data-TLB"}, ALL, 6e9, 2e8, {0}},
    {{"iTLB", "i-tlb", "Instruction-TLB"}, LOADS, 4e9, 1e8, {0}},
    {{"branch", "bpu", "btb", "bpc"}, LOADS, 2e9, 2e8, {0}},
    {{"node"}, ALL, 2e8, 2e8, {0}},
};

static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};

static spellings results[] = {{"refs", "reference", "ops", "access"}, {"misses", "miss"}};

_Static_assert(GENERIC_CACHE_NAMES == COUNT_OF(caches) * COUNT_OF(operations) * COUNT_OF(results),
               "one name for each combination");

bool generic_cache_name(unsigned n, char name[GENERIC_NAME_SIZE])
{
    unsigned cache = n / 6, operation = n / 2 % 3, miss = n % 2;
    snprintf(name, GENERIC_NAME_SIZE, "%s-%s%s", caches[cache].names[0],
             operations[operation][!miss], miss ? "-misses" : "");
    return caches[cache].operations & 1u << operation;
}

/* Steps over one of the words and the dash after it, if `*text` starts so. */
static bool take_word(const char **text, spellings words)
{
    for (const char *const *word = words; *word; word++) {
        size_t length = strlen(*word);
        if (strncasecmp(*text, *word, length) != 0)
            continue;
        const char *rest = *text + length;
        if (!*rest || (*rest == '-' && rest[1])) {
            *text = *rest ? rest + 1 : rest;
            return true;
        }
    }
    return false;
}

/* CACHE-OPERATION[-RESULT]. perf lets the operation default to loads; here it must be given, since
 * "llc-misses" is a preset and "branch" a group. */
static bool find_cache_event(const char *name, struct generic_event *found)
{
    unsigned cache = 0, operation = 0;
    while (cache < COUNT_OF(caches) && !take_word(&name, caches[cache].names))
        cache++;
    while (operation < COUNT_OF(operations) && !take_word(&name, operations[operation]))
        operation++;
    unsigned miss = !take_word(&name, results[0]) && take_word(&name, results[1]);
    if (*name || cache == COUNT_OF(caches) || !(caches[cache].operations & 1u << operation))
        return false;
    *found = (struct generic_event){
        .type = PERF_TYPE_HW_CACHE,
        .config = cache | operation << 8 | miss << 16,
        .peak_rate = miss ? caches[cache].peak_misses : caches[cache].peak_accesses,
        .role = operation == PERF_COUNT_HW_CACHE_OP_READ ? caches[cache].load_roles[miss] : NULL,
    };
    return true;
}

bool generic_find(const char *name, struct generic_event *found)
{
    for (const struct generic_event *event = generic_events; event->name; event++) {
        if (!strcasecmp(name, event->name) || (event->alias && !strcasecmp(name, event->alias))) {
            *found = *event;
            return true;
        }
    }
    return find_cache_event(name, found);
}

bool generic_find_code(uint32_t type, uint64_t config, struct generic_event *found)
{
    config &= UINT32_MAX; /* the rest can name a kind of core */
    for (const struct generic_event *event = generic_events; event->name; event++) {
        *found = *event;
        if (found->type == type && found->config == config)
            return true;
    }
    char name[GENERIC_NAME_SIZE];
    for (unsigned n = 0; n < GENERIC_CACHE_NAMES && type == PERF_TYPE_HW_CACHE; n++)
        if (generic_cache_name(n, name) && find_cache_event(name, found) && found->config == config)
            return true;
    return false;
}

bool generic_needs_kernel(uint32_t type, uint64_t config)
{
    if (type == PERF_TYPE_TRACEPOINT)
        return true;
    return type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            config == CGROUP_SWITCHES);
}
