/*
 * Prints what a PMPI tool adds to a call: "case NAME BARE_NS ADDED_NS". Short batches through the
 * MPI_ names alternate with the same through the library's own entries, which no tool can see, so
 * both meet the same machine.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

enum {
    BATCHES = 101,
    ROUNDS = 500,
};

static int rank;
static double out, in;

#define FUNCTIONS(X) X(Iprobe) X(Isend) X(Irecv) X(Send) X(Recv) X(Wait) X(Waitall) X(Allreduce)
#define DECLARE(name) static __typeof__(MPI_##name) *bare_##name;
FUNCTIONS(DECLARE)

/* Tools can define PMPI_ names too, so these are looked up in the library itself. */
static void find_bare_functions(void)
{
    Dl_info place;
    if (!dladdr((void *)PMPI_Group_size, &place))
        abort();
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
#define FIND(name) bare_##name = (__typeof__(bare_##name))dlsym(library, "PMPI_" #name);
    FUNCTIONS(FIND)
}

/* The functions that use this are one round of a case each. */
#define CALL(name) (bare ? bare_##name : MPI_##name)

static void iprobe(int bare)
{
    int found;
    CALL(Iprobe)(rank, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void isend_recv_wait(int bare)
{
    MPI_Request request;
    CALL(Isend)(&out, 1, MPI_DOUBLE, rank, 0, WORLD, &request);
    CALL(Recv)(&in, 1, MPI_DOUBLE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    CALL(Wait)(&request, MPI_STATUS_IGNORE);
}

static void irecv_isend_waitall(int bare)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CALL(Irecv)(&in, 1, MPI_DOUBLE, rank, 0, WORLD, &requests[0]);
    CALL(Isend)(&out, 1, MPI_DOUBLE, rank, 0, WORLD, &requests[1]);
    CALL(Waitall)(2, requests, statuses);
}

static void ping_pong(int bare)
{
    if (rank == 0)
        CALL(Send)(&out, 1, MPI_DOUBLE, 1, 0, WORLD);
    CALL(Recv)(&in, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        CALL(Send)(&out, 1, MPI_DOUBLE, 0, 0, WORLD);
}

static void allreduce(int bare)
{
    CALL(Allreduce)(&out, &in, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double batch_ns(void (*round)(int), int bare)
{
    MPI_Barrier(WORLD);
    double start = now_ns();
    for (int i = 0; i < ROUNDS; i++)
        round(bare);
    return (now_ns() - start) / ROUNDS;
}

static int by_value(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static double median(double *values)
{
    qsort(values, BATCHES, sizeof *values, by_value);
    return values[BATCHES / 2];
}

/* `calls` is the number that one rank makes in a round. */
static void measure(const char *name, void (*round)(int), int calls)
{
    double bare[BATCHES], added[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        bare[i] = batch_ns(round, 1);
        added[i] = batch_ns(round, 0) - bare[i];
    }
    if (rank == 0)
        printf("case %s %.2f %.2f\n", name, median(bare) / calls, median(added) / calls);
}

int main(int argc, char **argv)
{
    int size;
    find_bare_functions();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size == 1) {
        measure("Iprobe", iprobe, 1);
        measure("Isend+Recv+Wait", isend_recv_wait, 3);
        measure("Irecv+Isend+Waitall", irecv_isend_waitall, 3);
    } else {
        measure("ping-pong", ping_pong, 2);
        measure("Allreduce", allreduce, 1);
    }
    return MPI_Finalize();
}
