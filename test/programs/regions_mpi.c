/*
 * Two ranks, for --start-paused. One call site serves two regions and the pauses.
 * With the word "unpaused" it never pauses.
 */
#include <mpi.h>
#include <rankprof.h>

#include "work.h"

NOINLINE static void reduce(int times, int count)
{
    static int values[16];
    for (int i = 0; i < times; i++)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

NOINLINE static void uneven(int rank)
{
    if (!rank)
        BURN(0.02);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    reduce(5, 1);
    if (argc > 1 &&
        !strcmp(argv[1], "apart")) { /* rank 1 records a wait for a rank that is paused */
        if (rank)
            rankprof_resume();
        else
            usleep(200000);
        MPI_Barrier(MPI_COMM_WORLD);
        rankprof_pause();
        return MPI_Finalize();
    }
    rankprof_resume();
    rankprof_begin("small");
    reduce(3, 2);
    rankprof_begin("large");
    reduce(4, 16);
    rankprof_end("large");
    rankprof_end("small");
    for (int step = 0; step < 6; step++) {
        if (!rank)
            rankprof_begin("alone");
        uneven(rank);
        if (!rank)
            rankprof_end("alone");
        rankprof_begin(step % 3 ? "often" : "seldom");
        MPI_Barrier(MPI_COMM_WORLD);
        rankprof_end(NULL);
    }
    reduce(2, 1);
    if (argc == 1)
        rankprof_pause();
    reduce(5, 1);
    return MPI_Finalize();
}
