/* Finds out by trial what the kernel will count, and says why not. */
#include "events/events.h"

#include <errno.h>

#include "base/scope.h"

/* Level 3 ties an event to one of Intel's counters, which would force the others to take turns. */
#define BEST_PRECISION 2

#define ZEN_FLOPS_EVENT 0x03
#define ZEN_CYCLES_EVENT 0x76
#define AMD_EVENT_BITS UINT64_C(0xf000000ff)

/* Returns 0 or errno. */
static int try_open(const struct machine *machine, const struct perf_event_attr *attr)
{
    AUTO_CLOSE int fd = machine->open(attr, -1);
    return fd < 0 ? -fd : 0;
}

/*
 * Only Intel's retired branches, loads and stores. Its other events open at any precision, but
 * before Ice Lake many then take no samples, and cycles lose their fixed counter. AMD's driver
 * would hand a precise event to IBS, which needs privileges, and Arm's ignores the wish.
 */
static bool may_be_precise(const struct machine *machine, const struct counter *counter, size_t n)
{
    const struct encoding *encoding = &counter->encodings[n];
    const uint32_t config = (uint32_t)encoding->config, event = config & 0xff;
    if (counter->software || !(machine->cpu & CPU_INTEL) || encoding->type == PERF_TYPE_HW_CACHE)
        return false;
    if (encoding->type == PERF_TYPE_HARDWARE)
        return config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS || config == PERF_COUNT_HW_BRANCH_MISSES;
    return config <= 0xffff && (event == 0xc4 || event == 0xc5 || (event >= 0xd0 && event <= 0xd3));
}

/* Sets the encoding's precision. Returns 0 or errno. */
static int try_encoding(const struct machine *machine, const struct perf_event_attr *sampling,
                        struct counter *counter, size_t n, bool *sampled)
{
    struct perf_event_attr attr = *sampling;
    attr.disabled = true;
    attr.freq = false;
    attr.sample_period = (uint64_t)(counter->peak_rate / 1000);
    for (int level = may_be_precise(machine, counter, n) ? BEST_PRECISION : 0; level >= 0;
         level--) {
        counter->encodings[n].precise = (unsigned)level;
        counter_fill(counter, n, &attr);
        if ((*sampled = !try_open(machine, &attr)))
            return 0;
    }
    attr = (struct perf_event_attr){
        .size = sizeof attr, .disabled = true, .exclude_hv = sampling->exclude_hv};
    counter_fill(counter, n, &attr);
    return try_open(machine, &attr);
}

static bool four_fit_at_once(const struct machine *machine, uint64_t config)
{
    int fds[4];
    size_t count = 0;
    for (; count < COUNT_OF(fds); count++) {
        /* The kernel leaves disabled members out of its check. */
        struct perf_event_attr attr = {.size = sizeof attr,
                                       .type = PERF_TYPE_RAW,
                                       .config = config,
                                       .disabled = !count,
                                       .exclude_kernel = true};
        if ((fds[count] = machine->open(&attr, count ? fds[0] : -1)) < 0)
            break;
    }
    for (size_t i = count; i--;)
        close(fds[i]);
    return count == COUNT_OF(fds);
}

/*
 * Zen's FLOP event miscounts unless the kernel gives it two of the six counters, as Linux does from
 * 5.6. An older kernel may have had that added: then four such events no longer fit at once.
 */
static bool miscounts_flops(const struct machine *machine, const struct encoding *encoding)
{
    return machine->cpu & CPU_ZEN && machine->before_linux_5_6 && encoding->type == PERF_TYPE_RAW &&
           (encoding->config & AMD_EVENT_BITS) == ZEN_FLOPS_EVENT &&
           (four_fit_at_once(machine, encoding->config) ||
            !four_fit_at_once(machine, ZEN_CYCLES_EVENT));
}

