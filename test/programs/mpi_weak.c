/* A serial program that would use MPI if it were there. */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Barrier(int comm) __attribute__((weak));
int MPI_Initialized(int *flag) __attribute__((weak));
void mpi_barrier_(int *comm, int *error) __attribute__((weak));

int main(void)
{
    int comm = 0x44000000, error, started = 0;
    if (MPI_Initialized)
        MPI_Initialized(&started);
    if (MPI_Barrier)
        MPI_Barrier(comm);
    if (mpi_barrier_)
        mpi_barrier_(&comm, &error);
    printf("started %d\n", started);
    printf("weak %d\n", MPI_Barrier || mpi_barrier_);
    printf("looked_up %d\n", dlsym(RTLD_DEFAULT, "MPI_Barrier") != NULL);
    return 0;
}
