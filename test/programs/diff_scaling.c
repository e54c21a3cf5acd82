/* A part that ranks or threads share out, and one that they do not. The argument is the number of
 * CPU seconds of each. */
#include "work.h"

#ifdef _OPENMP
#include <omp.h>
#else
#include <mpi.h>
#endif

static NOINLINE void shared_out(double seconds)
{
    BURN(seconds);
}

static NOINLINE void set_up(double seconds)
{
    FOR_CPU(seconds) TURNS(200001);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 0;
#ifdef _OPENMP
    double began = wall_s();
    set_up(seconds);
    tell("serial", wall_s() - began);
#pragma omp parallel
    shared_out(seconds / omp_get_num_threads());
#else
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    set_up(seconds);
    shared_out(seconds / ranks);
    MPI_Finalize();
#endif
    return 0;
}
