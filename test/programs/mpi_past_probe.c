/* Makes most of its calls through dlsym, and opens a plug-in that has a serial stand-in of its own,
 * as Julia would. With -DSTAND_IN and -DPLUGIN it is those two libraries. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>

#include "work.h"

#if defined STAND_IN

int MPI_Barrier(MPI_Comm comm)
{
    return comm ? 0 : 77;
}

#elif defined PLUGIN

int solve(void)
{
    return MPI_Barrier(0);
}

#else

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_DEEPBIND);
    tell("stand_in", ((int (*)(void))dlsym(plugin, "solve"))());
    int (*barrier)(MPI_Comm) = (int (*)(MPI_Comm))dlsym(RTLD_DEFAULT, "MPI_Barrier");
    FOR_CPU(0.2)
    for (int i = 0; i < 10000; i++)
        barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

#endif
