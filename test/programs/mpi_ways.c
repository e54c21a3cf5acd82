/*
 * mpi_ways WAY ROUNDS, on two ranks. In each round rank 1 is late by a known time, and rank 0 waits
 * for it in one of the less usual ways. Prints how late each was in all, by its own clock.
 */
#include <mpi.h>

#include "planted.h"

#define STEP 0.004
#define LARGE (1 << 17)

static int rank, peer;
static double late_s;
static char out[LARGE], in[LARGE];
static MPI_Comm reversed;
static MPI_Request persistent[2];

NOINLINE static void update_interior(void)
{
    WORK(about(BALANCED * STEP));
}

NOINLINE static void apply_boundary(double part)
{
    double start = wall_s();
    WORK(part * STEP);
    late_s += wall_s() - start;
}

NOINLINE static void apply_source(void)
{
    double start = wall_s();
    WORK(2 * FAULT * STEP);
    late_s += wall_s() - start;
}

static void exchange(void)
{
    MPI_Sendrecv(out, 8, MPI_BYTE, peer, 0, in, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* The receiver takes the message with tag 1 last, though it was sent first. */
static void out_of_order(const char *way)
{
    if (rank == 0) {
        MPI_Recv(in, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 8, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    if (is(way, "swapped"))
        MPI_Send(out, 8, MPI_BYTE, peer, 1, MPI_COMM_WORLD);
    MPI_Send(out, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
}

/* The one long wait is followed at once by more calls than the probe's log holds. */
static void wait_suddenly(int rounds)
{
    if (rank == 1)
        apply_boundary(FAULT * rounds);
    exchange();
    for (int i = 0; i < 1000 * rounds; i++)
        MPI_Sendrecv(out, 8, MPI_BYTE, 0, 0, in, 8, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
}

static void receive(const char *way, int round)
{
    MPI_Request request;
    MPI_Message message;
    int done = 0;
    if (is(way, "probe")) {
        MPI_Probe(peer, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 8, MPI_BYTE, peer, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (is(way, "mprobe")) {
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, 8, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    } else if (is(way, "wildcard")) {
        MPI_Irecv(in, 8, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
        MPI_Waitany(1, &request, &done, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(in, 8, MPI_BYTE, peer, round, MPI_COMM_WORLD, &request);
        while (!done)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static void meet(const char *way, int round)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (is(way, "persistent")) {
        MPI_Startall(2, persistent);
        MPI_Waitall(2, persistent, statuses);
    } else if (is(way, "overlapped")) {
        MPI_Irecv(in, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[1]);
        WORK(FAULT * STEP / 2);
        MPI_Waitall(2, requests, statuses);
    } else if (is(way, "unnoticed")) {
        /* Nobody waits for the one that receives a broadcast. */
        MPI_Bcast(out, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
        update_interior();
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (is(way, "phases")) {
        exchange();
        if (rank == 0)
            apply_source();
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (is(way, "rare")) {
        exchange();
    } else if (is(way, "overtaken") || is(way, "swapped")) {
        out_of_order(way);
    } else if (is(way, "finalize")) {
        return;
    } else if (rank == 0) {
        receive(way, round);
    } else if (is(way, "wildcard")) {
        MPI_Send(out, 8, MPI_BYTE, rank, round, reversed);
    } else {
        MPI_Send(out, 8, MPI_BYTE, peer, round, MPI_COMM_WORLD);
    }
}

/* The receive is posted in good time, but a large message moves only while both are in MPI. */
static void progress_late(void)
{
    MPI_Request request;
    if (rank == 0) {
        update_interior();
        MPI_Send(out, LARGE, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(in, LARGE, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &request);
    update_interior();
    apply_boundary(FAULT);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    const int rounds = atoi(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    MPI_Comm_split(MPI_COMM_WORLD, 0, peer, &reversed);
    MPI_Recv_init(in, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &persistent[0]);
    MPI_Send_init(out, 8, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &persistent[1]);
    MPI_Barrier(MPI_COMM_WORLD);

    const double queued = queued_s();
    if (is(way, "sudden"))
        wait_suddenly(rounds);
    for (int round = 0; round < rounds && !is(way, "sudden"); round++) {
        if (is(way, "progress")) {
            progress_late();
            continue;
        }
        if (rank == 1 && is(way, "overtaken"))
            MPI_Send(out, 8, MPI_BYTE, peer, 1, MPI_COMM_WORLD);
        if (rank == 1 && (!is(way, "rare") || round == rounds / 2))
            apply_boundary(is(way, "rare") ? FAULT * rounds : FAULT);
        update_interior();
        meet(way, round);
        /* Many quick calls must not crowd out the one that counts. */
        for (int i = 0; is(way, "rare") && i < 200; i++)
            meet(way, round);
    }
    printf("late.%d %f\nqueued.%d %f\n", rank, late_s, rank, queued_s() - queued);
    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    return MPI_Finalize();
}
