/* A persistent receive that is too short, in an MPI_Waitall that ignores its statuses. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, class, data[8] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank) {
        MPI_Send(data, 8, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        MPI_Request request;
        MPI_Recv_init(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Start(&request);
        MPI_Barrier(MPI_COMM_WORLD);
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests
        MPI_Error_class(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE), &class);
        printf("failed %d\nfreed %d\n", class != MPI_SUCCESS, request == MPI_REQUEST_NULL);
    }
    return MPI_Finalize();
}
