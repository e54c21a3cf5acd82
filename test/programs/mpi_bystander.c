/* A plug-in, for mpi_late_host.c, whose output shows how the loader has bound it. With -DNAMESAKES
 * it is instead a library that has nothing to do with MPI but its names. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef NAMESAKES

int mpi_start_ = 3; /* as a Fortran common block */

double mpi_reduce_(double a, double b)
{
    return a * b;
}

#else

#include <mpi.h>

extern int mpi_start_;
double mpi_reduce_(double a, double b);

/* As mpi4py asks for MPI 4. */
int barrier_init(void) __asm__("MPI_Barrier_init") __attribute__((weak));

int exchange(void)
{
    MPI_Init(NULL, NULL);
    printf("weak %d\n", barrier_init != NULL);
    printf("namesakes %g\n", mpi_start_ + mpi_reduce_(1.5, 2.5));
    if (!dlopen("./missing.so", RTLD_NOW))
        MPI_Barrier(MPI_COMM_WORLD);
    printf("error_kept %d\n", dlerror() != NULL);
    return MPI_Finalize();
}

#endif
