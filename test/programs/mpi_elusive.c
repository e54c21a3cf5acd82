/*
 * mpi_elusive ROUNDS
 *
 * Two kinds of waiting that a draw of single meetings can get wrong. Rank 0 waits in both.
 *
 * Rank 1 is slow to leave a reduction, and so is late for the next with no work in between. Then
 * it is late for an exchange whose transfer takes long too, and whose two messages differ in their
 * numbers.
 *
 * Each rank writes times.RANK. Its first line is the time spent waiting for a CPU. The others say
 * when it came to each reduction, and then to each exchange.
 */
#include <mpi.h>

#include "planted.h"

#define SLOW_S 1e-4
#define BYTES (1 << 19)

static int rank;
static char out[BYTES], in[BYTES];

static void add_slowly(void *one, void *sum, int *count, MPI_Datatype *type)
{
    (void)type;
    if (rank == 1)
        WORK(SLOW_S);
    for (int i = 0; i < *count; i++)
        ((double *)sum)[i] += ((double *)one)[i];
}

NOINLINE static void pack_halo(void)
{
    if (rank == 1)
        WORK(2 * SLOW_S);
    STAY;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const int rounds = atoi(argv[1]);
    double *times = calloc(2 * rounds, sizeof *times), mine = 1, sum;
    MPI_Op add;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add_slowly, 1, &add);
    if (rank == 0)
        MPI_Send(out, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(in, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, statuses);

    double queued = queued_s();
    for (int round = 0; round < rounds; round++) {
        times[round] = wall_s();
        MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, add, MPI_COMM_WORLD);
    }
    for (int round = 0; round < rounds; round++) {
        pack_halo();
        times[rounds + round] = wall_s();
        MPI_Irecv(in, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    queued = queued_s() - queued;
    MPI_Finalize();

    char name[32];
    snprintf(name, sizeof name, "times.%d", rank);
    FILE *file = fopen(name, "w");
    fprintf(file, "%.9f\n", queued);
    for (int i = 0; i < 2 * rounds; i++)
        fprintf(file, "%.9f\n", times[i]);
    fclose(file);
    free(times);
    return 0;
}
