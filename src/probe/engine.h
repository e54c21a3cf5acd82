/* What every wrapper does: decides whose a call is, and has it measured. */
#ifndef RANKPROF_PROBE_ENGINE_H
#define RANKPROF_PROBE_ENGINE_H

#include "probe/call.h"
#include "probe/hot.h"

/* Makes the real call once, and returns its result. */
typedef int measure_function(const struct call *call);

/* The thread, without the calls that it has jumped out of; NULL if this call is to pass untouched.
 */
struct thread *engine_admit(const struct wrapper *wrapper, const word *words, const word *frame);

int engine_pass_untouched(const struct wrapper *wrapper, word target, const word *words);

/* Ends the calls beyond `depth`, which will not return. */
RARE void engine_abandon(struct thread *thread, unsigned depth);

/* For a call that begins now: why it is not counted, and its caller marked with its context. */
enum probe_pause engine_pause_of(const struct function *function);
word engine_mark(const struct probe_lane *lane, word caller);

/* What a wrapper's body knows when it is compiled, or else looks up. */
struct engine_plan {
    unsigned number;
    const struct function *function;
    measure_function *measure;
    bool is_fortran;
    struct thread *thread; /* if the call is known to be an outermost one that is counted */
    bool is_traced;        /* if that is known, whether it has a tracer */
};

static inline void engine_begin_outermost(struct call *call, struct engine_plan plan, word caller)
{
    struct thread *thread = call->thread;
    struct probe_lane *lane = thread->tally.lane;
    enum probe_pause is_paused = PROBE_NOT_PAUSED;
    if (!plan.thread && UNLIKELY(process_unusual() & ~UNUSUAL_TRACED)) {
        is_paused = engine_pause_of(call->function);
        caller = engine_mark(lane, caller);
    }
    unsigned site = tally_site(&thread->tally, plan.number, caller);
    thread->site = call->site = is_paused ? NULL : &lane->sites[site - 1];
    thread->awaits_c_call = plan.is_fortran;
    thread->found_nothing = false;
    call->position = &lane->position;
    call->position->site = site;
    call->position->paused = is_paused;
    thread->awaited_count = 0;
    /* A run of tests keeps its list, or the recorder would often find it empty. */
    if (!call_is(call, TRAIT_POLLS)) {
        call->position->polling_since = 0;
        call->position->awaited_count = 0;
    }
    if (call->tracer)
        tracer_begin_call(call->tracer, plan.number, is_paused);
    if (UNLIKELY(thread->is_private) && !is_paused)
        process.header->uncounted_calls++;
}

/* A binding may use the large-count form, which follows the ordinary one in the table. */
static inline unsigned engine_ordinary_form(unsigned function)
{
    return function - (functions[function].traits & TRAIT_LARGE ? 1 : 0);
}

static inline void engine_begin_nested(struct call *call, unsigned function)
{
    struct thread *thread = call->thread;
    unsigned outermost = thread->levels[0].wrapper->function;
    if (thread->awaits_c_call && (function == outermost || engine_ordinary_form(function) ==
                                                               engine_ordinary_form(outermost))) {
        thread->awaits_c_call = false;
        call->site = thread->site;
        call->position = &thread->tally.lane->position;
    }
}

static inline void engine_end(const struct call *call, unsigned depth)
{
    struct thread *thread = call->thread;
    if (UNLIKELY(thread->depth > depth + 1))
        engine_abandon(thread, depth + 1);
    thread->depth = depth;
    if (depth)
        return;
    if (call->tracer)
        tracer_end_call(call->tracer, call->position->site, thread->entered, call->position->left,
                        call_is(call, TRAIT_POLLS) && thread->found_nothing);
    if (call->function->shape == SHAPE_PROBE ||
        (call_is(call, TRAIT_POLLS) && thread->found_nothing)) {
        thread->lead_ticks += call->position->left - thread->entered;
        thread->lead_site = call->position->site;
    } else {
        thread->lead_ticks = 0;
    }
    if (!call_is(call, TRAIT_POLLS))
        return;
    if (!thread->found_nothing)
        call->position->polling_since = 0;
    else if (!call->position->polling_since)
        call->position->polling_since = thread->entered;
}

