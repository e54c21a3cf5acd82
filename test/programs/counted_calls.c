/* counted_calls COUNT: so many OpenMP regions with a barrier in each, and so many MPI calls. */
#include <mpi.h>

#include "work.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (long count = strtol(argv[1], NULL, 10); count > 0; count--) {
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
            STAY;
        }
        MPI_Barrier(MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
