/* The table of requests, and the calls on requests that complete none. */
#include "probe/requests.h"

#include "probe/shapes.h"

struct requests requests;

void requests_put_back(struct level *level)
{
    const uint16_t *held = level->scratch;
    if (!level->held_count)
        return;
    handles_lock(&requests.handles);
    for (unsigned i = 0; i < level->held_count; i++) {
        if (!held[i])
            continue;
        /* If the handle has been given out again, the newer entry is the right one. */
        if (handles_find(&requests.handles, requests.handles.keys[held[i]]))
            handles_free(&requests.handles, held[i]);
        else
            handles_put(&requests.handles, held[i]);
    }
    handles_unlock(&requests.handles);
    level->held_count = 0;
}

static void start_meeting(const struct call *call, uint16_t number)
{
    const struct request_load *load = &requests.loads[number];
    struct request beyond = {.peer = load->peer};
    struct request *request = number <= REQUESTS_DESCRIBED ? &requests.entries[number] : &beyond;
    if (load->is_message)
        request->meeting = meeting_start_send(call, load->peer, load->stream, load->sent);
    else if (requests.flags[number] & REQUEST_RECEIVES)
        request->meeting = meeting_start_receive(call, load->peer, load->stream);
    if (request == &beyond)
        request_end_early(call, request);
}

static void start_one(const struct call *call, uint16_t number)
{
    uint8_t *flags = &requests.flags[number];
    const struct request_load *load = &requests.loads[number];
    /* With MPI_PROC_NULL there is nothing to wait for. */
    if (load->is_message || load->is_collective || (*flags & REQUEST_RECEIVES))
        *flags &= (uint8_t) ~(REQUEST_INACTIVE | REQUEST_CANCELLED);
    if (*flags & REQUEST_RECEIVES)
        call->thread->tally.lane->open_receives++;
    start_meeting(call, number);
    if (call_is_traced(call))
        tracer_restart(call->tracer, number);
    meetings_begin_exchange(call);
    if (call->site && load->is_message)
        call_count_message(call, load->peer, load->sent);
    if (call->site && load->is_collective)
        call_count_transfer(call, TRAFFIC_COLLECTIVE, load->sent, load->received);
}

int measure_start(const struct call *call)
{
    int result;
    if (!call_forward(call, &result))
        return result;
    int64_t count = call_count(call, ROLE_LENGTH);
    unsigned unknown = 0;
    handles_lock(&requests.handles);
    for (int64_t i = 0; i < count; i++) {
        word handle = abi_handle_at(call_word(call, ROLE_REQUEST), (size_t)i);
        uint16_t number = handles_find(&requests.handles, handle);
        if (requests.flags[number] & REQUEST_PERSISTENT)
            start_one(call, number);
        else if (!abi_request_is_idle(handle))
            unknown++;
    }
    handles_unlock(&requests.handles);
    /* They may be receives, and too many is the safe side. */
    call->thread->tally.lane->open_receives += unknown;
    if (unknown) {
        call_note_unmeasured(call);
        meetings_lose_count();
    }
    return result;
}

int measure_peek(const struct call *call)
{
    word handle = call_handle(call, ROLE_PEEKED);
    if (!abi_request_is_idle(handle)) {
        handles_lock(&requests.handles);
        requests_await(call, handles_find(&requests.handles, handle));
        handles_unlock(&requests.handles);
    }
    return measure_plain(call);
}

int measure_cancel(const struct call *call)
{
    word address = call_word(call, ROLE_REQUEST);
    if (address) {
        handles_lock(&requests.handles);
        uint16_t number = handles_find(&requests.handles, abi_handle_at(address, 0));
        if (number)
            requests.flags[number] |= REQUEST_CANCELLED;
        /* A send has its number already, and may now never arrive. */
        if (number <= REQUESTS_DESCRIBED && requests.entries[number].meeting.part == MEETING_SEND)
            meetings_lose_number();
        handles_unlock(&requests.handles);
    }
    return measure_plain(call);
}

int measure_free_request(const struct call *call)
{
    word address = call_word(call, ROLE_REQUEST);
    struct request request = {0};
    if (address) {
        handles_lock(&requests.handles);
        uint16_t number = handles_take(&requests.handles, abi_handle_at(address, 0));
        unsigned flags = requests.flags[number];
        if (number <= REQUESTS_DESCRIBED)
            request = requests.entries[number];
        if (flags & REQUEST_CANCELLED)
            meeting_cancel(&request.meeting, request.peer);
        if (call->tracer)
            tracer_forget(call->tracer, number, flags & REQUEST_CANCELLED);
        handles_free(&requests.handles, number);
        handles_unlock(&requests.handles);
        /* Nobody will see this receive's status. */
        if ((flags & (REQUEST_RECEIVES | REQUEST_READS)) &&
            !(flags & (REQUEST_INACTIVE | REQUEST_CANCELLED)))
            call_note_unmeasured(call);
    }
    int result;
    if (call_forward(call, &result) && request.awaited != AWAITED_COLLECTIVE)
        request_end_early(call, &request);
    return result;
}

DEFINE_HOT(Start, measure_start)
DEFINE_HOT(Startall, measure_start)
