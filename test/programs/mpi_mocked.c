/* Calls the mock MPI of bench/mpi_mock.c, as a program or as a plug-in. With -DMOCK, it is instead
 * an addition to that mock: a call that takes time, and has arguments on the stack. */
#include <mpi.h>

#include "work.h"

enum {
    ROUNDS = 10,
    SEND_TAG = 11,
    RECEIVE_TAG = 12
};

#ifdef MOCK
/* It receives one element fewer than there is room for. */
int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    if (sendtag != SEND_TAG || recvtag != RECEIVE_TAG || source != dest || comm != MPI_COMM_WORLD)
        abort();
    usleep(5000);
    if (status == MPI_STATUS_IGNORE)
        return MPI_SUCCESS;
    *status = (MPI_Status){.MPI_SOURCE = source, .MPI_TAG = recvtag};
    return PMPI_Status_set_elements(status, recvtype, recvcount - 1);
}
#else
int exchange(void)
{
    double out[5] = {0}, inside = 0;
    int in[7];
    MPI_Init(NULL, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(in, 7, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 3, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        usleep(5000); /* belongs to no call */
        inside -= wall_s();
        MPI_Sendrecv(out, 5, MPI_DOUBLE, 1, SEND_TAG, in, 7, MPI_INT, 1, RECEIVE_TAG,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        inside += wall_s();
    }
    tell("sendrecv", inside);
    return MPI_Finalize();
}

int main(void)
{
    return exchange();
}
#endif
