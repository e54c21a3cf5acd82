/*
 * Two phases, for the page's tests. First all threads assemble, thread 0 for longest. Then memory
 * grows, and rank 0 applies a boundary while the others wait for its message.
 * Rank 0 sends each other rank ROUNDS messages of HALO_BYTES, and gets as many of REPLY_BYTES.
 */
#include <mpi.h>
#include <omp.h>

#include "work.h"

#define ROUNDS 10
#define HALO_BYTES 4096
#define REPLY_BYTES 64
#define GROWTH (64 << 20)

static char message[HALO_BYTES];
static char *volatile kept;

NOINLINE static void assemble(void)
{
#pragma omp parallel                          /* the region */
    BURN(omp_get_thread_num() ? 0.01 : 0.02); /* assembling */
}

NOINLINE static void apply_boundary(void)
{
    BURN(0.03); /* the cause */
}

NOINLINE static void exchange(int rank, int ranks)
{
    MPI_Comm world = MPI_COMM_WORLD;
    if (rank) {
        MPI_Recv(message, HALO_BYTES, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE); /* the wait */
        MPI_Send(message, REPLY_BYTES, MPI_BYTE, 0, 1, world);
    }
    for (int peer = 1; !rank && peer < ranks; peer++) {
        MPI_Send(message, HALO_BYTES, MPI_BYTE, peer, 0, world);
        MPI_Recv(message, REPLY_BYTES, MPI_BYTE, peer, 1, world, MPI_STATUS_IGNORE);
    }
    STAY;
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int round = 0; round < ROUNDS; round++)
        assemble();
    MPI_Barrier(MPI_COMM_WORLD);

    if (!(kept = malloc(GROWTH)))
        abort();
    memset(kept, 1, GROWTH);
    for (int round = 0; round < ROUNDS; round++) {
        if (!rank)
            apply_boundary();
        exchange(rank, ranks);
    }
    return MPI_Finalize();
}
