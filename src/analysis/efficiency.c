#include "analysis/efficiency.h"

#include <math.h>

#include "base/scope.h"
#include "profile/tagged.h"

/* A thread that stands by, as for output, is no part of the team unless it works this much. */
#define LEAST_WORKING_SHARE 0.02

struct life {
    double start_s, end_s;
};

DEFINE_VECTOR(lives, struct life);

static bool starts_or_ends_mpi(const char *function)
{
    return !strcmp(function, "MPI_Init") || !strcmp(function, "MPI_Init_thread") ||
           !strcmp(function, "MPI_Finalize");
}

static double lifetime_of(const struct slice *slice, const struct code *code, uint32_t thread)
{
    double seconds = 0;
    if (slice->counted) {
        vector_for_each (calls, &slice->threads.items[thread].recorded->mpi.calls)
            if (starts_or_ends_mpi(slice->rank.mpi.sites.items[calls->site].function))
                seconds += seconds_of(calls->ns);
    } else if (slice->threads.items[thread].role == ROLE_MAIN) {
        vector_for_each (cost, &slice->costs)
            if (cost->thread == thread && cost->part == PART_MPI &&
                starts_or_ends_mpi(code_function(code, code_call_of(code, cost->path))->name))
                seconds += cost->seconds;
    }
    return fmin(seconds, slice->threads.items[thread].parts[PART_MPI]);
}

/* Threads that ran one after another count as one. */
static double most_at_once(const struct lives *lives)
{
    size_t most = 0;
    vector_for_each (life, lives) {
        size_t alive = 0;
        vector_for_each (other, lives)
            alive +=
                other == life || (other->start_s <= life->start_s && life->start_s < other->end_s);
        most = MAX(most, alive);
    }
    return (double)most;
}

/* Workers that have not been started are idle in no thread's time. */
static void add_serial_start(struct efficiency *efficiency, const struct code *code,
                             const struct slice *slice)
{
    vector_for_each (thread, &slice->threads)
        vector_for_each (tagged, &slice->tagged.items[thread->number])
            if (tag_is(tagged->tag, OPENMP_PRELUDE) && !code_call_of(code, tagged->path))
                efficiency->serial_start_s += tagged->seconds;
}

struct error *efficiency_add(struct efficiency *efficiency, const struct code *code,
                             const struct slice *slice)
{
    AUTO(lives) struct lives lives = {0};
    struct life span = {INFINITY, 0};
    double lifetime_s = 0, mpi_s = 0, useful_s = 0;
    for (uint32_t i = 0; i < slice->threads.count; i++) {
        const struct slice_thread *thread = &slice->threads.items[i];
        const double *parts = thread->parts;
        if (role_is_helper(thread->role))
            continue;
        const double in_mpi_s = parts[PART_MPI] + thread->mpi_io_s; /* as it is without --io */
        double own_s = thread->thread_s - in_mpi_s - parts[PART_OPENMP];
        /* Outside OpenMP, a thread that sleeps is most likely waiting for work. */
        if (thread->role != ROLE_MAIN &&
            !(parts[PART_OPENMP] > 0 || thread->recorded->openmp.is_worker)) {
            own_s -= parts[PART_BLOCKED];
            if (own_s + in_mpi_s < LEAST_WORKING_SHARE * thread->thread_s)
                continue;
        }
        struct life life = {seconds_of(thread->recorded->start_ns),
                            seconds_of(thread->recorded->end_ns)};
        TRY(lives_push(&lives, life));
        span = (struct life){fmin(span.start_s, life.start_s), fmax(span.end_s, life.end_s)};
        double thread_lifetime_s = lifetime_of(slice, code, i);
        lifetime_s += thread_lifetime_s;
        mpi_s = fmax(mpi_s, in_mpi_s - thread_lifetime_s);
        useful_s += fmax(own_s, 0);
        efficiency->no_cpu_s += parts[PART_RUNQUEUE];
    }
    if (!lives.count)
        return NULL;
    double threads = most_at_once(&lives);
    double run_s = fmax(fmin(span.end_s - span.start_s, slice->wall_s) - lifetime_s, 0);
    /* Threads that compute while another is in MPI hide that much of it. */
    double outside_s = fmax(run_s - mpi_s, useful_s / threads);
    efficiency->ranks++;
    efficiency->blind |= !slice->sampled && (!slice->counted || threads > 1);
    if (fmax(run_s, outside_s) > efficiency->run_s)
        efficiency->longest_rank = slice->number;
    efficiency->run_s = fmax(efficiency->run_s, fmax(run_s, outside_s));
    efficiency->most_outside_s = fmax(efficiency->most_outside_s, outside_s);
    efficiency->threads += threads;
    efficiency->outside_s += threads * outside_s;
    efficiency->useful_s += useful_s;
    efficiency->lifetime_s += lifetime_s;
    efficiency->runs_s += run_s;
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        efficiency->losses[loss] += slice->openmp.losses[loss];
    if (threads > 1 && slice->openmp_timed)
        add_serial_start(efficiency, code, slice);
    return NULL;
}