static struct error *explain(const struct machine *machine, const struct counter *counter,
                             int errnum, char **problem)
{
    bool refused = errnum == EACCES || errnum == EPERM;
    if (!counter->software && machine->no_pmu)
        return text_set(problem, "%s", machine_explain(machine, ""));
    if (refused && counter->kernel && machine->paranoid > 1)
        return text_set(problem, "counting in kernel mode is not allowed; ask the administrator "
                                 "for 'sysctl kernel.perf_event_paranoid=1'");
    if (refused && machine->paranoid > 2)
        return text_set(problem,
                        "kernel.perf_event_paranoid is %ld, which forbids all counting; ask the "
                        "administrator for 'sysctl kernel.perf_event_paranoid=2'",
                        machine->paranoid);
    if (refused || errnum == ENOSYS)
        return text_set(problem,
                        "perf_event_open was refused (%s); in a container, allow that system call",
                        strerror(errnum));
    if (errnum == EBUSY)
        return text_set(problem, "another program has the counters to itself; stop it first");
    if (errnum == ENOENT || errnum == EINVAL || errnum == EOPNOTSUPP || errnum == ENODEV)
        return text_set(problem,
                        counter->software ? "this kernel has no such event" : NO_SUCH_EVENT);
    return text_set(problem, "the kernel cannot open it: %s", strerror(errnum));
}

/* Time on a kind of core that cannot count would look like a turn off the counter, and be scaled.
 */
static struct error *check_binding(const struct machine *machine, struct counter *counter,
                                   char **problem)
{
    AUTO_FREE char *cpus = NULL;
    bool strays = false;
    for (const struct core_pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count;
         pmu++) {
        bool counts = false;
        for (size_t n = 0; n < counter->encoding_count; n++)
            counts |= pmu == machine_pmu_of(machine, counter->encodings[n].type,
                                            counter->encodings[n].config);
        if (counts)
            TRY(text_set(&cpus, "%s%s%s", cpus ? cpus : "", cpus ? "," : "", pmu->cpus));
        counter->partial |= !counts;
        strays |= !counts && pmu->in_reach;
    }
    if (!strays)
        return NULL;
    if (!cpus)
        return text_set(problem, NO_SUCH_EVENT);
    return text_set(problem,
                    "only some kinds of core can count it; bind each rank within CPUs %s, as with "
                    "'taskset -c %s prof-run ...'",
                    cpus, cpus);
}

/* Drops the encodings that do not open. Leaves `*problem` NULL if the rest will do. */
static struct error *probe_counter(const struct machine *machine,
                                   const struct perf_event_attr *sampling, struct counter *counter,
                                   char **problem)
{
    size_t kept = 0;
    int errnum = 0;
    counter->sampled = true;
    for (size_t n = 0; n < counter->encoding_count; n++) {
        bool sampled = false;
        if ((errnum = try_encoding(machine, sampling, counter, n, &sampled)))
            continue;
        counter->sampled &= sampled;
        counter->encodings[kept++] = counter->encodings[n];
    }
    if (!kept) {
        counter->sampled = false;
        return explain(machine, counter, errnum, problem);
    }
    counter->encoding_count = kept;
    for (size_t n = 0; n < kept && !counter->sampled; n++)
        counter->encodings[n].precise = 0;
    if (miscounts_flops(machine, &counter->encodings[0]))
        return text_set(problem, "this kernel miscounts Zen's FLOPs; it takes Linux 5.6 or later");
    return machine_is_hybrid(machine) && !counter->software
               ? check_binding(machine, counter, problem)
               : NULL;
}

struct error *event_set_probe(struct event_set *set, const struct perf_event_attr *sampling)
{
    for (size_t i = 0; i < set->counters.count; i++) {
        AUTO_FREE char *problem = NULL;
        TRY(probe_counter(&set->machine, sampling, &set->counters.items[i], &problem));
        vector_for_each (event, &set->events)
            vector_for_each (term, &event->terms)
                if (problem && term->counter == i && !*event->problem)
                    TRY(text_set(&event->problem, "%s", problem));
    }
    vector_for_each (event, &set->events)
        vector_for_each (term, &event->terms)
            set->counters.items[term->counter].wanted |= !*event->problem;
    return NULL;
}
