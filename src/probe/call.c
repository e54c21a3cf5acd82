/* The engine behind every wrapper: decides whose a call is, counts and times it, and passes it on.
 */
#include "probe/call.h"

#include "probe/loader.h"
#include "probe/requests.h"
#include "probe/shapes.h"

/* For a wrapper with no function behind it. It is an error class in every MPI. */
#define NO_SUCH_FUNCTION 16

static inline int pass_on(mpi_function *target, const struct wrapper *wrapper, const word *w)
{
    if (wrapper->word_count == 6)
        return target(w[0], w[1], w[2], w[3], w[4], w[5]);
    if (wrapper->word_count == 10)
        return target(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
    return target(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                  w[13]);
}

static inline void start_clock(struct call *call)
{
    struct thread *thread = call->thread;
    struct probe_position *position = call->position;
    position->site = thread->site_number;
    position->paused = !call->site;
    if (call->site)
        call->site->calls++;
    thread->entered = probe_ticks();
    atomic_store_explicit(&position->entered, thread->entered, memory_order_release);
}

static inline void stop_clock(struct call *call)
{
    uint64_t now = probe_ticks(), entered = call->thread->entered;
    call->position->left = now;
    atomic_store_explicit(&call->position->entered, 0, memory_order_release);
    struct probe_site *site = call->site;
    if (!site)
        return;
    /* The thread may have moved to a CPU whose clock is a little behind. */
    uint64_t ticks = now > entered ? now - entered : 0;
    site->ticks += ticks;
    if (ticks > site->max_ticks)
        site->max_ticks = ticks;
    if (ticks < site->min_ticks)
        site->min_ticks = ticks;
}

bool call_forward(struct call *call, int *result)
{
    const word *words = call->words;
    bool is_outermost = call == call->thread->calls;
    if (is_outermost)
        start_clock(call);
    *result = pass_on(call->target, call->wrapper, words);
    if (!call_is_current(call, words))
        return false;
    if (is_outermost)
        stop_clock(call);
    return *result == ABI_SUCCESS;
}

static int measure_fortran(struct call *call)
{
    const word *words = call->words;
    int result;
    call_forward(call, &result);
    /* Open MPI's binding has no need to go on with an empty array of requests. */
    if (call_is_current(call, words) && call->thread->awaits_c_call &&
        call->function->shape >= SHAPE_MESSAGE && !call_has(call, ROLE_LENGTH))
        call_note_unmeasured(call);
    return result;
}

static inline int measure(struct call *call)
{
    if (call->wrapper->binding == BINDING_FORTRAN)
        return measure_fortran(call);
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

/* A call that a longjmp or an exception has left is not above this one on the stack, or its frame
 * has been written over. */
static void drop_abandoned(struct thread *thread, const word *frame)
{
    unsigned alive = 0;
    for (; alive < thread->depth; alive++) {
        const struct call *call = &thread->calls[alive];
        if (call->frame <= frame || call->frame[1] != call->saved_return)
            break;
    }
    while (thread->depth > alive) {
        struct call *call = &thread->calls[--thread->depth];
        requests_put_back(call);
        call->words = NULL;
    }
    if (!alive)
        thread->tally.lane->position.entered = 0;
}

/* Whether another tool is handing on the call that `outer` measures. */
static bool is_handed_on(const struct call *outer, const struct wrapper *wrapper, const word *words)
{
    return outer->wrapper->binding == BINDING_C && wrapper->binding == BINDING_PROFILING &&
           outer->wrapper->function == wrapper->function &&
           (!outer->function->place[ROLE_OLDCOMM] || outer->words[0] == words[0]);
}

/* A binding may use the large-count form, which follows the ordinary one in the table. */
static bool is_same_operation(const struct function *a, const struct function *b)
{
    return a - (a->traits & TRAIT_LARGE) == b - (b->traits & TRAIT_LARGE);
}

static inline void begin_outermost(struct thread *thread, struct call *call, word caller)
{
    struct probe_lane *lane = thread->tally.lane;
    bool is_paused = atomic_load_explicit(&process.paused, memory_order_relaxed) &&
                     call->function->shape != SHAPE_CONTROL;
    thread->site_number = tally_site(&thread->tally, call->wrapper->function, caller);
    thread->awaits_c_call = call->wrapper->binding == BINDING_FORTRAN;
    thread->found_nothing = false;
    call->site = is_paused ? NULL : &lane->sites[thread->site_number - 1];
    call->position = &lane->position;
    lane->position.awaited_count = 0;
    if (!call_is(call, TRAIT_POLLS))
        lane->position.polling_since = 0;
    if (thread->is_private && !is_paused)
        process.header->uncounted_calls++;
}

static inline void end_outermost(const struct thread *thread, struct probe_position *position)
{
    if (!thread->found_nothing)
        position->polling_since = 0;
    else if (!position->polling_since)
        position->polling_since = thread->entered;
}

static inline void begin_nested(struct thread *thread, struct call *call)
{
    const struct call *outermost = thread->calls;
    bool measures = thread->awaits_c_call && call->wrapper->binding != BINDING_FORTRAN &&
                    is_same_operation(call->function, outermost->function);
    call->site = measures ? outermost->site : NULL;
    call->position = measures ? outermost->position : NULL;
    if (measures)
        thread->awaits_c_call = false;
}

__attribute__((noinline)) static int pass_untouched(word target, const struct wrapper *wrapper,
                                                    const word *words)
{
    if (!target)
        return NO_SUCH_FUNCTION;
    return pass_on((mpi_function *)(target & ~TARGET_FOREIGN), wrapper, words);
}

int probe_call(unsigned number, word *words, word caller, const word *frame)
{
    const struct wrapper *wrapper = &wrappers[number];
    word target = loader_target(number, caller);
    if (!target || (target & TARGET_FOREIGN) ||
        !atomic_load_explicit(&process.counting, memory_order_relaxed))
        return pass_untouched(target, wrapper, words);

    struct thread *thread = this_thread;
    if ((!thread || !thread->tally.lane) && !(thread = thread_begin())) {
        process.header->uncounted_calls++;
        return pass_untouched(target, wrapper, words);
    }
    if (thread->depth)
        drop_abandoned(thread, frame);
    unsigned depth = thread->depth;
    if (depth == MAX_NESTING || (depth && is_handed_on(&thread->calls[depth - 1], wrapper, words)))
        return pass_untouched(target, wrapper, words);

    struct call *call = &thread->calls[depth];
    call->wrapper = wrapper;
    call->function = &functions[wrapper->function];
    call->words = words;
    call->target = (mpi_function *)target;
    call->frame = frame;
    call->saved_return = frame[1];
    thread->depth = depth + 1;
    if (depth)
        begin_nested(thread, call);
    else
        begin_outermost(thread, call, caller);

    int result = measure(call);

    if (call_is_current(call, words)) {
        if (thread->depth > depth + 1)
            drop_abandoned(thread, frame - 1);
        if (!depth)
            end_outermost(thread, call->position);
        thread->depth = depth;
    }
    return result;
}
