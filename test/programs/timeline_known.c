/* Three ranks whose every call, message and region test_export_timeline.py knows. With "hang", they
 * then wait for a message that never comes. With "many", any number of ranks make many calls. */
#include <mpi.h>
#include <omp.h>

#include "work.h"

#define ROUNDS 10

static char out[4000], in[4000];

NOINLINE static void compute(double seconds)
{
    BURN(seconds); /* the work */
}

NOINLINE static void exchange(int rank, MPI_Comm reversed)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 4000, MPI_CHAR, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(out, 1000 * (rank + 1), MPI_CHAR, (rank + 1) % 3, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* the wait */

    /* From rank 2 of the world to rank 0. */
    if (rank == 2)
        MPI_Send(out, 64, MPI_CHAR, 2, 9, reversed);
    if (rank == 0)
        MPI_Recv(in, 64, MPI_CHAR, 0, 9, reversed, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 256, MPI_CHAR, 0, reversed);
    MPI_Iallreduce(out, in, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, provided, found;
    MPI_Comm reversed;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1 && !strcmp(argv[1], "many")) {
        for (int i = 0; i < 100000; i++)
            MPI_Sendrecv(out, 8, MPI_CHAR, 0, 0, in, 8, MPI_CHAR, 0, 0, MPI_COMM_SELF,
                         MPI_STATUS_IGNORE);
        return MPI_Finalize();
    }
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int i = 0; i < 500; i++)
        MPI_Iprobe(0, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);

    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2) /* the region */
        {
            compute(omp_get_thread_num() ? 0.006 : 0.001);
#pragma omp barrier
#pragma omp critical
            compute(0.002);
        }
        exchange(rank, reversed);
    }
    if (argc > 1) {
        tell("waiting", getpid());
        MPI_Recv(in, 1, MPI_CHAR, (rank + 1) % 3, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
