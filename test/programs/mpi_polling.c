/* Rank 0 only polls. Rank 1 computes, and tests for a message now and then. Neither gets one. */
#include <mpi.h>

#include "work.h"

static NOINLINE void solve(void)
{
    BURN(0.005);
}

int main(int argc, char **argv)
{
    int rank, found = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    tell("pid", getpid());
    while (!found) {
        if (rank)
            solve();
        MPI_Iprobe(1 - rank, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
