/*
 * The program in hybrid.prof, which is rank 1 of:
 *
 *     mpicc.mpich -O2 -fopenmp hybrid.c -o hybrid
 *     OMP_WAIT_POLICY=passive mpiexec.mpich -n 2 prof-run ./hybrid
 *
 * It was recorded like example.c.
 */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, provided;
    char data[100] = "";
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 3; i++) {
        if (rank == 0) {
            usleep(500000);
            MPI_Send(data, 100, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
            continue;
        }
#pragma omp parallel num_threads(2)
        {
            const double until = omp_get_wtime() + (omp_get_thread_num() ? 0.3 : 0.1);
            while (omp_get_wtime() < until)
                ;
        }
        MPI_Recv(data, 100, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
