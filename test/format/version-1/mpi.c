/*
 * The program in mpi.prof, which is rank 1 of:
 *
 *     mpicc.mpich -O2 mpi.c -o mpi
 *     mpiexec.mpich -n 2 prof-run ./mpi
 *
 * It was recorded like example.c.
 */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    char data[100] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 3; i++)
        MPI_Sendrecv(data, rank ? 40 : 10, MPI_CHAR, 1 - rank, 0, data + 50, 50, MPI_CHAR, 1 - rank,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!rank)
        usleep(500000);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
