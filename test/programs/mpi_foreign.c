/*
 * With -DLIBRARY, an MPI of an ABI that nobody knows: its handles are 64-bit numbers that point
 * nowhere. Otherwise a program that uses it. -DNO_PMPI leaves the profiling names out, as the
 * stubs of serial builds do.
 */
#include "work.h"

int MPI_Init(int *argc, char ***argv);
int MPI_Sendrecv(long, long, long, long, long, long, long, long, long, long, long, long *sum);
int MPI_Barrier(long comm);
int MPI_Finalize(void);

#ifdef LIBRARY

int MPI_Init(int *argc, char ***argv)
{
    return 0;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long *sum)
{
    *sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k;
    return 42;
}

int MPI_Barrier(long comm)
{
    BURN(0.15);
    return 0;
}

int MPI_Finalize(void)
{
    return 0;
}

#ifndef NO_PMPI
#define ALIAS(name) extern __typeof__(name) P##name __attribute__((alias(#name)))
ALIAS(MPI_Init);
ALIAS(MPI_Sendrecv);
ALIAS(MPI_Barrier);
ALIAS(MPI_Finalize);
#endif

#else

int main(int argc, char **argv)
{
    const long h = (1L << 40) + 1;
    long sum;
    MPI_Init(&argc, &argv);
    tell("returned", MPI_Sendrecv(h, h, h, h, h, h, h, h, h, h, h, &sum));
    tell("intact", sum == 66 * h);
    BURN(0.05);
    double start = wall_s();
    MPI_Barrier(h);
    tell("barrier_s", wall_s() - start);
    return MPI_Finalize();
}

#endif
