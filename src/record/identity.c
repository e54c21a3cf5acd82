#include "record/identity.h"

#include <inttypes.h>
#include <limits.h>

#include "base/cursor.h"
#include "base/scope.h"
#include "format/rank.h"
#include "record/clock.h"
#include "record/procfs.h"

/* Each list is tried in order. */
struct launcher {
    const char *name;
    const char *sign; /* must be set as well as the rank */
    const char *rank;
    const char *ranks[3];
    const char *local_ranks[3];
    const char *ids[4]; /* all that are set go into the launch's name */
};

/* MPI's own launchers come first: under them, a batch system's variables describe the job script or
 * the launcher's daemon. */
static const struct launcher launchers[] = {
    {"openmpi",
     NULL,
     "OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     {"OMPI_COMM_WORLD_LOCAL_SIZE"},
     {"OMPI_MCA_orte_precondition_transports", "OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE"}},
    {"hydra", "MPI_LOCALRANKID", "PMI_RANK", {"PMI_SIZE"}, {"MPI_LOCALNRANKS"}, {NULL}},
    {"hydra", "MPI_LOCALRANKID", "PMI_ID", {NULL}, {"MPI_LOCALNRANKS"}, {NULL}},
    {"mvapich",
     NULL,
     "MV2_COMM_WORLD_RANK",
     {"MV2_COMM_WORLD_SIZE", "MPIRUN_NPROCS"},
     {"MV2_COMM_WORLD_LOCAL_SIZE"},
     {"MPIRUN_ID"}},
    {"mvapich",
     NULL,
     "MVP_COMM_WORLD_RANK",
     {"MVP_COMM_WORLD_SIZE", "MPIRUN_NPROCS"},
     {"MVP_COMM_WORLD_LOCAL_SIZE"},
     {"MPIRUN_ID"}},
    {"flux",
     NULL,
     "FLUX_TASK_RANK",
     {"FLUX_JOB_SIZE"},
     {NULL},
     {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"}},
    {"pals",
     NULL,
     "PALS_RANKID",
     {"PMI_SIZE"},
     {"PALS_LOCAL_SIZE", "PMI_LOCAL_SIZE"},
     {"PALS_APID"}},
    /* A batch script has SLURM_PROCID too, but is no step. */
    {"slurm",
     "SLURM_STEP_ID",
     "SLURM_PROCID",
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     {"SLURM_STEP_TASKS_PER_NODE"},
     {"SLURM_STEP_ID"}},
    {"fujitsu",
     "PJM_JOBID",
     "PMIX_RANK",
     {NULL},
     {"PJM_PROC_BY_NODE"},
     {"PMIX_NAMESPACE", "PJM_JOBID"}},
    {"pmix", NULL, "PMIX_RANK", {NULL}, {NULL}, {"PMIX_NAMESPACE"}},
    {"pmi", NULL, "PMI_RANK", {"PMI_SIZE"}, {"PMI_LOCAL_SIZE"}, {"PMI_JOBID"}},
};

static bool number_from(const char *variable, unsigned *number)
{
    const char *text = getenv(variable);
    if (!text || *text < '0' || *text > '9')
        return false;
    unsigned long value = strtoul(text, NULL, 10);
    if (value >= RANK_MAX_RANKS)
        return false;
    *number = (unsigned)value;
    return true;
}

static unsigned first_number(const char *const *variables)
{
    unsigned number = 0;
    while (*variables && !number_from(*variables, &number))
        variables++;
    return number;
}

static const struct launcher *launcher_find(unsigned *rank)
{
    for (const struct launcher *it = launchers; it < launchers + COUNT_OF(launchers); it++)
        if ((!it->sign || getenv(it->sign)) && number_from(it->rank, rank))
            return it;
    return NULL;
}

static void mix(uint64_t *hash, const char *text)
{
    *hash = scramble(*hash + hash_bytes(text, strlen(text)));
}

static bool mix_variables(uint64_t *hash, const char *const *variables)
{
    bool any = false;
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value) {
            mix(hash, value);
            any = true;
        }
    }
    return any;
}

