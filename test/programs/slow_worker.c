/*
 * After a serial set-up, one worker of the last rank keeps its team waiting in each round, and so
 * the other ranks. It sleeps, so that two cores are enough. Each rank prints its own times.
 */
#include <mpi.h>
#include <omp.h>

#include "planted.h"

NOINLINE static void read_table(void)
{
    usleep(300000); /* the sleep */
    STAY;
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double in_mpi = 0, set_up = cpu_s();
    FOR_CPU(0.6) TURNS(20000);
    set_up = cpu_s() - set_up;
    for (int round = 0; round < 6; round++) {
#pragma omp parallel num_threads(2)
        if (rank == ranks - 1 && omp_get_thread_num() == 1)
            read_table();
        const double start = wall_s();
        MPI_Barrier(MPI_COMM_WORLD);
        in_mpi += wall_s() - start;
    }
    printf("set_up%d %f\nmpi%d %f\n", rank, set_up, rank, in_mpi);
    return MPI_Finalize();
}
