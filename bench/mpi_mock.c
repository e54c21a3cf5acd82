/*
 * A mock of MPICH's library, for mpi_crowd.c. It claims to be rank 0 of RANKS and moves no data:
 * each request completes in MPI_Waitall, and a receive has 8 bytes. It has just what that program
 * calls and what the probe looks for.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#ifndef RANKS
#define RANKS 32768
#endif

/* Defines both names. mpi.h declares them, so the definitions have other names in C. */
#define EXPORT(name, function)                                                                     \
    extern __typeof__(function) mock_##name __asm__("MPI_" #name)                                  \
        __attribute__((alias(#function)));                                                         \
    extern __typeof__(function) pmock_##name __asm__("PMPI_" #name)                                \
        __attribute__((alias(#function)))

static int started, ended;
static unsigned requests;

static int answer(int *place, int value)
{
    *place = value;
    return MPI_SUCCESS;
}

static int init(void)
{
    return answer(&started, 1);
}

static int finalize(void)
{
    return answer(&ended, 1);
}

static int initialized(int *flag)
{
    return answer(flag, started);
}

static int finalized(int *flag)
{
    return answer(flag, ended);
}

static int version(char *text, int *length)
{
    static const char name[] = "Mock of MPICH";
    memcpy(text, name, sizeof name);
    return answer(length, sizeof name - 1);
}

static int thread_level(int *level)
{
    return answer(level, MPI_THREAD_SINGLE);
}

static int zero(int handle, int *value)
{
    (void)handle;
    return answer(value, 0);
}

/* A group has its communicator's handle. */
static int size_of(int handle, int *size)
{
    return answer(size, handle == MPI_COMM_SELF ? 1 : RANKS);
}

static int group_of(MPI_Comm comm, MPI_Group *group)
{
    return answer(group, comm);
}

static int free_group(MPI_Group *group)
{
    return answer(group, MPI_GROUP_NULL);
}

static int translate(MPI_Group from, int count, const int *ranks, MPI_Group to, int *found)
{
    (void)from, (void)to;
    memcpy(found, ranks, (size_t)count * sizeof *ranks);
    return MPI_SUCCESS;
}

static int topology(MPI_Comm comm, int *kind)
{
    (void)comm;
    return answer(kind, MPI_UNDEFINED);
}

/* The handle of a predefined type holds its size. */
static int type_size(MPI_Datatype type, MPI_Count *size)
{
    *size = type >> 8 & 0xff;
    return MPI_SUCCESS;
}

static int set_elements(MPI_Status *status, MPI_Datatype type, int count)
{
    return answer(&status->count_lo, count * (type >> 8 & 0xff));
}

static int set_cancelled(MPI_Status *status, int flag)
{
    return answer(&status->count_hi_and_cancelled, flag);
}

static int start(void *buffer, int count, int type, int peer, int tag, int comm, int *request)
{
    (void)buffer, (void)count, (void)type, (void)peer, (void)tag, (void)comm;
    return answer(request, (int)(0xac000000 + requests++));
}

static int wait_all(int count, MPI_Request *list, MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        list[i] = MPI_REQUEST_NULL;
        if (statuses != MPI_STATUSES_IGNORE)
            statuses[i] = (MPI_Status){.count_lo = 8, .MPI_SOURCE = i % RANKS};
    }
    return MPI_SUCCESS;
}

static int never(void)
{
    abort();
}

EXPORT(Init, init);
EXPORT(Finalize, finalize);
EXPORT(Initialized, initialized);
EXPORT(Finalized, finalized);
EXPORT(Get_library_version, version);
EXPORT(Query_thread, thread_level);
EXPORT(Comm_rank, zero);
EXPORT(Comm_test_inter, zero);
EXPORT(Comm_size, size_of);
EXPORT(Group_size, size_of);
EXPORT(Comm_group, group_of);
EXPORT(Group_free, free_group);
EXPORT(Group_translate_ranks, translate);
EXPORT(Topo_test, topology);
EXPORT(Type_size_x, type_size);
EXPORT(Status_set_elements, set_elements);
EXPORT(Status_set_cancelled, set_cancelled);
EXPORT(Irecv, start);
EXPORT(Isend, start);
EXPORT(Waitall, wait_all);
EXPORT(Cart_shift, never);
EXPORT(Cartdim_get, never);
EXPORT(Comm_remote_group, never);
EXPORT(Comm_remote_size, never);
EXPORT(Dist_graph_neighbors_count, never);
EXPORT(Graph_neighbors_count, never);
EXPORT(Group_incl, never);
EXPORT(Win_get_group, never);
EXPORT(Comm_call_errhandler, never);
EXPORT(Request_free, never);

/* By this the probe knows MPICH's ABI. */
extern int mock_dup(void) __asm__("MPIR_Dup_fn") __attribute__((alias("never")));
