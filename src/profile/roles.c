#include "profile/roles.h"

#include "base/scope.h"

/* A process that mostly waits is a helper unless its CPU time passes both of these. */
#define HELPER_CPU_NS (50 * MILLISECOND)
#define HELPER_PARTS_OF_MAIN 10
/* OpenBLAS's threads spin for a tenth of a second or so before they first sleep. */
#define IDLE_POOL_CPU_NS (250 * MILLISECOND)
#define UNSAMPLED_HELPER_SLEEP 50 /* times its CPU time */

struct process {
    uint64_t cpu_ns, blocked_ns;
};

DEFINE_MAP(processes, uint64_t, struct process);

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_MAIN] = "main",
        [ROLE_WORKER] = "worker",
        [ROLE_OTHER_PROCESS] = "other process",
        [ROLE_MPI_HELPER] = "MPI helper",
        [ROLE_IDLE_POOL] = "idle pool",
        [ROLE_HELPER_PROCESS] = "helper process",
    };
    return names[role];
}

/* `origins` is a set of bits. */
static bool starts_in(unsigned origins, const struct rank_thread *thread, const struct code *code,
                      const struct u32_vector *paths)
{
    /* A cut stack can seem to start anywhere, so those count only where there are no others. */
    uint64_t found[2] = {0}, all[2] = {0};
    vector_for_each (weight, &thread->weights) {
        const struct path_traits *path = code_traits(code, paths->items[weight->node]);
        if (path->start == ORIGIN_LIBC)
            continue;
        all[path->cut] += weight->samples;
        if (origins & 1U << path->start)
            found[path->cut] += weight->samples;
    }
    return all[false] ? found[false] > all[false] / 2 : all[true] && found[true] == all[true];
}

static enum role role_of_later_thread(enum role usual, const struct rank *rank,
                                      const struct rank_thread *thread, const struct code *code,
                                      const struct u32_vector *paths)
{
    if (starts_in(1U << ORIGIN_MPI | 1U << ORIGIN_SUPPORT, thread, code, paths))
        return ROLE_MPI_HELPER;
    uint64_t cpu_ns = ledger_cpu_ns(&thread->ledger);
    /* Without stacks, only their sleep tells MPI's threads from the program's. */
    if (!rank->info.period_ns && rank->mpi.probe == RANK_PROBE_COUNTED &&
        thread->ledger.ns[RANK_BLOCKED] > UNSAMPLED_HELPER_SLEEP * cpu_ns)
        return ROLE_MPI_HELPER;
    bool idle = cpu_ns < IDLE_POOL_CPU_NS && thread->ledger.ns[RANK_BLOCKED] > 2 * cpu_ns;
    /* libomp keeps threads for `target nowait`, which belong to no team of the program's. */
    bool in_no_team = rank->openmp.probe == RANK_OPENMP_OBSERVED && !rank->openmp.unobserved &&
                      !thread->openmp.is_worker;
    unsigned pools = 1U << ORIGIN_POOL | (in_no_team ? 1U << ORIGIN_OPENMP : 0);
    return idle && starts_in(pools, thread, code, paths) ? ROLE_IDLE_POOL : usual;
}

static bool stands_by(struct process process, struct process busiest)
{
    return process.blocked_ns > process.cpu_ns &&
           process.cpu_ns < MAX(HELPER_CPU_NS, busiest.cpu_ns / HELPER_PARTS_OF_MAIN);
}

static int compare_members(const void *left, const void *right)
{
    const struct cast_member *a = left, *b = right;
    int order = COMPARE(b->role == ROLE_MAIN, a->role == ROLE_MAIN);
    /* So that OpenMP's threads 0 to N-1 are ours too, whatever the MPI library started first. */
    if (!order)
        order = COMPARE(a->role != ROLE_WORKER, b->role != ROLE_WORKER);
    if (!order)
        order = COMPARE(role_is_helper(a->role), role_is_helper(b->role));
    if (!order)
        order = COMPARE(a->thread->start_ns, b->thread->start_ns);
    return order ? order : COMPARE(a->thread->tid, b->thread->tid);
}

struct error *cast_assign(struct cast *cast, const struct rank *rank, const struct code *code,
                          const struct u32_vector *paths)
{
    AUTO(processes) struct processes processes = {0};
    struct processes_entry *process, busiest = {0};
    vector_for_each (thread, &rank->threads) {
        TRY(processes_insert(&processes, thread->pid, &process));
        process->value.cpu_ns += ledger_cpu_ns(&thread->ledger);
        process->value.blocked_ns += thread->ledger.ns[RANK_BLOCKED];
        if (thread == rank->threads.items || process->value.cpu_ns > busiest.value.cpu_ns)
            busiest = *process;
    }

    vector_for_each (thread, &rank->threads) {
        TRY(processes_insert(&processes, thread->pid, &process));
        bool first = thread->tid == thread->pid;
        enum role role = first ? ROLE_MAIN : ROLE_WORKER;
        if (thread->pid != busiest.key)
            role =
                stands_by(process->value, busiest.value) ? ROLE_HELPER_PROCESS : ROLE_OTHER_PROCESS;
        if (!first && !role_is_helper(role))
            role = role_of_later_thread(role, rank, thread, code, paths);
        if (role_is_helper(role) && (thread->mpi.calls.count || thread->openmp.totals.count))
            role = thread->pid == busiest.key ? ROLE_WORKER : ROLE_OTHER_PROCESS;
        const bool is_opener = !thread->openmp.is_worker && thread->openmp.totals.count;
        TRY(cast_push(cast, (struct cast_member){thread, role, is_opener}));
    }
    cast_sort(cast, compare_members);
    return NULL;
}
