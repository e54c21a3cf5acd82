/*
 * Heat flow in a plate whose top edge is hot, by Jacobi iteration. MPI ranks hold bands of rows,
 * and OpenMP threads share a band.
 *
 *     mpicc -O2 -g -fopenmp jacobi.c -o jacobi -lm
 *     mpirun -n 2 prof-run ./jacobi [STEPS]
 *     prof-report --lines
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 1024,
    COLUMNS = 2048,
    DEFAULT_STEPS = 600
};

/* A band has ROWS rows of its own, between a copy of each neighbour's nearest row. */
typedef double row[COLUMNS];

static void exchange_edges(row *band, int above, int below)
{
    MPI_Sendrecv(band[1], COLUMNS, MPI_DOUBLE, above, 0, band[ROWS + 1], COLUMNS, MPI_DOUBLE, below,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(band[ROWS], COLUMNS, MPI_DOUBLE, below, 0, band[0], COLUMNS, MPI_DOUBLE, above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void relax(row *old, row *next)
{
#pragma omp parallel for
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            next[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
}

static double residual(row *old, row *next)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            sum += (next[i][j] - old[i][j]) * (next[i][j] - old[i][j]);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sum);
}

int main(int argc, char **argv)
{
    char *end = "";
    long steps = argc > 1 ? strtol(argv[1], &end, 10) : DEFAULT_STEPS;
    if (argc > 2 || *end || steps < 1) {
        fprintf(stderr, "usage: jacobi [STEPS]\n");
        return 2;
    }

    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

    static row old[ROWS + 2], next[ROWS + 2];
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            old[i][j] = next[i][j] = rank == 0 && i == 0 ? 100 : 20;

    double change = 0;
    for (long step = 0; step < steps; step++) {
        exchange_edges(old, above, below);
        relax(old, next);
        change = residual(old, next);
        /* The profile shows what this costs; swapping two pointers would cost nothing. */
        memcpy(old[1], next[1], ROWS * sizeof(row));
    }

    if (rank == 0)
        printf("jacobi: %ld steps on %d ranks, residual %.6f\n", steps, ranks, change);
    MPI_Finalize();
    return 0;
}
