/*
 * One exchange between two ranks, which the other mpi_exchange programs repeat in their languages.
 * Built as a library, it is a plug-in.
 */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

int exchange(void)
{
    int rank, out[10], in[100] = {0}, sums[4], all[6] = {0}, cell, index, count, indices[2];
    const int ones[2] = {1, 1}, places[2] = {0, 8};
    double sparse[5] = {0}, found[20];
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Datatype absolute, types[2] = {MPI_INT, MPI_INT};
    MPI_Aint address;
    MPI_Comm reversed;
    MPI_File file;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    int peer = 1 - rank;
    for (int i = 0; i < 10; i++)
        out[i] = sums[i % 4] = cell = rank + 1;

    for (int round = 0; round < 3; round++) {
        MPI_Irecv(in, 100, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
        MPI_Isend(out, 10, MPI_INT, peer, 1, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Send(sparse, 5, MPI_DOUBLE, peer, 2, WORLD);
    MPI_Recv(found, 20, MPI_DOUBLE, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);

    MPI_Comm_split(WORLD, 0, peer, &reversed);
    MPI_Recv_init(in, 100, MPI_INT, rank, 3, reversed, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Ssend(out, 2, MPI_INT, rank, 3, reversed);
    MPI_Waitany(2, requests, &index, &status);
    MPI_Start(&requests[1]);
    MPI_Ssend(out, 3, MPI_INT, rank, 3, reversed);
    MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[1]);
    MPI_Comm_free(&reversed);

    MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_INT, MPI_SUM, WORLD);
    all[3 * rank] = rank + 1;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 3, MPI_INT, WORLD);
    MPI_Alltoallw(out, ones, places, types, in, ones, places, types, WORLD);
    MPI_Get_address(&cell, &address);
    MPI_Type_create_hindexed(1, ones, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, WORLD);
    MPI_Type_free(&absolute);

    MPI_File_open(WORLD, "exchanged", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 24L * rank, out, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Barrier(WORLD);
    if (rank == 0)
        printf("%d %d %d %d %d\n", sums[3], all[3], in[2], cell, status.MPI_TAG);
    MPI_Finalize();
    return 0;
}

int main(void)
{
    return exchange();
}
