/* Two ranks exchange a halo and add up a number, 500 times. With an argument, they then test
 * 100,000 times for a message that nobody sends. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, found;
    double out[16] = {0}, in[16], sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 500; step++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 16, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 16, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    for (int i = 0; argc > 1 && i < 100000; i++)
        MPI_Iprobe(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
