#include "format/rank_mpi.h"

void rank_mpi_deinit(struct rank_mpi *mpi)
{
    free(mpi->detail);
    vector_for_each (site, &mpi->sites)
        free(site->function);
    rank_sites_deinit(&mpi->sites);
    rank_communicators_deinit(&mpi->communicators);
    *mpi = (struct rank_mpi){0};
}

void rank_thread_mpi_deinit(struct rank_thread_mpi *mpi)
{
    rank_call_list_deinit(&mpi->calls);
    rank_traffic_list_deinit(&mpi->sizes);
    rank_traffic_list_deinit(&mpi->peers);
    rank_awaited_deinit(&mpi->position.awaited);
    *mpi = (struct rank_thread_mpi){0};
}
