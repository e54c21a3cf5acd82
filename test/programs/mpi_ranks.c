/* Says which process is which rank, and works. With an argument, the last rank aborts. */
#include <mpi.h>

#include "work.h"

NOINLINE static void work(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%d %d\n", rank, getpid());
    fflush(stdout);
    work(argc > 1 ? 0.7 : 0.1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == size - 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
