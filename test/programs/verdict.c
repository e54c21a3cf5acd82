/*
 * verdict STEP_S ROUNDS EXTRA SERIAL
 *
 * In each round every thread computes for a step of CPU time, so that sharing a core makes it late.
 * Then the main thread works alone for SERIAL steps, on the last rank for EXTRA more, and the ranks
 * meet. Each prints its own times.
 */
#include <mpi.h>

#include "planted.h"

NOINLINE static void shared_work(double seconds)
{
#pragma omp parallel
    FOR_CPU(seconds) TURNS(20000); /* the hot line */
}

NOINLINE static void lone_work(double seconds)
{
    FOR_CPU(seconds) TURNS(20000); /* the lone line */
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    if (argc != 5)
        return 2;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double step = atof(argv[1]), start = wall_s(), queued = queued_s(), in_mpi = 0, alone = 0;
    double steps_alone = atof(argv[4]) + (rank == ranks - 1 ? atof(argv[3]) : 0);
    for (int round = atoi(argv[2]); round > 0; round--) {
        shared_work(step);
        double before = wall_s();
        lone_work(step * steps_alone);
        double after = wall_s();
        MPI_Barrier(MPI_COMM_WORLD); /* the meeting */
        alone += after - before;
        in_mpi += wall_s() - after;
    }
    double wall = wall_s() - start;
    printf("wall%d %f\nqueued%d %f\nmpi%d %f\nalone%d %f\n", rank, wall, rank, queued_s() - queued,
           rank, in_mpi, rank, alone);
    return MPI_Finalize();
}
