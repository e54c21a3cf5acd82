/* Two ranks with a little of all that exports must carry: recursion, an inlined call, an odd name,
 * page faults, counted messages from two call paths, a parallel region, and a wait. */
#include <mpi.h>
#include <sys/mman.h>

#include "work.h"

enum {
    PAGES = 4000,
    EXCHANGES = 30,
    BYTES = 1000,
    REGIONS = 5
};

static inline __attribute__((always_inline)) void inlined(void)
{
    BURN(0.05); /* the inlined line */
}

NOINLINE static void early(void)
{
    inlined();
}

NOINLINE static void pong(int depth);

NOINLINE static void ping(int depth)
{
    BURN(0.01);
    pong(depth);
    STAY;
}

NOINLINE static void pong(int depth)
{
    BURN(0.01);
    if (depth)
        ping(depth - 1);
    STAY;
}

NOINLINE static void touch(void)
{
    const size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
}

NOINLINE static void exchange(int rank)
{
    static char out[BYTES], in[BYTES];
    for (int i = 0; i < EXCHANGES; i++)
        MPI_Sendrecv(out, BYTES, MPI_CHAR, 1 - rank, 0, in, BYTES, MPI_CHAR, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    BURN(0.01);
}

NOINLINE static void again(int rank)
{
    exchange(rank);
    STAY;
}

NOINLINE static void team(void)
{
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2)
        BURN(0.01);
    }
}

NOINLINE static void late(int rank)
{
    BURN(rank ? 0.2 : 0.02);
    MPI_Barrier(MPI_COMM_WORLD); /* the wait */
    STAY;
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    early();
    ping(2);
    touch();
    exchange(rank);
    again(rank);
    team();
    late(rank);
    return MPI_Finalize();
}
