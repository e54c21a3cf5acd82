/* Every collective among three ranks, and messages over communicators that renumber them. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "mpi_ledger.h"

#define ROOT 1
#define AT_ROOT(bytes) (rank == ROOT ? (bytes) : 0)
#define NO_TYPE MPI_DATATYPE_NULL

/* The blocking form and then the non-blocking one, whose wait moves nothing more. */
#define BOTH(sent, received, name, iname, ...)                                                     \
    (CALL(sent, received, MPI_##name, __VA_ARGS__),                                                \
     CALL(sent, received, MPI_##iname, __VA_ARGS__, &request),                                     \
     PLAIN(MPI_Wait, &request, MPI_STATUS_IGNORE))

static MPI_Request request;
static int out[300], in[300];
static const int counts[3] = {1, 2, 4}, places[3] = {0, 20, 40}, offsets[3] = {0, 80, 160};

static void rooted(void)
{
    int mine = counts[rank];
    /* Arguments that matter only at the root are null elsewhere. */
    const int *root_counts = rank == ROOT ? counts : NULL;
    const int *root_places = rank == ROOT ? places : NULL;
    MPI_Datatype root_type = rank == ROOT ? MPI_INT : NO_TYPE;
    BOTH(AT_ROOT(40), 40 - AT_ROOT(40), Bcast, Ibcast, in, 10, MPI_INT, ROOT, WORLD);
    BOTH(20, AT_ROOT(20), Reduce, Ireduce, out, in, 5, MPI_INT, MPI_SUM, ROOT, WORLD);
    REQUIRE(rank != ROOT || in[4] == 12);
    BOTH(12, AT_ROOT(36), Gather, Igather, out, 3, MPI_INT, in, 3, root_type, ROOT, WORLD);
    BOTH(AT_ROOT(72), 24, Scatter, Iscatter, out, 6, root_type, in, 6, MPI_INT, ROOT, WORLD);
    BOTH(4 * mine, AT_ROOT(28), Gatherv, Igatherv, out, mine, MPI_INT, in, root_counts, root_places,
         root_type, ROOT, WORLD);
    BOTH(AT_ROOT(28), 4 * mine, Scatterv, Iscatterv, out, root_counts, root_places, root_type, in,
         mine, MPI_INT, ROOT, WORLD);
    REQUIRE(in[0] == places[rank]);
}

static void symmetric(void)
{
    int mine = counts[rank], from_each[3] = {mine, mine, mine};
    MPI_Datatype types[3] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
    MPI_Datatype my_types[3] = {types[rank], types[rank], types[rank]};
    const int typed_bytes[3] = {1, 8, 32};
    BOTH(0, 0, Barrier, Ibarrier, WORLD);
    BOTH(28, 28, Allreduce, Iallreduce, out, in, 7, MPI_INT, MPI_SUM, WORLD);
    REQUIRE(in[6] == 18);
    BOTH(8, 8, Scan, Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    BOTH(12, rank ? 12 : 0, Exscan, Iexscan, out, in, 3, MPI_INT, MPI_SUM, WORLD);
    BOTH(16, 48, Allgather, Iallgather, out, 4, MPI_INT, in, 4, MPI_INT, WORLD);
    BOTH(4 * mine, 28, Allgatherv, Iallgatherv, out, mine, MPI_INT, in, counts, places, MPI_INT,
         WORLD);
    BOTH(60, 60, Alltoall, Ialltoall, out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    BOTH(28, 12 * mine, Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, from_each, places,
         MPI_INT, WORLD);
    BOTH(41, 3 * typed_bytes[rank], Alltoallw, Ialltoallw, out, counts, offsets, types, in,
         from_each, offsets, my_types, WORLD);
    BOTH(28, 4 * mine, Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    BOTH(24, 8, Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

/* The counts and types that MPI_IN_PLACE makes meaningless are null or wrong. */
static void in_place(void)
{
    int mine = counts[rank], pairs[3] = {rank + 1, rank + 2, rank + 3};
    MPI_Datatype ints[3] = {MPI_INT, MPI_INT, MPI_INT};
    if (rank == ROOT) {
        BOTH(20, 20, Reduce, Ireduce, MPI_IN_PLACE, in, 5, MPI_INT, MPI_MAX, ROOT, WORLD);
        BOTH(12, 36, Gather, Igather, MPI_IN_PLACE, 99, NO_TYPE, in, 3, MPI_INT, ROOT, WORLD);
        BOTH(8, 28, Gatherv, Igatherv, MPI_IN_PLACE, 99, NO_TYPE, in, counts, places, MPI_INT, ROOT,
             WORLD);
        BOTH(72, 24, Scatter, Iscatter, out, 6, MPI_INT, MPI_IN_PLACE, 99, NO_TYPE, ROOT, WORLD);
        BOTH(28, 8, Scatterv, Iscatterv, out, counts, places, MPI_INT, MPI_IN_PLACE, 99, NO_TYPE,
             ROOT, WORLD);
    } else {
        BOTH(20, 0, Reduce, Ireduce, out, NULL, 5, MPI_INT, MPI_MAX, ROOT, WORLD);
        BOTH(12, 0, Gather, Igather, out, 3, MPI_INT, NULL, 99, NO_TYPE, ROOT, WORLD);
        BOTH(4 * mine, 0, Gatherv, Igatherv, out, mine, MPI_INT, NULL, NULL, NULL, NO_TYPE, ROOT,
             WORLD);
        BOTH(0, 24, Scatter, Iscatter, NULL, 99, NO_TYPE, in, 6, MPI_INT, ROOT, WORLD);
        BOTH(0, 4 * mine, Scatterv, Iscatterv, NULL, NULL, NULL, NO_TYPE, in, mine, MPI_INT, ROOT,
             WORLD);
    }
    BOTH(28, 28, Allreduce, Iallreduce, MPI_IN_PLACE, in, 7, MPI_INT, MPI_MAX, WORLD);
    BOTH(8, 8, Scan, Iscan, MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, WORLD);
    BOTH(16, 48, Allgather, Iallgather, MPI_IN_PLACE, 99, NO_TYPE, in, 4, MPI_INT, WORLD);
    BOTH(4 * mine, 28, Allgatherv, Iallgatherv, MPI_IN_PLACE, 99, NO_TYPE, in, counts, places,
         MPI_INT, WORLD);
    BOTH(60, 60, Alltoall, Ialltoall, MPI_IN_PLACE, 99, NO_TYPE, in, 5, MPI_INT, WORLD);
    BOTH(12 * rank + 24, 12 * rank + 24, Alltoallv, Ialltoallv, MPI_IN_PLACE, NULL, NULL, NO_TYPE,
         in, pairs, places, MPI_INT, WORLD);
    CALL(12 * rank + 24, 12 * rank + 24, MPI_Alltoallw, MPI_IN_PLACE, NULL, NULL, NULL, in, pairs,
         offsets, ints, WORLD);
    BOTH(28, 4 * mine, Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, in, counts, MPI_INT, MPI_MAX,
         WORLD);
}

static void neighbourhoods(void)
{
    const int three = 3, open = 0, twos[2] = {2, 2};
    const MPI_Aint far[2] = {0, 80};
    MPI_Datatype doubles[2] = {MPI_DOUBLE, MPI_DOUBLE};
    MPI_Comm comm;

    /* A chain, whose ends have MPI_PROC_NULL on one side. */
    int n = rank == 1 ? 2 : 1;
    PLAIN(MPI_Cart_create, WORLD, 1, &three, &open, 0, &comm);
    BOTH(12, 12 * n, Neighbor_allgather, Ineighbor_allgather, out, 3, MPI_INT, in, 3, MPI_INT,
         comm);
    BOTH(20 * n, 20 * n, Neighbor_alltoall, Ineighbor_alltoall, out, 5, MPI_INT, in, 5, MPI_INT,
         comm);
    BOTH(8 * n, 8 * n, Neighbor_alltoallv, Ineighbor_alltoallv, out, twos, places, MPI_INT, in,
         twos, places, MPI_INT, comm);
    PLAIN(MPI_Comm_free, &comm);

    /* Each rank sends to all above it. */
    const int all[4] = {0, 1, 2}, weights[2] = {1, 1};
    int above = 2 - rank;
    PLAIN(MPI_Dist_graph_create_adjacent, WORLD, rank, all, weights, above, all + rank + 1, weights,
          MPI_INFO_NULL, 0, &comm);
    BOTH(4 * above, 4 * rank, Neighbor_alltoall, Ineighbor_alltoall, out, 1, MPI_INT, in, 1,
         MPI_INT, comm);
    BOTH(16 * above, 16 * rank, Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, far, doubles,
         in, twos, far, doubles, comm);
    PLAIN(MPI_Comm_free, &comm);

    /* A star round rank 0. */
    const int ends[3] = {2, 3, 4}, edges[4] = {1, 2, 0, 0};
    PLAIN(MPI_Graph_create, WORLD, 3, ends, edges, 0, &comm);
    BOTH(4 * counts[rank], rank ? 4 : 24, Neighbor_allgatherv, Ineighbor_allgatherv, out,
         counts[rank], MPI_INT, in, rank ? counts : counts + 1, places, MPI_INT, comm);
    PLAIN(MPI_Comm_free, &comm);
}

/* World ranks 2 and 0, in that order, face rank 1. */
static void intercommunicator(void)
{
    MPI_Comm side, inter, merged;
    int alone = rank == 1, remote = alone ? 2 : 1;
    int root = alone ? 1 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL; /* world rank 0 */
    PLAIN(MPI_Comm_split, WORLD, alone, -rank, &side);
    PLAIN(MPI_Intercomm_create, side, 0, WORLD, alone ? 2 : 1, 7, &inter);
    BOTH(rank == 0 ? 40 : 0, alone ? 40 : 0, Bcast, Ibcast, in, 10, MPI_INT, root, inter);
    BOTH(alone ? 20 : 0, rank == 0 ? 20 : 0, Reduce, Ireduce, out, in, 5, MPI_INT, MPI_SUM, root,
         inter);
    root = alone ? MPI_ROOT : 0;
    BOTH(alone ? 0 : 12, alone ? 24 : 0, Gather, Igather, out, 3, MPI_INT, in, 3, MPI_INT, root,
         inter);
    BOTH(alone ? 32 : 0, alone ? 0 : 16, Scatter, Iscatter, out, 4, MPI_INT, in, 4, MPI_INT, root,
         inter);
    BOTH(8, 8 * remote, Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, inter);
    BOTH(4 * remote, 4 * remote, Alltoall, Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, inter);
    BOTH(24, 24, Allreduce, Iallreduce, out, in, 6, MPI_INT, MPI_SUM, inter);
    /* These counts are by the local group. */
    CALL(16, alone ? 16 : 8, MPI_Reduce_scatter_block, out, in, alone ? 4 : 2, MPI_INT, MPI_SUM,
         inter);
    if (alone) {
        SEND(2, 100, MPI_Send, out, 25, MPI_INT, 0, 0, inter);
        SEND(0, 200, MPI_Send, out, 50, MPI_INT, 1, 0, inter);
    } else {
        RECEIVE(rank ? 100 : 200, MPI_Recv, in, 300, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    }
    PLAIN(MPI_Intercomm_merge, inter, alone, &merged); /* 2, 0, 1 */
    if (alone)
        SEND(2, 300, MPI_Send, out, 75, MPI_INT, 0, 0, merged);
    else if (rank == 2)
        RECEIVE(300, MPI_Recv, in, 300, MPI_INT, 2, 0, merged, MPI_STATUS_IGNORE);
    PLAIN(MPI_Comm_free, &merged);
    PLAIN(MPI_Comm_free, &inter);
    PLAIN(MPI_Comm_free, &side);
}

/*
 * Each member sends to the next, and frees the communicator, whose handle is soon used again.
 * `members` has their world ranks, as digits.
 */
static void ring(MPI_Comm *comm, const char *members)
{
    static int bytes;
    int size = (int)strlen(members), me;
    bytes += 7;
    if (*comm == MPI_COMM_NULL)
        return;
    PMPI_Comm_rank(*comm, &me);
    REQUIRE(members[me] - '0' == rank);
    int next = (me + 1) % size;
    SEND(members[next] - '0', bytes, MPI_Isend, out, bytes, MPI_BYTE, next, 0, *comm, &request);
    RECEIVE(bytes, MPI_Recv, in, 300, MPI_BYTE, MPI_ANY_SOURCE, 0, *comm, MPI_STATUS_IGNORE);
    PLAIN(MPI_Wait, &request, MPI_STATUS_IGNORE);
    PLAIN(MPI_Comm_free, comm);
}

static void communicators(void)
{
    const int chosen[2] = {2, 1}, shape[2] = {3, 1}, keep[2] = {1, 0}, periodic[2] = {1, 1};
    MPI_Comm comm, reversed, grid;
    MPI_Group world, pair;
    PLAIN(MPI_Comm_dup, WORLD, &comm);
    ring(&comm, "012");
    PLAIN(MPI_Comm_split, WORLD, 0, -rank, &comm);
    ring(&comm, "210");
    PLAIN(MPI_Comm_split, WORLD, rank % 2, rank, &comm);
    ring(&comm, rank % 2 ? "1" : "02");
    PLAIN(MPI_Comm_split, WORLD, rank ? 0 : MPI_UNDEFINED, rank, &comm);
    ring(&comm, "12");
    PLAIN(MPI_Comm_dup, MPI_COMM_SELF, &comm);
    ring(&comm, (char[]){(char)('0' + rank), 0});
    PLAIN(MPI_Comm_split_type, MPI_COMM_SELF, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    ring(&comm, (char[]){(char)('0' + rank), 0});

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, chosen, &pair);
    PLAIN(MPI_Comm_create, WORLD, pair, &comm);
    ring(&comm, "21");
    if (rank)
        PLAIN(MPI_Comm_create_group, WORLD, pair, 0, &comm);
    ring(&comm, "21");

    PLAIN(MPI_Comm_split, WORLD, 0, -rank, &reversed);
    PLAIN(MPI_Comm_idup, reversed, &comm, &request);
    PLAIN(MPI_Wait, &request, MPI_STATUS_IGNORE);
    ring(&comm, "210");
    PLAIN(MPI_Comm_dup_with_info, reversed, MPI_INFO_NULL, &comm);
    ring(&comm, "210");
    PLAIN(MPI_Cart_create, reversed, 2, shape, periodic, 0, &grid);
    PLAIN(MPI_Cart_sub, grid, keep, &comm);
    ring(&comm, "210");

    /* One is freed and the next made by the library's own entries, which no tool can see. */
    Dl_info place;
    REQUIRE(dladdr((void *)PMPI_Group_size, &place));
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    ((__typeof__(&MPI_Comm_free))dlsym(library, "PMPI_Comm_free"))(&reversed);
    ((__typeof__(&MPI_Comm_split))dlsym(library, "PMPI_Comm_split"))(WORLD, 0, 2 * rank % 3, &comm);
    ring(&comm, "021");
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    const MPI_Count wide[3] = {1, 2, 4}, mine = wide[rank], from_each[3] = {mine, mine, mine};
    const MPI_Aint at[3] = {0, 20, 40};
    BOTH(AT_ROOT(40), 40 - AT_ROOT(40), Bcast_c, Ibcast_c, in, 10, MPI_INT, ROOT, WORLD);
    BOTH(28, 28, Allreduce_c, Iallreduce_c, out, in, 7, MPI_INT, MPI_SUM, WORLD);
    BOTH(4 * mine, AT_ROOT(28), Gatherv_c, Igatherv_c, out, mine, MPI_INT, in, wide, at, MPI_INT,
         ROOT, WORLD);
    BOTH(28, 12 * mine, Alltoallv_c, Ialltoallv_c, out, wide, at, MPI_INT, in, from_each, at,
         MPI_INT, WORLD);
    BOTH(28, 4 * mine, Reduce_scatter_c, Ireduce_scatter_c, out, in, wide, MPI_INT, MPI_SUM, WORLD);
    /* Alone, and so without touching the memory. */
    CALL(5L << 30, 0, MPI_Bcast_c, in, 5L << 30, MPI_BYTE, 0, MPI_COMM_SELF);
#endif
}

int main(int argc, char **argv)
{
    PLAIN(MPI_Init, &argc, &argv);
    ledger_open(3);
    for (int i = 0; i < 300; i++)
        out[i] = i;
    rooted();
    symmetric();
    in_place();
    neighbourhoods();
    intercommunicator();
    communicators();
    large_counts();
    PLAIN(MPI_Finalize, );
    return ledger_close();
}
