/* Halts in the way that its argument names. Each rank first prints its process id. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t released;

static void release(int signal)
{
    released = signal;
}

__attribute__((noinline)) static int receive_from(int peer)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* the receive */
    return value;
}

__attribute__((noinline)) static void solve(void)
{
    while (!released) {
    }
}

int main(int argc, char **argv)
{
    int rank, value = 0;
    signal(SIGVTALRM, release);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("pid %d\n", (int)getpid());
    fflush(stdout);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    if (!strcmp(argv[1], "cycle") && rank < 2) {
        value = receive_from(1 - rank); /* the wrapper's caller */
        MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    } else if (!strcmp(argv[1], "slow") && rank == 0) {
        solve();
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (!strcmp(argv[1], "slow") && rank == 1) {
        value = receive_from(0);
    }
    MPI_Barrier(MPI_COMM_WORLD); /* the barrier */
    MPI_Finalize();
    return value;
}
