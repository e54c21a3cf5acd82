/*
 * mpi_halos WAY BYTES ROUNDS, on two ranks. They take turns at being late, and then exchange
 * several messages, packing each just before it is sent. Prints how late each meant to be, and
 * by how much its work overran, as when a hypervisor took the core.
 */
#include <mpi.h>

#include "planted.h"

#define STEP 0.001
#define FIELDS 3
#define MOST_BYTES 8192

static int peer, bytes;
static char out[MOST_BYTES], in[FIELDS][MOST_BYTES];

NOINLINE static void update_interior(double seconds)
{
    WORK(seconds);
}

NOINLINE static void apply_boundary(double part)
{
    WORK(part * STEP);
}

NOINLINE static void pack(void)
{
    WORK(UNEVEN * STEP);
}

static void shift(void)
{
    for (int field = 0; field < FIELDS; field++) {
        pack();
        MPI_Sendrecv(out, bytes, MPI_BYTE, peer, field, in[field], bytes, MPI_BYTE, peer, field,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void exchange(const char *way)
{
    MPI_Request requests[2 * FIELDS];
    MPI_Status statuses[2 * FIELDS];
    const int tags = is(way, "tagged");
    int index, count = FIELDS;
    for (int field = 0; field < FIELDS; field++)
        MPI_Irecv(in[field], bytes, MPI_BYTE, peer, tags * field, MPI_COMM_WORLD, &requests[field]);
    for (int field = 0; field < FIELDS; field++) {
        pack();
        if (is(way, "blocking"))
            MPI_Send(out, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        else
            MPI_Isend(out, bytes, MPI_BYTE, peer, tags * field, MPI_COMM_WORLD, &requests[count++]);
    }
    if (is(way, "any")) {
        for (int i = 0; i < count; i++)
            MPI_Waitany(count, requests, &index, statuses);
    } else if (is(way, "backwards")) {
        while (count--)
            MPI_Wait(&requests[count], statuses);
    } else {
        MPI_Waitall(count, requests, statuses);
    }
}

/* A receive that is cancelled must not put the count of the others out. */
static void change_mind(void)
{
    MPI_Request request;
    MPI_Irecv(in, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    const int rounds = atoi(argv[3]);
    int rank;
    double late_s = 0, overrun_s = 0;
    bytes = atoi(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    change_mind();
    MPI_Barrier(MPI_COMM_WORLD);

    const double queued = queued_s();
    for (int round = 0; round < rounds; round++) {
        const double balanced_s = about(BALANCED * STEP), start = NOW();
        update_interior(balanced_s);
        const bool slow = is_slow("each", rank, 2, round);
        apply_boundary(slow ? UNEVEN + 2 * FAULT : UNEVEN);
        late_s += slow ? 2 * FAULT * STEP : 0;
        const double over = NOW() - start - balanced_s - (UNEVEN + (slow ? 2 * FAULT : 0)) * STEP;
        overrun_s += over > FAULT * STEP ? over : 0;
        if (is(way, "shifted"))
            shift();
        else
            exchange(way);
    }
    printf("late.%d %f\nqueued.%d %f\n", rank, late_s, rank, queued_s() - queued);
    printf("overrun.%d %f\n", rank, overrun_s);
    return MPI_Finalize();
}
