/* OTF2's words for MPI's functions. They go by name, since samples have nothing else. */
#include <strings.h>

#include "export/timeline/otf2_archive.h"

struct collective {
    const char *name;
    OTF2_CollectiveOp operation;
    OTF2_RegionRole role;
};

/* Whether it is that function, in any of its forms: MPI_Ibcast, MPI_Bcast_init_c. */
static bool is_form_of(const char *function, const char *stem)
{
    const char *name = function + (text_starts_with(function, "MPI_") ? strlen("MPI_") : 0);
    size_t length = strlen(stem);
    name += *name == 'I' && strncasecmp(name, stem, length) != 0;
    if (!strncasecmp(name, "Neighbor_", strlen("Neighbor_")))
        name += strlen("Neighbor_");
    if (strncasecmp(name, stem, length) != 0)
        return false;
    name += length;
    return !*name || !strcmp(name, "_c") || text_starts_with(name, "_init");
}

static const struct collective *find_collective(const char *function)
{
    static const struct collective collectives[] = {
        {"Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Barrier", OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER},
        {"Bcast", OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"Reduce", OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"Gather", OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"Gatherv", OTF2_COLLECTIVE_OP_GATHERV, OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"Scatter", OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"Scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"Allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
         OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"Scan", OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
        {"Exscan", OTF2_COLLECTIVE_OP_EXSCAN, OTF2_REGION_ROLE_COLL_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(collectives); i++)
        if (is_form_of(function, collectives[i].name))
            return &collectives[i];
    return NULL;
}

static bool is_form_of_any(const char *function, const char *const *stems)
{
    while (*stems && !is_form_of(function, *stems))
        stems++;
    return *stems;
}

OTF2_RegionRole mpi_role(const char *function)
{
    static const char *const messages[] = {
        "Send",  "Bsend",  "Rsend", "Ssend",    "Psend",
        "Recv",  "Mrecv",  "Precv", "Sendrecv", "Sendrecv_replace",
        "Probe", "Mprobe", NULL};
    static const char *const accesses[] = {"Put",
                                           "Rput",
                                           "Get",
                                           "Rget",
                                           "Accumulate",
                                           "Raccumulate",
                                           "Get_accumulate",
                                           "Rget_accumulate",
                                           "Fetch_and_op",
                                           "Compare_and_swap",
                                           NULL};
    const struct collective *collective = find_collective(function);
    if (collective)
        return collective->role;
    if (text_starts_with(function, "MPI_File_"))
        return strstr(function, "read") || strstr(function, "write")
                   ? OTF2_REGION_ROLE_FILE_IO
                   : OTF2_REGION_ROLE_FILE_IO_METADATA;
    return is_form_of_any(function, messages)   ? OTF2_REGION_ROLE_POINT2POINT
           : is_form_of_any(function, accesses) ? OTF2_REGION_ROLE_RMA
                                                : OTF2_REGION_ROLE_FUNCTION;
}

bool mpi_collective(const struct trace_site *site, OTF2_CollectiveOp *operation)
{
    if (site->kind == CALL_COMMUNICATOR || site->kind == CALL_LIFETIME) {
        bool frees =
            is_form_of(site->name, "Comm_disconnect") || is_form_of(site->name, "Finalize");
        *operation = frees ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
        return true;
    }
    const struct collective *found = find_collective(site->name);
    *operation = found ? found->operation : 0;
    return found;
}
