#include "record/budget.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/procfs.h"

#define HELPER_THREADS 4 /* that an MPI library starts */
#define MAX_RANK_BYTES (64 * MIB)
#define MAX_RING_BYTES (4 * MIB)
#define RING_SPAN (400 * MILLISECOND) /* of usual samples */
#define USUAL_SAMPLE (16 * KIB)
#define SAMPLE_HEAD 384        /* what a sample holds beside the stack */
#define MIN_BATCHED (32 * KIB) /* a smaller ring cannot wait for a batch */
#define OVERHEAD_PAGES (1 + 2) /* the ring's control page, and the doorbell */

static size_t power_of_two_within(size_t limit)
{
    size_t power = 1;
    while (power * 2 <= limit)
        power *= 2;
    return power;
}

static size_t expected_threads(size_t cpus_per_rank)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    size_t threads = setting ? strtoul(setting, NULL, 10) : 0;
    cpu_set_t cpus;
    if (!threads && !sched_getaffinity(0, sizeof cpus, &cpus))
        threads = MIN((size_t)CPU_COUNT(&cpus), cpus_per_rank);
    return MAX(MIN(threads, 4096), 1) + HELPER_THREADS;
}

struct budget budget_divide(const struct lock_limits *limits, unsigned local_ranks,
                            uint64_t period_ns)
{
    /* The kernel charges a pool that all the user's processes share, and then each process's own
     * limit. Early ranks can empty the pool, so a rank can count on either but not on their sum. */
    size_t page = limits->page_size;
    size_t share = limits->pool_per_cpu / page * limits->cpus / local_ranks;
    size_t wanted = MIN(RING_SPAN / period_ns * USUAL_SAMPLE, MAX_RING_BYTES);
    return (struct budget){
        .pages = MIN(MAX(share, limits->own / page), MAX_RANK_BYTES / page),
        .wanted_pages = power_of_two_within(2 * MAX(wanted, MIB) / page - 1),
        .threads = expected_threads(limits->cpus / local_ranks),
        .page_size = page,
    };
}

struct budget budget_estimate(unsigned local_ranks, uint64_t period_ns)
{
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);
    const struct lock_limits limits = {
        .page_size = (size_t)getpagesize(),
        .cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN),
        .pool_per_cpu = (size_t)procfs_sysctl("perf_event_mlock_kb", 516) * KIB,
        .own = own.rlim_cur,
    };
    return budget_divide(&limits, local_ranks, period_ns);
}

void budget_admit(struct budget *budget, size_t threads)
{
    if (threads > budget->threads)
        budget->threads = 2 * threads;
}

bool budget_halve(struct budget *budget)
{
    struct ring_plan plan = budget_plan(budget, 0, true);
    if (!ring_plan_halve(&plan))
        return false;
    budget->pages /= 2;
    return true;
}

size_t ring_plan_max_copy(const struct ring_plan *plan)
{
    return MIN(plan->pages * plan->page_size / 4 - SAMPLE_HEAD, BUDGET_MAX_COPY);
}

static void ring_plan_fit(struct ring_plan *plan)
{
    plan->doorbell &= plan->pages * plan->page_size >= MIN_BATCHED;
    plan->eager &= plan->doorbell;
    plan->copy_size = MIN(plan->copy_size, ring_plan_max_copy(plan));
}

struct ring_plan budget_plan(const struct budget *budget, size_t copy_size, bool eager)
{
    size_t pages = subtract_or_zero(budget->pages / budget->threads, OVERHEAD_PAGES);
    struct ring_plan plan = {
        .pages = MIN(power_of_two_within(pages), budget->wanted_pages),
        .page_size = budget->page_size,
        .copy_size = copy_size,
        .eager = eager,
        /* With 64 KiB pages it costs as much as the smallest ring, which another thread needs. */
        .doorbell = pages > 0,
    };
    ring_plan_fit(&plan);
    return plan;
}

void ring_plan_for_idle(struct ring_plan *plan, const struct budget *budget)
{
    plan->pages = MIN(plan->pages, MAX(budget->wanted_pages / 16, 1));
    ring_plan_fit(plan);
}

bool ring_plan_halve(struct ring_plan *plan)
{
    if (plan->pages > 1)
        plan->pages /= 2;
    else if (plan->doorbell)
        plan->doorbell = false;
    else
        return false;
    ring_plan_fit(plan);
    return true;
}
