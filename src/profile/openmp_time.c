/*
 * Squares a rank's parts with the OpenMP probe's clock, as mpi_time.c does with MPI's. A wait then
 * has one length whether the thread spins, sleeps, is in the kernel or has no CPU.
 */
#include <math.h>

#include "base/scope.h"
#include "profile/slice.h"

/* One thread's seconds by their stacks. */
struct account {
    double in_runtime[PART_COUNT]; /* by the part that they would be in otherwise */
    double placed[PART_COUNT];     /* elsewhere, with a stack */
    double inner_overhead_s;       /* in the runtime, where the probe's clock counts work */
    double outside_s;              /* in the runtime, outside all regions */
    double stray_work_s;           /* in the user's code, outside all regions */
    struct openmp_time tagged;     /* stands in where the probe has no totals for the thread */
};

DEFINE_VECTOR(accounts, struct account);

static void add_state(struct openmp_time *time, const struct rank *rank, uint32_t construct,
                      uint32_t state, double seconds)
{
    if (state == OPENMP_WORK)
        time->work_s += seconds;
    else if (state == OPENMP_OVERHEAD)
        time->losses[LOSS_OVERHEAD] += seconds;
    else if (state == OPENMP_WAIT)
        time->losses[construct_is_lock(rank, construct) ? LOSS_LOCK : LOSS_BARRIER] += seconds;
}

void openmp_time_add_total(struct openmp_time *time, const struct rank *rank,
                           const struct rank_openmp_total *total)
{
    for (uint32_t state = 0; state < OPENMP_STATE_COUNT; state++)
        add_state(time, rank, total->construct, state, seconds_of(total->ns[state]));
}

static void account_add(struct account *account, const struct slice *slice, const struct code *code,
                        const struct cost *cost)
{
    bool outside = !cost->tag || tag_is(cost->tag, OPENMP_PRELUDE);
    if (cost->tag)
        add_state(&account->tagged, &slice->rank, cost->tag->construct, cost->tag->state,
                  cost->seconds);
    if (cost->part == PART_OPENMP) {
        account->in_runtime[cost->plain_part] += cost->seconds;
        account->inner_overhead_s += tag_is(cost->tag, OPENMP_WORK) ? cost->seconds : 0;
        account->outside_s += outside ? cost->seconds : 0;
    } else if (cost->node != RANK_ROOT_NODE) {
        account->placed[cost->part] += cost->seconds;
        if (outside && (slice->rank.openmp.unobserved || code_traits(code, cost->path)->user_path))
            account->stray_work_s += cost->seconds;
    }
}

static struct openmp_time measure(const struct slice *slice, const struct slice_thread *thread,
                                  const struct account *account)
{
    const struct rank_thread *recorded = thread->recorded;
    struct openmp_time time = {0};
    vector_for_each (total, &recorded->openmp.totals)
        openmp_time_add_total(&time, &slice->rank, total);
    if (!recorded->openmp.totals.count)
        time = account->tagged;
    double outside_s = thread->thread_s - time.work_s - openmp_time_lost(&time);
    double overhead_s = fmin(account->inner_overhead_s, time.work_s);
    time.work_s -= overhead_s;
    time.losses[LOSS_OVERHEAD] += overhead_s;
    if (!recorded->openmp.is_worker) {
        time.losses[LOSS_OVERHEAD] += account->outside_s;
        return time;
    }
    double idle_s = fmax(outside_s - account->stray_work_s, 0);
    const struct crews_entry *crew = crews_find(&slice->crews, recorded->pid);
    if (crew && crew->value.serial_s > 0)
        time.losses[LOSS_MPI] = crew->value.mpi_s * fmin(idle_s / crew->value.serial_s, 1);
    time.losses[LOSS_SERIAL] = fmax(idle_s - time.losses[LOSS_MPI], 0);
    return time;
}

/* What the stacks missed comes out of the time that has none, and only then out of the rest. */
static void settle(struct slice_thread *thread, const struct account *account)
{
    double *parts = thread->parts, wanted = openmp_time_lost(&thread->openmp);
    double got = fmin(wanted, parts[PART_OPENMP]), seen = parts_sum(account->in_runtime);
    double pathless[PART_COUNT] = {0}, others[PART_COUNT] = {0};
    for (int part = 0; part < PART_COUNT; part++) {
        if (part == PART_MPI || part == PART_OPENMP)
            continue;
        others[part] = fmin(parts[part], account->placed[part]);
        pathless[part] = parts[part] - others[part];
        if (seen > 0)
            others[part] += (parts[PART_OPENMP] - got) * account->in_runtime[part] / seen;
    }
    got += parts_take(pathless, wanted - got);
    got += parts_take(others, wanted - got);
    thread->openmp.runqueue_s = parts[PART_RUNQUEUE] - pathless[PART_RUNQUEUE];
    for (int part = 0; part < PART_COUNT; part++)
        if (part != PART_MPI)
            parts[part] = part == PART_OPENMP ? got : pathless[part] + others[part];
    for (int loss = 0; loss < LOSS_COUNT && got < wanted; loss++)
        thread->openmp.losses[loss] *= got / wanted;
}

static bool shows_openmp(const struct slice *slice, const struct code *code)
{
    vector_for_each (path, &slice->paths)
        if (code_traits(code, *path)->in_openmp)
            return true;
    return slice->rank.openmp.probe >= RANK_OPENMP_DECLINED;
}

static void leave_unknown(struct slice *slice)
{
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        slice->openmp.losses[loss] = NAN;
    slice->openmp.work_s = NAN;
    vector_for_each (thread, &slice->threads)
        thread->openmp = slice->openmp;
}

struct error *slice_time_openmp(struct slice *slice, const struct code *code)
{
    slice->uses_openmp = shows_openmp(slice, code);
    if (!slice->openmp_timed) {
        if (slice->uses_openmp || !slice->sampled)
            leave_unknown(slice);
        return NULL;
    }
    AUTO(accounts) struct accounts accounts = {0};
    TRY(accounts_resize(&accounts, slice->threads.count));
    vector_for_each (cost, &slice->costs)
        account_add(&accounts.items[cost->thread], slice, code, cost);
    memset(slice->parts, 0, sizeof slice->parts);
    for (size_t i = 0; i < slice->threads.count; i++) {
        struct slice_thread *thread = &slice->threads.items[i];
        if (role_is_helper(thread->role)) {
            thread->openmp.losses[LOSS_OVERHEAD] = thread->parts[PART_OPENMP];
            continue;
        }
        thread->openmp = measure(slice, thread, &accounts.items[i]);
        settle(thread, &accounts.items[i]);
        openmp_time_add(&slice->openmp, &thread->openmp);
        for (int part = 0; part < PART_COUNT; part++)
            slice->parts[part] += thread->parts[part];
    }
    return NULL;
}
