/*
 * Has a receive and a send under way with every rank at once, and prints the process's resident
 * bytes then, or after their completion if that is more.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef RANKS
#define RANKS 32768
#endif

static long resident_bytes(void)
{
    char line[256];
    long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        abort();
    while (fgets(line, sizeof line, file))
        sscanf(line, "Rss: %ld", &kib);
    fclose(file);
    return 1024 * kib;
}

int main(int argc, char **argv)
{
    static MPI_Request requests[2 * RANKS];
    static double out, in[RANKS];
    MPI_Init(&argc, &argv);
    for (int peer = 0; peer < RANKS; peer++) {
        MPI_Irecv(&in[peer], 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[peer]);
        MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[RANKS + peer]);
    }
    long during = resident_bytes();
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* gcc takes it for an array of none */
    MPI_Waitall(2 * RANKS, requests, ignored);
    long after = resident_bytes();
    printf("%ld\n", after > during ? after : during);
    return MPI_Finalize();
}