static double ratio(double part, double whole)
{
    return whole > 0 && !isnan(part) ? fmin(part / whole, 1) : NAN;
}

/* Unlike fmin, it keeps what is not known so. */
static double at_most(double seconds, double limit)
{
    return seconds > limit ? limit : seconds;
}

static void split_openmp(const struct efficiency *efficiency, double metrics[METRIC_COUNT])
{
    const double *losses = efficiency->losses;
    double useful_s = efficiency->useful_s, all_s = efficiency->outside_s;
    /* Waits for a thread that is in MPI are MPI's loss already, and would pass the limit. */
    double with_overhead_s = at_most(useful_s + losses[LOSS_OVERHEAD], all_s);
    double with_locks_s = at_most(with_overhead_s + losses[LOSS_LOCK], all_s);
    double regions_s = at_most(with_locks_s + losses[LOSS_BARRIER], all_s);
    /* Threads that are not OpenMP's have no regions, so their idleness is of no known kind. */
    double timed_s = 0;
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        timed_s += losses[loss];
    if (!(timed_s > 0) && efficiency->threads > (double)efficiency->ranks)
        with_overhead_s = with_locks_s = regions_s = NAN;
    metrics[METRIC_OPENMP_SERIAL] = ratio(regions_s, all_s);
    metrics[METRIC_OPENMP_REGION] = ratio(useful_s, regions_s);
    metrics[METRIC_OPENMP_LOAD_BALANCE] = ratio(with_locks_s, regions_s);
    metrics[METRIC_OPENMP_LOCKS] = ratio(with_overhead_s, with_locks_s);
    metrics[METRIC_OPENMP_OVERHEAD] = ratio(useful_s, with_overhead_s);
}

void efficiency_conclude(const struct efficiency *efficiency, double network_s,
                         double metrics[METRIC_COUNT])
{
    double run_s = efficiency->run_s, most_s = efficiency->most_outside_s;
    double mean_s = efficiency->outside_s / efficiency->threads;
    /* No network is faster than the busiest rank's own work. */
    double ideal_s = most_s >= run_s    ? run_s
                     : isnan(network_s) ? NAN
                                        : fmax(run_s - network_s, most_s);
    metrics[METRIC_PARALLEL] = ratio(efficiency->useful_s / efficiency->threads, run_s);
    metrics[METRIC_MPI_PARALLEL] = ratio(mean_s, run_s);
    metrics[METRIC_MPI_LOAD_BALANCE] = ratio(mean_s, most_s);
    metrics[METRIC_MPI_COMMUNICATION] = ratio(most_s, run_s);
    metrics[METRIC_MPI_SERIALISATION] = ratio(most_s, ideal_s);
    metrics[METRIC_MPI_TRANSFER] = ratio(ideal_s, run_s);
    metrics[METRIC_OPENMP] = ratio(efficiency->useful_s, efficiency->outside_s);
    split_openmp(efficiency, metrics);
    for (int metric = 0; metric < METRIC_COUNT && efficiency->blind; metric++)
        metrics[metric] = NAN;
}