/* The calling thread, if it has a lane and is in no call. */
static inline struct thread *engine_idle_thread(void)
{
    struct thread *thread = this_thread;
    return LIKELY(thread && thread->tally.lane && !thread->depth) ? thread : NULL;
}

__attribute__((always_inline)) static inline int
engine_run(struct engine_plan plan, unsigned number, word *words, word caller, const word *frame)
{
    const struct wrapper *wrapper = &wrappers[number];
    word target = atomic_load_explicit(&wrapper_targets[number], memory_order_acquire);
    struct thread *thread = plan.thread;
    if (!thread) {
        if (UNLIKELY(!atomic_load_explicit(&process.counting, memory_order_relaxed)))
            return engine_pass_untouched(wrapper, target, words);
        if (!(thread = engine_idle_thread()) && !(thread = engine_admit(wrapper, words, frame)))
            return engine_pass_untouched(wrapper, target, words);
    }

    const unsigned depth = plan.thread ? 0 : thread->depth;
    thread->depth = depth + 1;
    struct call call = {
        .function = plan.function,
        .words = words,
        .word_count = plan.is_fortran ? wrapper->word_count : plan.function->word_count,
        .target = (mpi_function *)target,
        .thread = thread,
        .level = &thread->levels[depth],
        .is_plain = plan.thread,
        .tracer = plan.thread && !plan.is_traced ? NULL : thread->tracer,
    };
    if (plan.is_traced && !call.tracer)
        __builtin_unreachable();
    call.level->wrapper = wrapper;
    call.level->words = words;
    call.level->frame = frame;
    call.level->saved_return = frame[1];
    if (LIKELY(!depth))
        engine_begin_outermost(&call, plan, caller);
    else if (!plan.is_fortran)
        engine_begin_nested(&call, plan.number);

    int result = plan.measure(&call);

    if (call_is_current(&call))
        engine_end(&call, depth);
    return result;
}

/* The body for one function. Its roles are constants here, so most of `measure` folds away. So do
 * the tests for nesting and pauses, which have a copy of their own, as traced calls do. */
#define DEFINE_HOT(name, measure)                                                                  \
    static const struct function function_##name = FUNCTION_OF_##name;                             \
    __attribute__((flatten, noinline)) static int probe_nested_##name(                             \
        unsigned number, word *words, word caller, const word *frame)                              \
    {                                                                                              \
        struct engine_plan plan = {                                                                \
            NUMBER_OF_##name, &function_##name, measure, false, NULL, false};                      \
        return engine_run(plan, number, words, caller, frame);                                     \
    }                                                                                              \
    __attribute__((flatten, noinline)) static int probe_traced_##name(                             \
        unsigned number, word *words, word caller, const word *frame)                              \
    {                                                                                              \
        struct engine_plan plan = {                                                                \
            NUMBER_OF_##name, &function_##name, measure, false, engine_idle_thread(), true};       \
        if (UNLIKELY(!plan.thread || !plan.thread->tracer ||                                       \
                     !atomic_load_explicit(&process.counting, memory_order_relaxed) ||             \
                     process_unusual() & ~UNUSUAL_TRACED))                                         \
            return probe_nested_##name(number, words, caller, frame);                              \
        return engine_run(plan, number, words, caller, frame);                                     \
    }                                                                                              \
    __attribute__((flatten)) int probe_hot_##name(unsigned number, word *words, word caller,       \
                                                  const word *frame)                               \
    {                                                                                              \
        struct engine_plan plan = {                                                                \
            NUMBER_OF_##name, &function_##name, measure, false, engine_idle_thread(), false};      \
        if (UNLIKELY(!plan.thread ||                                                               \
                     !atomic_load_explicit(&process.counting, memory_order_relaxed) ||             \
                     process_unusual()))                                                           \
            return probe_traced_##name(number, words, caller, frame);                              \
        return engine_run(plan, number, words, caller, frame);                                     \
    }

#endif
