/* The unit sizes follow the records of format/trace_events.h and format/trace_writer.c. */
#include "profile/trace_size.h"

#include <math.h>

#define TICKS_PER_NS                                                                               \
    2.5              /* a wrong guess costs little, since a time's bytes go by its logarithm       \
                      */
#define CALL_BYTES 3 /* its site, and the time since the last */
#define OPERATION_BYTES 2
#define REQUEST_END_BYTES 2
#define SAMPLE_BYTES 8
#define LOOK_BYTES 11
#define REGION_BYTES 4 /* besides its length */
#define WAIT_BYTES 4.5
#define LEAST_WAIT_NS 1000
#define FRAME_BYTES 4
#define NODE_BYTES 2.5
#define BYTES_PER_SECOND 100

/* Of the length of one of `count` things that took `ns` together. */
static double length_bytes(double ns, double count)
{
    return count > 0 ? 1 + floor(log2(fmax(TICKS_PER_NS * ns / count, 1)) / 7) : 0;
}

static bool polls(const char *function)
{
    return text_starts_with(function, "MPI_Test") || !strcmp(function, "MPI_Iprobe") ||
           !strcmp(function, "MPI_Improbe") || !strcmp(function, "MPI_Request_get_status") ||
           !strcmp(function, "MPI_Parrived") || !strcmp(function, "MPI_Win_test");
}

static double size_of_calls(const struct rank *rank, const struct rank_thread *thread,
                            double *doubtful)
{
    double bytes = 0;
    vector_for_each (calls, &thread->mpi.calls) {
        const struct rank_site *site = &rank->mpi.sites.items[calls->site];
        const double count = (double)calls->calls;
        double each = CALL_BYTES + length_bytes((double)calls->ns, count);
        if (polls(site->function)) {
            *doubtful += count * each;
            continue;
        }
        if (site->kind == CALL_COLLECTIVE)
            each += OPERATION_BYTES;
        if (text_starts_with(site->function, "MPI_I"))
            each += REQUEST_END_BYTES;
        bytes += count * each;
    }
    /* Each message is counted at its sender, and is traced at its receiver too. */
    vector_for_each (size, &thread->mpi.sizes)
        if (size->kind == TRAFFIC_MESSAGE)
            bytes += 2 * OPERATION_BYTES * (double)size->messages;
    return bytes;
}

static double size_of_openmp(const struct rank *rank, const struct rank_openmp_totals *totals,
                             double *doubtful)
{
    double bytes = 0;
    vector_for_each (total, totals) {
        const uint32_t kind = rank->openmp.constructs.items[total->construct].kind;
        const double entries = (double)total->entries;
        const double waited = (double)(total->ns[OPENMP_WAIT] + total->ns[OPENMP_OVERHEAD]);
        double waits = 0;
        for (int lateness = 0; lateness < LATENESS_COUNT; lateness++)
            waits += (double)total->stretches[lateness].count;
        if (kind == CONSTRUCT_REGION)
            bytes += entries * (REGION_BYTES +
                                length_bytes(waited + (double)total->ns[OPENMP_WORK], entries));
        if (kind > CONSTRUCT_BARRIER)
            waits = fmin(entries, waited / LEAST_WAIT_NS);
        *(kind > CONSTRUCT_BARRIER ? doubtful : &bytes) +=
            waits * (WAIT_BYTES + length_bytes(waited, waits));
    }
    return bytes;
}

static double size_of_names(const struct rank *rank)
{
    size_t bytes = FRAME_BYTES * rank->frames.count;
    vector_for_each (module, &rank->modules)
        bytes += strlen(module->path) + strlen(module->id);
    vector_for_each (site, &rank->mpi.sites)
        bytes += strlen(site->function) + FRAME_BYTES;
    return (double)bytes + NODE_BYTES * (double)rank->nodes.count;
}

struct trace_size trace_size_estimate(const struct rank *rank)
{
    const uint64_t mpi = rank->mpi.probe, openmp = rank->openmp.probe;
    if (mpi == RANK_PROBE_ABSENT || mpi == RANK_PROBE_OFF || openmp == RANK_OPENMP_ABSENT ||
        openmp == RANK_OPENMP_OFF)
        return (struct trace_size){NAN, NAN};
    double doubtful = 0;
    double bytes = size_of_names(rank) + size_of_openmp(rank, &rank->openmp.others, &doubtful) +
                   BYTES_PER_SECOND * (1 + (double)rank->info.wall_ns / 1e9);
    vector_for_each (thread, &rank->threads) {
        bytes += size_of_calls(rank, thread, &doubtful);
        bytes += size_of_openmp(rank, &thread->openmp.totals, &doubtful);
        vector_for_each (weight, &thread->weights)
            bytes += (weight->metric == RANK_BLOCKED ? LOOK_BYTES : SAMPLE_BYTES) *
                     (double)weight->samples;
    }
    return (struct trace_size){bytes, bytes + doubtful};
}
