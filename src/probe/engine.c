#include "probe/engine.h"

#include "probe/regions/shared.h"
#include "probe/regions/state.h"
#include "probe/requests.h"
#include "probe/shapes.h"

_Atomic word wrapper_targets[MAX_WRAPPERS];

int engine_pass_untouched(const struct wrapper *wrapper, word target, const word *words)
{
    return pass_on((mpi_function *)target, wrapper->word_count, words);
}

enum probe_pause engine_pause_of(const struct function *function)
{
    if (process_unusual() & UNUSUAL_PAUSED && function->shape != SHAPE_CONTROL)
        return PROBE_PAUSED_BY_MPI;
    return process_follows_regions() && regions_are_paused() ? PROBE_PAUSED_AT_ENTRY
                                                             : PROBE_NOT_PAUSED;
}

word engine_mark(const struct probe_lane *lane, word caller)
{
    const uint32_t context = regions_context();
    return regions_mark(caller, context && lane->site_count >= PROBE_MAX_SITES / 2 ? REGIONS_MIXED
                                                                                   : context);
}

struct clipped call_clip(struct probe_lane *lane, struct probe_site *site, uint64_t entered,
                         uint64_t ticks)
{
    const uint64_t recorded = regions_recorded(entered, entered + ticks);
    if (lane->position.paused == PROBE_PAUSED_BY_MPI || (!site && !recorded))
        return (struct clipped){NULL, 0};
    if (!site || recorded < ticks)
        process.header->split_ticks += recorded;
    if (!site) {
        site = &lane->sites[(lane->position.site - 1) % PROBE_MAX_SITES];
        site->calls++;
    }
    return (struct clipped){site, recorded};
}

void engine_abandon(struct thread *thread, unsigned depth)
{
    while (thread->depth > depth) {
        struct level *level = &thread->levels[--thread->depth];
        requests_put_back(level);
        level->words = NULL;
    }
    if (depth)
        return;
    struct probe_position *position = &thread->tally.lane->position;
    position->entered = 0;
    /* It has been counted, and when it ended is not known. */
    if (thread->tracer)
        tracer_end_call(thread->tracer, position->site, thread->entered, thread->entered, false);
}

/* A call that a longjmp or an exception has left is not above this frame on the stack, or its own
 * frame has been written over. */
static bool is_alive(const struct level *level, const word *frame)
{
    return level->frame > frame && level->frame[1] == level->saved_return;
}

/* Whether another tool is handing on the call that `outer` measures. A callback of MPI_Comm_free
 * may free another communicator. */
static bool is_handed_on(const struct level *outer, const struct wrapper *wrapper,
                         const word *words)
{
    return outer->wrapper->binding == BINDING_C && wrapper->binding == BINDING_PROFILING &&
           outer->wrapper->function == wrapper->function &&
           (functions[wrapper->function].shape != SHAPE_RELEASE || outer->words[0] == words[0]);
}

struct thread *engine_admit(const struct wrapper *wrapper, const word *words, const word *frame)
{
    struct thread *thread = this_thread;
    if ((!thread || !thread->tally.lane) && !(thread = thread_begin()))
        return NULL;
    unsigned depth = 0;
    while (depth < thread->depth && is_alive(&thread->levels[depth], frame))
        depth++;
    if (depth < thread->depth)
        engine_abandon(thread, depth);
    if (depth == MAX_NESTING || (depth && is_handed_on(&thread->levels[depth - 1], wrapper, words)))
        return NULL;
    return thread;
}

static int measure_by_shape(const struct call *call)
{
    switch (call->function->shape) {
    case SHAPE_PLAIN:
        return measure_plain(call);
    case SHAPE_INIT:
        return measure_init(call);
    case SHAPE_SESSION:
        return measure_session(call);
    case SHAPE_FINALIZE:
        return measure_finalize(call);
    case SHAPE_CONTROL:
        return measure_control(call);
    case SHAPE_MESSAGE:
        return measure_message(call);
    case SHAPE_PROBE:
        return measure_probe(call);
    case SHAPE_START:
        return measure_start(call);
    case SHAPE_COMPLETE:
        return measure_completion(call);
    case SHAPE_PEEK:
        return measure_peek(call);
    case SHAPE_CANCEL:
        return measure_cancel(call);
    case SHAPE_FREE_REQUEST:
        return measure_free_request(call);
    case SHAPE_COPY:
    case SHAPE_DERIVE:
    case SHAPE_ASSEMBLE:
        return measure_creation(call);
    case SHAPE_RELEASE:
        return measure_release(call);
    case SHAPE_ACCESS:
        return measure_access(call);
    case SHAPE_READ:
        return measure_read(call);
    case SHAPE_WRITE:
        return measure_write(call);
    default:
        return measure_collective(call);
    }
}

int probe_call(unsigned number, word *words, word caller, const word *frame)
{
    unsigned function = wrappers[number].function;
    struct engine_plan plan = {function, &functions[function], measure_by_shape, false, NULL,
                               false};
    return engine_run(plan, number, words, caller, frame);
}

static int measure_fortran(const struct call *call)
{
    int result;
    call_forward(call, &result);
    /* Open MPI's binding has no need to go on with an empty array of requests. */
    if (call->thread->awaits_c_call && call->function->shape >= SHAPE_MESSAGE &&
        !call_has(call, ROLE_LENGTH)) {
        call_note_unmeasured(call);
        if (call->function->shape <= SHAPE_COMPLETE)
            meetings_lose_count();
    }
    return result;
}

__attribute__((flatten)) int probe_fortran(unsigned number, word *words, word caller,
                                           const word *frame)
{
    unsigned function = wrappers[number].function;
    struct engine_plan plan = {function, &functions[function], measure_fortran, true, NULL, false};
    return engine_run(plan, number, words, caller, frame);
}
