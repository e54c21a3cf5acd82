/* Rank 1 computes three times as long as rank 0, which waits for it. Then two threads work, and one
 * of them idles while the other sleeps. */
#include <mpi.h>

#include "work.h"

NOINLINE static void kernel(double seconds)
{
    BURN(seconds); /* the hot line */
}

NOINLINE static void uneven(int rank)
{
    kernel(rank ? 0.45 : 0.15);
    STAY;
}

NOINLINE static void team(void)
{
#pragma omp parallel num_threads(2)
    {
        kernel(0.1);
        STAY;
    }
}

static void tell_of(int rank, const char *name, double value)
{
    char key[32];
    snprintf(key, sizeof key, "%s%d", name, rank);
    tell(key, value);
}

int main(int argc, char **argv)
{
    int rank, provided;
    double uneven_s = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    TIMED(uneven_s, uneven(rank));
    double barrier_s = -cpu_s();
    MPI_Barrier(MPI_COMM_WORLD); /* the wait */
    barrier_s += cpu_s();
    team();
    usleep(400000);
    tell_of(rank, "uneven", uneven_s);
    tell_of(rank, "barrier", barrier_s);
    return MPI_Finalize();
}
