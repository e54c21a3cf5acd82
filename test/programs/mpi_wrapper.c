/* Rank 0 waits inside one wrapper three times as long for one caller as for the other, and then
 * runs a costly reduction operator. It prints the seconds of each. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define ROUNDS 10
#define UNIT 0.01

static volatile int after; /* keeps calls from becoming jumps */
static double operator_s;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noinline)) static double wrapper(int rank, double delay)
{
    double start = now();
    int token = 0;
    if (rank == 0) {
        MPI_Recv(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* the receive */
    } else {
        nanosleep(&(struct timespec){.tv_nsec = (long)(delay * 1e9)}, NULL);
        MPI_Send(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    return now() - start;
}

__attribute__((noinline)) static double patient(int rank)
{
    double seconds = wrapper(rank, 3 * UNIT); /* the long wait */
    after++;
    return seconds;
}

__attribute__((noinline)) static double hasty(int rank)
{
    double seconds = wrapper(rank, UNIT);
    after++;
    return seconds;
}

static void slow_operator(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    double start = now();
    while (now() - start < 10 * UNIT)
        for (int i = 0; i < 10000; i++)
            after++;
    operator_s += now() - start;
}

int main(int argc, char **argv)
{
    int rank, in = 1, out = 1;
    double patient_s = 0, hasty_s = 0;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < ROUNDS; i++) {
        patient_s += patient(rank);
        hasty_s += hasty(rank);
    }
    MPI_Op_create(slow_operator, 1, &op);
    MPI_Allreduce(&in, &out, 1, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    if (rank == 0)
        printf("patient %f\nhasty %f\noperator %f\n", patient_s, hasty_s, operator_s);
    MPI_Finalize();
}
