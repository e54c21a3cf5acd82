/* One rank that asks before MPI_Init, polls long, calls from 5,000 places, and ends in atexit. */
#include <mpi.h>

#include "work.h"

#define TEN(x) x x x x x x x x x x

static void tell_state(const char *when)
{
    int started, ended, version, subversion;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    MPI_Get_version(&version, &subversion);
    tell(when, 100 * (version == MPI_VERSION) + 10 * started + ended);
}

static void finish(void)
{
    MPI_Finalize();
    tell_state("after");
}

static long resident_bytes(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        abort();
    fclose(file);
    return pages * getpagesize();
}

static void poll_and_exchange(int polls)
{
    int found, out = 0, in;
    MPI_Request requests[2];
    for (int i = 0; i < polls; i++)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    for (int i = 0; i < polls / 100; i++) {
        MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void many_sites(void)
{
    static char cell;
    TEN(TEN(TEN(MPI_Bcast(&cell, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
                MPI_Bcast(&cell, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
                MPI_Bcast(&cell, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
                MPI_Bcast(&cell, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
                MPI_Bcast(&cell, 1, MPI_CHAR, 0, MPI_COMM_WORLD);)))
}

int main(void)
{
    tell_state("before");
    atexit(finish);
    MPI_Init(NULL, NULL);
    tell_state("during");
    poll_and_exchange(100000);
    long early = resident_bytes();
    poll_and_exchange(9900000);
    tell("growth_bytes", (double)(resident_bytes() - early));
    many_sites();
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
