/*
 * Rank 0 waits in MPI for rank 1, which sleeps, and times each wait itself. Then the job ends as
 * the argument says: by "abort", "late abort", "crash" or "kill" in rank 0, or else in order.
 */
#include <mpi.h>
#include <signal.h>

#include "work.h"

NOINLINE static double fetch(void)
{
    int cell;
    double start = wall_s();
    MPI_Recv(&cell, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return wall_s() - start;
}

NOINLINE static void brief_phase(void)
{
    tell("brief_s", fetch());
    STAY;
}

NOINLINE static void long_phase(void)
{
    tell("long_s", fetch());
    STAY;
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        brief_phase();
        long_phase();
        if (strcmp(ending, "late abort") == 0)
            sleep(1);
        if (strstr(ending, "abort"))
            MPI_Abort(MPI_COMM_WORLD, 7);
        if (strcmp(ending, "crash") == 0)
            raise(SIGSEGV);
        if (strcmp(ending, "kill") == 0)
            raise(SIGKILL);
    } else {
        for (int tenths = 1; tenths <= 3; tenths += 2) {
            usleep(*ending ? 0 : 100000 * tenths);
            MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
