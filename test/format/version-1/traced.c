/*
 * The program in traced.trace, which is rank 1 of:
 *
 *     mpicc.mpich -O2 -fopenmp traced.c -o traced
 *     mpiexec.mpich -n 2 prof-run --trace ./traced
 *
 * It was recorded like example.c, and killed while it waited for its last message.
 */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

int main(int argc, char **argv)
{
    int rank, level, found = 0;
    char data[100] = "";
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Bcast(data, 30, MPI_CHAR, 1, reversed);
    if (!rank) {
        usleep(100000);
        MPI_Send(data, 40, MPI_CHAR, 0, 7, reversed);
        pause();
    }
    MPI_Irecv(data, 100, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        while (!found)
            MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        usleep(300000);
    }
    MPI_Irecv(data, 100, MPI_CHAR, 0, 8, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(data, 10, MPI_CHAR, 0, 9, WORLD);
    return MPI_Recv(data, 100, MPI_CHAR, 0, 10, WORLD, MPI_STATUS_IGNORE);
}
