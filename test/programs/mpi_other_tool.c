/* A second PMPI tool, which counts some calls and prints the counts at the end. */
#include <mpi.h>
#include <stdio.h>

static int isends, barriers;

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    isends++;
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void)
{
    fprintf(stderr, "the tool saw %d and %d\n", isends, barriers);
    return PMPI_Finalize();
}
