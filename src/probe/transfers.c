/* One-sided calls and file I/O, and calls that move no bytes. */
#include <string.h>

#include "probe/io/mpi.h"
#include "probe/ranks.h"
#include "probe/requests.h"
#include "probe/shapes.h"

/* Returns the request that the call would make. */
static struct request enter_if_together(const struct call *call)
{
    if (!call_is(call, TRAIT_TOGETHER))
        return request_on(NULL, AWAITED_UNKNOWN);
    struct communicator *on = call_communicator(call);
    return request_for_collective(on, communicator_enter(on, call));
}

static void leave(const struct call *call, struct request request)
{
    requests_leave(call, request.communicator ? &communicators[request.communicator] : NULL,
                   request);
}

int measure_plain(const struct call *call)
{
    struct request request = enter_if_together(call);
    int result;
    if (!call_forward(call, &result))
        return result;
    if (call_has(call, ROLE_FLAG))
        call_note_found(call, call_output(call, ROLE_FLAG));
    if (call_is(call, TRAIT_TOGETHER))
        leave(call, request);
    return result;
}

static void count_access(const struct call *call)
{
    struct communicator *window = call_communicator(call), room;
    if (!window)
        window = communicator_adopt(call_handle(call, ROLE_WIN), true, &room);
    int32_t peer = ranks_in_world(window, call_int(call, ROLE_DEST));
    bool only_fetches =
        call_has(call, ROLE_OP) && call_handle(call, ROLE_OP) == abi.handles[HANDLE_NO_OP];
    uint64_t sent = 0, received = 0;
    if (call_has(call, ROLE_STYPE) && !only_fetches) {
        sent = call_bytes(call, ROLE_SCOUNT, ROLE_STYPE);
        if (call_has(call, ROLE_COMPARED))
            sent *= 2;
        tally_peer(&call->thread->tally, FLOW_PUT, peer, sent);
    }
    if (call_has(call, ROLE_RTYPE)) {
        received = call_bytes(call, ROLE_RCOUNT, ROLE_RTYPE);
        tally_peer(&call->thread->tally, FLOW_GOT, peer, received);
    }
    call_count_transfer(call, TRAFFIC_ONE_SIDED, sent, received);
}

int measure_access(const struct call *call)
{
    int result;
    if (!call_forward(call, &result))
        return result;
    if (call->site && call_int(call, ROLE_DEST) != abi.proc_null)
        count_access(call);
    if (call_has(call, ROLE_REQUEST))
        requests_add(call, request_on(NULL, AWAITED_UNKNOWN), NULL);
    return result;
}

int measure_read(const struct call *call)
{
    struct request request = enter_if_together(call);
    struct status own_status = {0};
    word status = 0;
    if (call->site && call_has(call, ROLE_STATUS))
        status = call_want_status(call, &own_status);
    int result;
    if (!call_forward(call, &result))
        return result;
    /* MPI need not fill in the status of an empty read. */
    bool is_empty = call_has(call, ROLE_RCOUNT) && !call_bytes(call, ROLE_RCOUNT, ROLE_RTYPE);
    if (call->site && (status || is_empty))
        call_count_transfer(call, TRAFFIC_FILE, 0, is_empty ? 0 : abi_status_bytes(status));
    request.flags = is_empty ? 0 : REQUEST_READS;
    leave(call, request);
    return result;
}

int measure_write(const struct call *call)
{
    struct request request = enter_if_together(call);
    int result;
    if (!call_forward(call, &result))
        return result;
    if (call->site)
        call_count_transfer(call, TRAFFIC_FILE, call_bytes(call, ROLE_SCOUNT, ROLE_STYPE), 0);
    leave(call, request);
    return result;
}

static enum io_operation operation_of(const struct call *call)
{
    const char *name = call->function->name + strlen("MPI_File_");
    if (call_has(call, ROLE_RCOUNT) || call_has(call, ROLE_SCOUNT))
        return call_has(call, ROLE_RCOUNT) ? IO_READ : IO_WRITE;
    if (call_has(call, ROLE_NEWFILE) || call_has(call, ROLE_OLDFILE))
        return call_has(call, ROLE_NEWFILE) ? IO_OPEN : IO_CLOSE;
    if (!strcmp(name, "sync") || !strcmp(name, "get_size"))
        return *name == 's' ? IO_SYNC : IO_STAT;
    return strncmp(name, "seek", strlen("seek")) ? IO_OTHER : IO_SEEK;
}

static int measure_file_call(const struct call *call)
{
    switch (call->function->shape) {
    case SHAPE_COPY:
        return measure_creation(call);
    case SHAPE_RELEASE:
        return measure_release(call);
    case SHAPE_READ:
        return measure_read(call);
    case SHAPE_WRITE:
        return measure_write(call);
    default:
        return measure_plain(call);
    }
}

/* A read that goes on after its call counts with what it asked for. */
static int64_t bytes_moved(const struct call *call, enum io_operation operation, word status)
{
    if (operation != IO_READ)
        return operation == IO_WRITE ? (int64_t)call_bytes(call, ROLE_SCOUNT, ROLE_STYPE) : 0;
    const uint64_t asked = call_bytes(call, ROLE_RCOUNT, ROLE_RTYPE);
    return (int64_t)(status && asked ? abi_status_bytes(status) : asked);
}

static int measure_file_io(const struct call *call)
{
    const enum io_operation operation = operation_of(call);
    struct status own_status = {0};
    const word status = operation == IO_READ && call_has(call, ROLE_STATUS)
                            ? call_want_status(call, &own_status)
                            : 0;
    word handle = call->words[0], name = 0;
    if (operation == IO_OPEN || !strcmp(call->function->name, "MPI_File_delete"))
        name = call->words[operation == IO_OPEN];
    if (operation == IO_CLOSE && handle)
        handle = *(const word *)handle;

    struct io_mpi_call io;
    rankprof_io_begin_mpi(&io, operation, handle, (const char *)name);
    const int result = measure_file_call(call);
    if (result == ABI_SUCCESS && operation == IO_OPEN)
        io.handle = *(const word *)call_word(call, ROLE_NEWFILE);
    rankprof_io_end_mpi(&io, result == ABI_SUCCESS ? bytes_moved(call, operation, status)
                                                   : COUNT_FAILED);
    return result;
}

static int measure_start_up(const struct call *call)
{
    struct io_mpi_call io;
    rankprof_io_begin_start_up(&io);
    const int result =
        call->function->shape == SHAPE_INIT ? measure_init(call) : measure_session(call);
    rankprof_io_end_mpi(&io, 0);
    return result;
}

/* The body of the wrappers whose calls the I/O probe must know of. */
INTERNAL wrapper_body probe_with_io;
int probe_with_io(unsigned number, word *words, word caller, const word *frame)
{
    if (!rankprof_io_begin_mpi)
        return probe_call(number, words, caller, frame);
    const unsigned index = wrappers[number].function;
    const struct engine_plan plan = {
        .number = index,
        .function = &functions[index],
        .measure = functions[index].kind == CALL_FILE ? measure_file_io : measure_start_up};
    return engine_run(plan, number, words, caller, frame);
}

DEFINE_HOT(Put, measure_access)
DEFINE_HOT(Get, measure_access)
DEFINE_HOT(Accumulate, measure_access)
