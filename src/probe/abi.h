/* What the probe knows of the program's MPI, without its header. */
#ifndef RANKPROF_PROBE_ABI_H
#define RANKPROF_PROBE_ABI_H

#include <stdbool.h>
#include <string.h>

#include "probe/functions.h"

/* The same in both families. */
enum {
    ABI_SUCCESS = 0,
    ABI_ANY_TAG = -1,
    ABI_THREAD_MULTIPLE = 3,
    ABI_DIST_GRAPH = 3,
};

/* The predefined handles that the probe needs. */
enum predefined {
    HANDLE_WORLD,
    HANDLE_SELF,
    HANDLE_COMM_NULL,
    HANDLE_REQUEST_NULL,
    HANDLE_BYTE,
    HANDLE_DOUBLE,
    HANDLE_NO_OP,
    HANDLE_REQUEST_EMPTY, /* Open MPI's one request for all that was complete at once */
    HANDLE_COUNT,
};

struct abi {
    bool is_open_mpi;
    unsigned handle_size, status_size, error_offset;
    int proc_null, any_source, root;
    int err_in_status, err_pending;
    int cart, graph;
    word in_place, status_ignore;
    word handles[HANDLE_COUNT];
};

static const struct abi ABI_OPEN_MPI = {
    .is_open_mpi = true,
    .handle_size = 8,
    .status_size = 24,
    .error_offset = 8,
    .proc_null = -2,
    .any_source = -1,
    .root = -4,
    .err_in_status = 18,
    .err_pending = 19,
    .cart = 1,
    .graph = 2,
    .in_place = 1,
    .status_ignore = 0,
};

/* Open MPI's handles are the addresses of these objects. */
static const char ABI_OPEN_MPI_OBJECTS[HANDLE_COUNT][24] = {
    "ompi_mpi_comm_world", "ompi_mpi_comm_self", "ompi_mpi_comm_null", "ompi_request_null",
    "ompi_mpi_byte",       "ompi_mpi_double",    "ompi_mpi_op_no_op",  "ompi_request_empty",
};

static const struct abi ABI_MPICH = {
    .handle_size = 4,
    .status_size = 20,
    .error_offset = 16,
    .proc_null = -1,
    .any_source = -2,
    .root = -3,
    .err_in_status = 17,
    .err_pending = 18,
    .cart = 2,
    .graph = 1,
    .in_place = UINTPTR_MAX,
    .status_ignore = 1,
    .handles = {0x44000000, 0x44000001, 0x04000000, 0x2c000000, 0x4c00010d, 0x4c00080b, 0x5800000e},
};

/* Room for a status of either family. */
struct status {
    uint64_t words[3];
};

/* The local functions that the probe calls, by their PMPI_ names. */
#define ABI_QUERIES(X)                                                                             \
    X(Cart_shift)                                                                                  \
    X(Cartdim_get)                                                                                 \
    X(Comm_call_errhandler)                                                                        \
    X(Comm_group)                                                                                  \
    X(Comm_rank)                                                                                   \
    X(Comm_remote_group)                                                                           \
    X(Comm_remote_size)                                                                            \
    X(Comm_size)                                                                                   \
    X(Comm_test_inter)                                                                             \
    X(Dist_graph_neighbors_count)                                                                  \
    X(Finalized)                                                                                   \
    X(Get_library_version)                                                                         \
    X(Graph_neighbors_count)                                                                       \
    X(Group_free)                                                                                  \
    X(Group_incl)                                                                                  \
    X(Group_size)                                                                                  \
    X(Group_translate_ranks)                                                                       \
    X(Initialized)                                                                                 \
    X(Query_thread)                                                                                \
    X(Request_free)                                                                                \
    X(Status_set_cancelled)                                                                        \
    X(Status_set_elements)                                                                         \
    X(Topo_test)                                                                                   \
    X(Type_size_x)                                                                                 \
    X(Win_get_group)

struct queries {
#define X(name) mpi_function *name;
    ABI_QUERIES(X)
#undef X
};

/* Both are set once, before any call is measured. */
extern INTERNAL struct abi abi;
extern INTERNAL struct queries pmpi;

/* Whether the MPI that dlsym finds in `scope` is the one to count. The first of a known family
 * becomes that one. `function` is the program's callee there, to name a library that is not. */
bool abi_adopt(void *scope, void *function);

/* Whether this is the function of that name in the MPI to count. */
bool abi_defines(const char *name, void *function);

/* Asks the initialized MPI whether its statuses are as assumed. */
bool abi_verify(void);

static inline word abi_handle(word argument)
{
    return abi.handle_size == 4 ? (uint32_t)argument : argument;
}

static inline word abi_handle_at(word array, size_t index)
{
    return abi.handle_size == 4 ? ((const uint32_t *)array)[index] : ((const word *)array)[index];
}

/* Whether the handle is null, or shared by all operations that were complete at once. */
static inline bool abi_request_is_idle(word request)
{
    if (!abi.is_open_mpi && request >> 30 == 1) /* the mark of MPICH's built-in objects */
        return true;
    return request == abi.handles[HANDLE_REQUEST_NULL] ||
           request == abi.handles[HANDLE_REQUEST_EMPTY];
}

static inline uint32_t abi_status_field(word status, unsigned offset)
{
    uint32_t field;
    memcpy(&field, (const char *)status + offset, sizeof field);
    return field;
}

/* Both families have source, tag and error in a row. */
static inline int abi_status_source(word status)
{
    return (int)abi_status_field(status, abi.error_offset - 2 * (unsigned)sizeof(int));
}

static inline int abi_status_tag(word status)
{
    return (int)abi_status_field(status, abi.error_offset - (unsigned)sizeof(int));
}

static inline uint64_t abi_status_bytes(word status)
{
    if (abi.is_open_mpi)
        return abi_status_field(status, 16) | (uint64_t)abi_status_field(status, 20) << 32;
    return abi_status_field(status, 0) | (uint64_t)(abi_status_field(status, 4) >> 1) << 32;
}

static inline bool abi_status_is_cancelled(word status)
{
    return abi.is_open_mpi ? abi_status_field(status, 12) : abi_status_field(status, 4) & 1;
}

/* MPICH's codes have their class in the low bits, and Open MPI's are their class. */
static inline int abi_error_class(int code)
{
    return abi.is_open_mpi ? code : code & 0x7f;
}

/* The type must have been accepted by MPI, unless the count is 0. */
static inline uint64_t abi_bytes(int64_t count, word type)
{
    int64_t size = 0;
    if (count <= 0)
        return 0;
    /* MPICH's built-in types have their size in the handle. */
    if (!abi.is_open_mpi && type >> 30 == 1)
        return (uint64_t)count * (type >> 8 & 0xff);
    if (type == abi.handles[HANDLE_DOUBLE] || type == abi.handles[HANDLE_BYTE])
        return (uint64_t)count * (type == abi.handles[HANDLE_BYTE] ? 1 : sizeof(double));
    pmpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#endif
