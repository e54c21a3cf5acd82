/* One-sided calls and file I/O, and calls that move no bytes. */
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

DEFINE_HOT(Put, measure_access)
DEFINE_HOT(Get, measure_access)
DEFINE_HOT(Accumulate, measure_access)
