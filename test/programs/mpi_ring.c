/*
 * mpi_ring ROUNDS SECONDS: each rank says who and where it is, and works in two phases of so many
 * seconds. Then in each round, rank R sends R + 1 kilobytes to the next, and all reduce.
 */
#include <mpi.h>

#include "planted.h"

NOINLINE static void first_phase(double seconds)
{
    WORK(seconds); /* the first phase */
}

NOINLINE static void second_phase(double seconds)
{
    WORK(seconds); /* the second phase */
    STAY;
}

int main(int argc, char **argv)
{
    static char out[64000], in[sizeof out];
    int rank, ranks;
    char host[64] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    gethostname(host, sizeof host - 1);
    printf("rank %d of %d pid %d host %s clock %f\n", rank, ranks, getpid(), host, wall_s());
    fflush(stdout);

    MPI_Barrier(MPI_COMM_WORLD);
    first_phase(atof(argv[2]));
    second_phase(atof(argv[2]));
    for (int round = atoi(argv[1]); round > 0; round--) {
        int sum;
        MPI_Sendrecv(out, 1000 * (rank + 1), MPI_BYTE, (rank + 1) % ranks, 0, in, sizeof in,
                     MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
