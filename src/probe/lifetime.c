/* The calls that start, pause and end the counting. */
#include "probe/requests.h"
#include "probe/shapes.h"

int measure_init(const struct call *call)
{
    int result;
    if (call_forward(call, &result)) {
        communicators_start();
        if (call->tracer)
            tracer_tell(call->tracer, world);
        call->thread->begun = call->thread->level_since = call->thread->level_opened =
            probe_ticks();
    }
    return result;
}

int measure_session(const struct call *call)
{
    /* Each session has a thread level of its own. */
    process.concurrent = true;
    return measure_plain(call);
}

int measure_finalize(const struct call *call)
{
    const uint64_t sequence = communicator_enter(world, call);
    int result;
    if (call_forward(call, &result)) {
        requests_leave(call, world, request_for_collective(world, sequence));
        world = NULL;
        process.header->news |= PROBE_FINALIZED;
    }
    return result;
}

int measure_control(const struct call *call)
{
    if (call_int(call, ROLE_LEVEL) == 0) {
        process.unusual |= UNUSUAL_PAUSED;
        process.header->news |= PROBE_PAUSED;
    } else {
        process.unusual &= (uint8_t)~UNUSUAL_PAUSED;
    }
    return measure_plain(call);
}
