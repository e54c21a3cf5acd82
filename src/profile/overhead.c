#include "profile/overhead.h"

#include <math.h>

#include "profile/probe_folding.h"

/*
 * Unit costs, as multiples of what the recorder timed on its host: an interrupt, and a reading of
 * the clock. They are fitted to `bench/overhead.py --part cost`, which prints both.
 */
#define INTERRUPTS_PER_SAMPLE 1.8
#define READS_PER_KB 7
#define READS_PER_MPI_CALL 4
#define READS_PER_TRACED_MPI_CALL 8.5 /* by bench/trace_cost.py; also after a trace has stopped */
#define READS_PER_REGION 16
#define READS_PER_OTHER_ENTRY 6
#define READS_PER_NAMED_REGION 3 /* a begin and an end; not fitted, but timed in a loop */
#define READS_AT_ENDS 130e3
/* A slower clock is a system call, and says nothing of the CPU. */
#define LONGEST_READ_S 60e-9

static uint64_t count_samples(const struct rank *rank)
{
    uint64_t samples = rank->info.lost_samples; /* their interrupts came all the same */
    samples += rank->info.period_ns ? rank->pauses.cpu_ns / rank->info.period_ns : 0;
    vector_for_each (thread, &rank->threads) {
        vector_for_each (weight, &thread->weights)
            samples += weight->metric == RANK_BLOCKED ? 0 : weight->samples;
        vector_for_each (hit, &thread->hits)
            samples += hit->samples;
    }
    return samples;
}

static uint64_t count_mpi_calls(const struct rank *rank)
{
    uint64_t count = 0;
    vector_for_each (thread, &rank->threads)
        vector_for_each (calls, &thread->mpi.calls)
            count += calls->calls;
    return count;
}

struct entries {
    uint64_t regions, others;
};

static void count_entries(const struct rank *rank, const struct rank_openmp_totals *totals,
                          struct entries *entries)
{
    vector_for_each (total, totals) {
        bool region = rank->openmp.constructs.items[total->construct].kind == CONSTRUCT_REGION;
        *(region ? &entries->regions : &entries->others) += total->entries;
    }
}

/* Measured, by samples. A wait for the recorder is in that one's CPU time. */
static double io_heap_seconds(const struct slice *slice, const struct code *code,
                              const struct rank_thread *thread)
{
    double all[RANK_METRIC_COUNT] = {0}, own[RANK_METRIC_COUNT] = {0}, seconds = 0;
    vector_for_each (weight, &thread->weights) {
        all[weight->metric] += (double)weight->value;
        if (probe_is_counting(code, slice->paths.items[weight->node]))
            own[weight->metric] += (double)weight->value;
    }
    for (int metric = 0; metric < RANK_METRIC_COUNT; metric++)
        if (metric != RANK_BLOCKED && own[metric] > 0)
            seconds += seconds_of(thread->ledger.ns[metric]) * own[metric] / all[metric];
    return seconds;
}

/* None of a thing costs nothing, even at an unknown price. */
static double cost(uint64_t count, double unit_s)
{
    return count ? (double)count * unit_s : 0;
}

void overhead_add_rank(struct overhead *overhead, const struct slice *slice,
                       const struct code *code)
{
    const struct rank *rank = &slice->rank;
    const struct rank_info *info = &rank->info;
    const double interrupt_s = info->interrupt_ns ? seconds_of(info->interrupt_ns) : NAN;
    const double read_s =
        info->clock_read_ps ? fmin((double)info->clock_read_ps / 1e12, LONGEST_READ_S) : NAN;

    overhead->longest_wall_ns = MAX(overhead->longest_wall_ns, info->wall_ns);
    vector_for_each (member, &slice->cast)
        if (!role_is_helper(member->role))
            overhead->thread_s += seconds_of(member->thread->end_ns - member->thread->start_ns);
    overhead->recorder_s += info->recorder_cpu_ns ? seconds_of(info->recorder_cpu_ns) : NAN;
    overhead->ends_s += READS_AT_ENDS * read_s;

    const uint64_t samples = count_samples(rank);
    overhead->samples += samples;
    overhead->copied_bytes +=
        info->copied_bytes || info->interrupt_ns ? (double)info->copied_bytes : NAN;
    overhead->samples_s += cost(samples, INTERRUPTS_PER_SAMPLE * interrupt_s) +
                           cost(info->copied_bytes, READS_PER_KB * read_s / 1e3);

    const uint64_t calls = count_mpi_calls(rank);
    overhead->mpi_calls += calls;
    overhead->mpi_s +=
        cost(calls, (info->is_traced ? READS_PER_TRACED_MPI_CALL : READS_PER_MPI_CALL) * read_s);

    struct entries entries = {0};
    count_entries(rank, &rank->openmp.others, &entries);
    vector_for_each (thread, &rank->threads)
        count_entries(rank, &thread->openmp.totals, &entries);
    overhead->openmp_entries += entries.regions + entries.others;
    overhead->openmp_region_entries += entries.regions;
    overhead->openmp_s += cost(entries.regions, READS_PER_REGION * read_s) +
                          cost(entries.others, READS_PER_OTHER_ENTRY * read_s);
    vector_for_each (total, &rank->regions.totals)
        overhead->named_regions_s += cost(total->calls, READS_PER_NAMED_REGION * read_s);
    if (rank->io.probe != RANK_IO_ABSENT || rank->heap.probe != RANK_HEAP_ABSENT)
        vector_for_each (thread, &rank->threads)
            overhead->io_heap_s += io_heap_seconds(slice, code, thread);
}

double overhead_seconds(const struct overhead *overhead)
{
    return overhead->recorder_s + overhead->ends_s + overhead->samples_s + overhead->mpi_s +
           overhead->openmp_s + overhead->named_regions_s + overhead->io_heap_s;
}

double overhead_share(const struct overhead *overhead)
{
    return overhead->thread_s > 0 ? overhead_seconds(overhead) / overhead->thread_s : NAN;
}
