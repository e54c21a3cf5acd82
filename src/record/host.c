#include "record/host.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/scope.h"

void host_raise_limit(unsigned resource)
{
    struct rlimit limit;
    if (!getrlimit(resource, &limit))
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct error *host_format_cpus(const cpu_set_t *cpus, size_t size, char **text)
{
    TRY(text_set(text, "%s", ""));
    for (size_t cpu = 0; cpu < size * 8; cpu++) {
        if (!CPU_ISSET_S(cpu, size, cpus))
            continue;
        size_t first = cpu;
        while (CPU_ISSET_S(cpu + 1, size, cpus))
            cpu++;
        TRY(text_set(text, "%s%s%zu", *text, **text ? "," : "", first));
        if (cpu > first)
            TRY(text_set(text, "%s-%zu", *text, cpu));
    }
    return NULL;
}

/* The rest of the environment can hold secrets, and profiles get passed around. */
static bool steers_threading(const char *entry)
{
    static const char *const prefixes[] = {"OMP_", "GOMP_", "KMP_",
                                           "OPENBLAS_NUM_THREADS=", "MKL_NUM_THREADS="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(entry, prefixes[i]))
            return true;
    return false;
}

struct error *host_describe(struct rank_info *info)
{
    struct utsname names;
    if (uname(&names))
        return error_from_errno("uname");
    TRY(text_set(&info->host, "%s", names.nodename));
    TRY(text_set(&info->machine, "%s", names.machine));
    info->directory = getcwd(NULL, 0);
    cpu_set_t cpus[4];
    if (!sched_getaffinity(0, sizeof cpus, cpus))
        TRY(host_format_cpus(cpus, sizeof cpus, &info->cpus));
    for (char **entry = environ; *entry; entry++)
        if (steers_threading(*entry))
            TRY(text_list_add(&info->environment, "%s", *entry));
    return NULL;
}
