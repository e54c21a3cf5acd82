/*
 * planted_mpi CALL SLOW LAYOUT STEP_S ROUNDS
 *
 * In each round the ranks work for about a step, a slow one a fifth longer, and then meet.
 *
 *   CALL    allreduce, barrier, waitall, send, ssend, bcast, reduce, iallreduce;
 *           halo, of two messages each way; transfer, of 16 MB;
 *           chain, from the last rank down to rank 0; split, of four ranks into odd and even ones
 *   SLOW    last; each, in turn; none
 *   LAYOUT  after or before: where the culprit is, seen from the balanced function;
 *           helper-after or helper-before: both leave the work to one helper; asleep: both sleep
 *
 * Each rank writes times.RANK. Its first line is the time spent waiting for a CPU. Then, for each
 * round: when it made the call that others need, and when it entered and left the call that waits.
 */
#include <mpi.h>

#include "planted.h"

enum {
    HALO = 1 << 13,
    RENDEZVOUS = 1 << 17,
    LARGE = 1 << 24
};

struct times {
    double ready, entered, left;
};

static int rank, ranks;
static double step;
static char out[LARGE], in[LARGE];

NOINLINE static void update_interior(bool asleep)
{
    if (asleep)
        usleep(1e6 * BALANCED * step);
    else
        WORK(about(BALANCED * step));
    STAY;
}

NOINLINE static void apply_boundary(double part)
{
    WORK(EVEN * step);
    WORK(part * step); /* the fault */
}

NOINLINE static void read_boundary(double part)
{
    usleep(1e6 * part * step); /* the sleep */
    STAY;
}

NOINLINE static void smooth(double part)
{
    WORK(part * step);
}

NOINLINE static void smooth_interior(void)
{
    smooth(about(BALANCED * step) / step);
    STAY;
}

NOINLINE static void smooth_boundary(double part)
{
    smooth(EVEN + part); /* the helper's call */
    STAY;
}

/* For as long as the slow rank works, but nobody waits for it. */
NOINLINE static void stand_by(double until)
{
    double left = until - wall_s();
    usleep(left > 0 ? 1e6 * left : 0);
    STAY;
}

NOINLINE static void compute(const char *layout, double part)
{
    /* A third rank would have no core. */
    bool crowded = ranks == 3;
    if (is(layout, "after")) {
        update_interior(crowded);
        if (!crowded || part > UNEVEN)
            apply_boundary(part);
        else
            usleep(1e6 * (EVEN + part) * step);
    } else if (is(layout, "before")) {
        apply_boundary(part);
        update_interior(false);
    } else if (is(layout, "helper-after")) {
        smooth_interior();
        smooth_boundary(part);
    } else if (is(layout, "helper-before")) {
        smooth_boundary(part);
        smooth_interior();
    } else if (is(layout, "asleep")) {
        update_interior(true);
        read_boundary(part - UNEVEN);
    } else {
        abort();
    }
    STAY;
}

NOINLINE static void meet(const char *call, MPI_Comm half, struct times *times)
{
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Request requests[4];
    MPI_Status status, statuses[4];
    int last = ranks - 1, peer = last - rank;
    double mine = rank, sum;

    times->ready = times->entered = wall_s();
    if (is(call, "allreduce")) {
        MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, all); /* in allreduce */
    } else if (is(call, "barrier")) {
        MPI_Barrier(all); /* in barrier */
    } else if (is(call, "split")) {
        MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_MAX, half); /* in split */
    } else if (is(call, "bcast")) {
        MPI_Bcast(&mine, 1, MPI_DOUBLE, last, all); /* in bcast */
    } else if (is(call, "reduce")) {
        MPI_Reduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, all); /* in reduce */
    } else if (is(call, "iallreduce")) {
        MPI_Iallreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, all, requests);
        times->entered = wall_s();
        MPI_Wait(requests, &status); /* in iallreduce */
    } else if (is(call, "waitall")) {
        MPI_Irecv(in, 64, MPI_BYTE, peer, 0, all, &requests[0]);
        MPI_Isend(out, 64, MPI_BYTE, peer, 0, all, &requests[1]);
        times->entered = wall_s();
        MPI_Waitall(2, requests, statuses); /* in waitall */
    } else if (is(call, "halo")) {
        MPI_Irecv(in, HALO, MPI_BYTE, peer, 0, all, &requests[0]);
        MPI_Irecv(in + HALO, HALO, MPI_BYTE, peer, 0, all, &requests[1]);
        MPI_Isend(out, HALO, MPI_BYTE, peer, 0, all, &requests[2]);
        MPI_Isend(out, HALO, MPI_BYTE, peer, 0, all, &requests[3]);
        times->entered = wall_s();
        MPI_Waitall(4, requests, statuses); /* in halo */
    } else if (is(call, "send") && rank == 0) {
        MPI_Send(out, RENDEZVOUS, MPI_BYTE, peer, 0, all); /* in send */
    } else if (is(call, "ssend") && rank == 0) {
        MPI_Ssend(out, 8, MPI_BYTE, peer, 0, all); /* in ssend */
    } else if (is(call, "send") || is(call, "ssend")) {
        MPI_Recv(in, RENDEZVOUS, MPI_BYTE, peer, 0, all, &status);
    } else if (is(call, "transfer") && rank == 0) {
        MPI_Recv(in, LARGE, MPI_BYTE, peer, 0, all, &status); /* in transfer */
    } else if (is(call, "transfer")) {
        MPI_Send(out, LARGE, MPI_BYTE, peer, 0, all);
    } else if (is(call, "chain") && rank == 0) {
        MPI_Recv(&sum, 1, MPI_DOUBLE, 1, 0, all, &status); /* at the chain's end */
    } else if (is(call, "chain")) {
        if (rank < last)
            MPI_Recv(&sum, 1, MPI_DOUBLE, rank + 1, 0, all, &status); /* in chain */
        times->ready = times->left = wall_s();
        MPI_Send(&mine, 1, MPI_DOUBLE, rank - 1, 0, all);
        return;
    } else {
        abort();
    }
    times->left = wall_s();
}

static void write_times(const struct times *times, int rounds, double queued)
{
    char name[32];
    snprintf(name, sizeof name, "times.%d", rank);
    FILE *file = fopen(name, "w");
    fprintf(file, "%.9f\n", queued);
    for (int i = 0; i < rounds; i++)
        fprintf(file, "%.9f %.9f %.9f\n", times[i].ready, times[i].entered, times[i].left);
    fclose(file);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    const char *call = argv[1], *slow = argv[2], *layout = argv[3];
    step = atof(argv[4]);
    int rounds = atoi(argv[5]);
    struct times *times = calloc(rounds, sizeof *times);
    if (is(call, "transfer")) {
        memset(out, 1, LARGE);
        memset(in, 1, LARGE);
    }

    MPI_Comm half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* In reverse, so that no rank has its number in the world. */
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Barrier(MPI_COMM_WORLD);

    double queued = queued_s(), start = wall_s();
    for (int round = 0; round < rounds; round++) {
        if (is(call, "split") && rank % 2 == 0)
            stand_by(start + (round + 1) * step);
        else
            compute(layout, is_slow(slow, rank, ranks, round) ? UNEVEN + FAULT : UNEVEN);
        meet(call, half, &times[round]);
#ifdef _OPENMP /* workers, who have nothing else to do */
#pragma omp parallel
        STAY;
#endif
    }
    queued = queued_s() - queued;

    MPI_Finalize();
    write_times(times, rounds, queued);
    free(times);
    return 0;
}