/* The entry of /proc/PID/cmdline or environ that follows, or starts with, `key`. */
static const char *find_entry(const struct buffer *list, const char *key, bool following)
{
    for (struct cursor in = cursor_over(list->bytes, list->size); in.left;) {
        const char *entry = cursor_string(&in);
        if (text_starts_with(entry, key))
            return following ? cursor_string(&in) : entry;
    }
    return NULL;
}

/* Hydra's proxies on all hosts are told where mpiexec listens. Intel MPI's fork of it renames the
 * options. */
static bool mix_proxy_arguments(uint64_t *hash, pid_t pid)
{
    static const char *const options[] = {"--control-port", "--upstream-host", "--upstream-port",
                                          "--pgid"};
    AUTO(buffer) struct buffer arguments = {0};
    if (!procfs_read(pid, "cmdline", &arguments) || !strstr((char *)arguments.bytes, "hydra"))
        return false;
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = find_entry(&arguments, options[i], true);
        if (value) {
            mix(hash, value);
            any |= strstr(options[i], "port") != NULL;
        }
    }
    return any;
}

/* Whether a process is part of our rank, as a wrapper script is. */
static bool shares_our_rank(pid_t pid, const char *rank_variable)
{
    char key[64];
    snprintf(key, sizeof key, "%s=", rank_variable);
    AUTO(buffer) struct buffer environment = {0};
    return procfs_read(pid, "environ", &environment) && find_entry(&environment, key, false);
}

static void mix_ancestor(uint64_t *hash, const char *rank_variable)
{
    struct procfs_stat stat = {0};
    pid_t pid = getppid();
    while (procfs_process_stat(pid, &stat)) {
        if (mix_proxy_arguments(hash, pid))
            return;
        if (!shares_our_rank(pid, rank_variable))
            break;
        pid = stat.parent;
    }
    /* Whatever started the ranks of this host. Each host then gets a launch of its own, which is
     * better than two launches in one folder. */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    mix(hash, host);
    *hash = scramble(*hash + (uint64_t)pid) + stat.started_boot_ns;
}

static void name_launch(struct identity *identity, const struct launcher *launcher)
{
    /* With the size in it, a launch whose id comes round again collides on every rank or on none.
     */
    uint64_t hash = identity->ranks;
    if (!mix_variables(&hash, launcher->ids))
        mix_ancestor(&hash, launcher->rank);
    if (!strcmp(launcher->name, "slurm"))
        mix_variables(&hash, (const char *[]){"SLURM_JOB_ID", "SLURM_RESTART_COUNT", NULL});
    snprintf(identity->launch, sizeof identity->launch, "%s-%010" PRIx64, launcher->name,
             scramble(hash) >> 24);
}

static void name_lone_run(struct identity *identity)
{
    char stamp[32];
    struct tm local;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    snprintf(identity->launch, sizeof identity->launch, "run-%s-%d", stamp, getpid());
}

void identity_detect(struct identity *identity)
{
    *identity = (struct identity){.launcher = "none", .ranks = 1, .local_ranks = 1};
    const struct launcher *launcher = launcher_find(&identity->rank);
    if (!launcher) {
        name_lone_run(identity);
        return;
    }
    identity->launcher = launcher->name;
    identity->launched = true;
    identity->ranks = first_number(launcher->ranks);
    if (identity->ranks <= identity->rank)
        identity->ranks = 0;
    identity->local_ranks = first_number(launcher->local_ranks);
    if (!identity->local_ranks) {
        unsigned cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
        identity->local_ranks = identity->ranks ? MIN(identity->ranks, cpus) : cpus;
    }
    name_launch(identity, launcher);
}

bool identity_is_inherited(void)
{
    unsigned rank;
    const struct launcher *launcher = launcher_find(&rank);
    return launcher && shares_our_rank(getppid(), launcher->rank);
}

bool identity_is_launcher(const char *program)
{
    static const char *const names[] = {"mpirun",  "mpiexec", "mpirun_rsh", "srun",  "orterun",
                                        "prterun", "aprun",   "jsrun",      "ibrun", "oshrun"};
    const char *name = basename(program);
    size_t length = strcspn(name, "."); /* mpirun.openmpi */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && !strncmp(name, names[i], length))
            return true;
    return false;
}
