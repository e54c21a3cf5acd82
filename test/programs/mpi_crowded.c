/* mpi_crowded SECONDS: all ranks work at once. Rank 0 prints their number and its 'ulimit -l'. */
#include <mpi.h>
#include <sys/resource.h>

#include "work.h"

NOINLINE static void work(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    struct rlimit limit;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (!rank)
        printf("%d %lu\n", ranks, (unsigned long)limit.rlim_max);
    work(atof(argv[1]));
    return MPI_Finalize();
}
