/* Known allocation in C. A second thread makes small blocks, and the first frees them. */
#include "heap_known.h"

#include <pthread.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static void *nodes[NODES];

static void *make_nodes(void *unused)
{
    for (int i = 0; i < NODES; i++)
        nodes[i] = used(malloc(120)); /* the nodes */
    return unused;
}

int main(int argc, char **argv)
{
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv); /* the start */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    (void)argc, (void)argv;
    free(used(malloc(40 * MIB))); /* the scratch */
    for (int i = 0; i < LOST; i++)
        used(malloc(10000)); /* the leak */
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_nodes, NULL) || pthread_join(thread, NULL))
        return 1;
    free(used(calloc((size_t)rank + 1, 48 * MIB))); /* the grid */
    for (int i = 0; i < NODES; i++)
        free(nodes[i]);
    for (int i = 0; i < ROUNDS; i++)
        free(used(malloc(4000))); /* the churn */
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
