/* A fault of placement in words, with the option that mends it under the launcher that was used. */
#include "analysis/placement.h"
#include "base/scope.h"

/* The number of a rank's threads goes between the two. */
struct remedy {
    const char *launcher, *before, *after;
};

static const struct remedy remedies[] = {
    {"openmpi", "mpirun --map-by slot:PE=", " --bind-to core"},
    {"hydra", "mpiexec -bind-to core:", " (Intel MPI: I_MPI_PIN_DOMAIN=omp)"},
    {"slurm", "srun --cpus-per-task=", " --cpu-bind=cores"},
    {"flux", "flux run --cores-per-task=", " -o cpu-affinity=per-task"},
    {"pals", "mpiexec --depth ", " --cpu-bind depth"},
};

const char *fault_name(enum fault_kind kind)
{
    static const char *const names[FAULT_COUNT] = {
        [FAULT_THREAD_BINDING] = "thread_binding", [FAULT_RANK_BINDING] = "rank_binding",
        [FAULT_OPENMP_BINDING] = "openmp_binding", [FAULT_OVERSUBSCRIBED] = "oversubscribed",
        [FAULT_OTHER_PROCESS] = "other_process",
    };
    return names[kind];
}

static struct error *advise_launch(const struct rank_info *info, uint32_t threads, char **advice)
{
    if (threads > 1)
        TRY(text_set(advice, "give each rank %u cores", threads));
    else
        TRY(text_set(advice, "give each rank its own core"));
    for (const struct remedy *it = remedies; it < remedies + COUNT_OF(remedies); it++)
        if (!strcmp(it->launcher, info->launcher))
            return text_set(advice, "%s: %s%u%s", *advice, it->before, threads, it->after);
    if (!strcmp(info->launcher, "none"))
        return text_set(advice,
                        "start it on %u CPUs (check taskset and the job's allocation), or "
                        "with fewer threads",
                        threads);
    return text_set(advice, "%s, with the launcher's binding options", *advice);
}

/* Leaves `*settings` NULL if there are none. */
static struct error *find_binding_settings(const struct rank_info *info, char **settings)
{
    static const char *const names[] = {
        "OMP_PROC_BIND=", "OMP_PLACES=", "GOMP_CPU_AFFINITY=", "KMP_AFFINITY="};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        vector_for_each (setting, &info->environment)
            if (text_starts_with(*setting, names[i]))
                TRY(text_set(settings, "%s%s%s", *settings ? *settings : "", *settings ? " " : "",
                             *setting));
    return NULL;
}

static struct error *advise_openmp(const struct rank_info *info, const struct crowd *crowd,
                                   char **advice)
{
    AUTO_FREE char *settings = NULL;
    TRY(find_binding_settings(info, &settings));
    if (!settings)
        return text_set(advice, "the program or a script bound them after the start; look for "
                                "taskset, numactl or a pinning option");
    if (crowd->ranks == 1)
        return text_set(advice, "replace %s with OMP_PROC_BIND=spread OMP_PLACES=threads",
                        settings);
    TRY(advise_launch(info, crowd->rank_threads, advice));
    return text_set(advice, "%s puts all ranks on the same CPUs, so %s", settings, *advice);
}

static struct error *advise_fewer(const struct crowd *crowd, uint32_t ranks, char **advice)
{
    if (ranks > crowd->host_cpus)
        return text_set(advice, "start at most %u rank%s a host%s", crowd->host_cpus,
                        crowd->host_cpus == 1 ? "" : "s",
                        crowd->rank_threads > 1 ? ", with OMP_NUM_THREADS=1" : "");
    return text_set(advice, "set OMP_NUM_THREADS=%u, so that ranks x threads fit the host",
                    crowd->host_cpus / ranks);
}

static struct error *describe_oversubscribed(const struct placement *placement, const char *host,
                                             const struct profile *profile, char **what,
                                             char **advice)
{
    const struct crowd *crowd = &placement->faults[FAULT_OVERSUBSCRIBED].worst;
    const struct ranks_by_text_entry *there = ranks_by_text_find(&profile->hosts, crowd->host);
    uint32_t ranks = there ? (uint32_t)spans_size(&there->value) : 1, threads = 0;
    vector_for_each (seat, &placement->seats)
        threads += seat->host == crowd->host && seat->busy;
    TRY(text_set(what, "lost because %u %s share the %u CPU%s of %s", threads,
                 threads == ranks ? "ranks" : "threads", crowd->host_cpus,
                 crowd->host_cpus == 1 ? "" : "s", host));
    return advise_fewer(crowd, ranks, advice);
}

struct error *fault_describe(const struct placement *placement, enum fault_kind kind,
                             const struct profile *profile, char **what, char **advice)
{
    const struct rank_info *info = &profile->launch->first.info;
    const struct fault *fault = &placement->faults[kind];
    const struct crowd *crowd = &fault->worst;
    AUTO_FREE char *ranks = NULL;
    AUTO_FREE char *host = NULL;
    TRY(spans_name_ranks(&fault->ranks, &ranks));
    TRY(text_set(&host, "%.*s%s", (int)strcspn(crowd->host, "."), crowd->host,
                 fault->several_hosts ? " and other hosts" : ""));
    if (kind == FAULT_OVERSUBSCRIBED)
        return describe_oversubscribed(placement, host, profile, what, advice);
    if (kind == FAULT_OTHER_PROCESS) {
        bool all = profile->quality.ranks_read >= profile->quality.ranks_expected;
        TRY(text_set(what, "lost because another process%s took the CPU from %s on %s",
                     all ? "" : ", or a rank that is not in this report,", ranks, host));
        return text_set(advice, "%s, and run again before changing code",
                        !strcmp(info->launcher, "slurm") ? "ask for whole nodes (--exclusive)"
                                                         : "stop it or use an idle node");
    }
    TRY(text_set(what, "%u %s", crowd->threads,
                 crowd->threads == crowd->ranks ? "ranks" : "threads"));
    if (crowd->ranks > 1 && crowd->threads > crowd->ranks)
        TRY(text_set(what, "%s of %u ranks", *what, crowd->ranks));
    /* Where there are several such crowds, each has other CPUs. */
    if (spans_size(&fault->ranks) > crowd->ranks)
        TRY(text_set(what, "lost because %s share %u CPU%s, on %s", *what, crowd->cpu_count,
                     crowd->cpu_count == 1 ? "" : "s", ranks));
    else
        TRY(text_set(what, "lost because %s share CPU%s %s, on %s", *what,
                     crowd->cpu_count == 1 ? "" : "s", crowd->cpus, ranks));
    return kind == FAULT_OPENMP_BINDING ? advise_openmp(info, crowd, advice)
                                        : advise_launch(info, crowd->rank_threads, advice);
}
