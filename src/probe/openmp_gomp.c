/* GCC's runtime has no interface for tools, so the calls that compilers make to it are wrapped. */
#include <dlfcn.h>
#include <string.h>

#include "probe/loader.h"
#include "probe/openmp_events.h"
#include "probe/openmp_tasks.h"
#include "probe/openmp_trace.h"

#define CALLER ((word)__builtin_return_address(0))

/* All arguments travel in words, and more than a function takes do no harm. */
typedef word runtime_function(word, ...);
typedef void body_function(void *data);

#define REGIONS(X)                                                                                 \
    X(GOMP_parallel)                                                                               \
    X(GOMP_parallel_loop_dynamic)                                                                  \
    X(GOMP_parallel_loop_guided)                                                                   \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)                                               \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)                                                     \
    X(GOMP_parallel_loop_nonmonotonic_guided)                                                      \
    X(GOMP_parallel_loop_nonmonotonic_runtime)                                                     \
    X(GOMP_parallel_loop_runtime)                                                                  \
    X(GOMP_parallel_loop_static)                                                                   \
    X(GOMP_parallel_reductions)                                                                    \
    X(GOMP_parallel_sections)
#define BARRIERS(X)                                                                                \
    X(GOMP_barrier)                                                                                \
    X(GOMP_barrier_cancel)                                                                         \
    X(GOMP_loop_end)                                                                               \
    X(GOMP_loop_end_cancel)                                                                        \
    X(GOMP_sections_end)                                                                           \
    X(GOMP_sections_end_cancel)                                                                    \
    X(GOMP_single_copy_end)
#define TASKWAITS(X) X(GOMP_taskgroup_end) X(GOMP_taskwait) X(GOMP_taskwait_depend)
#define TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)
/* Each with what tells its lock from others. */
#define LOCKS(X)                                                                                   \
    X(GOMP_atomic_start, GOMP_atomic_end, CONSTRUCT_ATOMIC, CONSTRUCT_ATOMIC)                      \
    X(GOMP_critical_start, GOMP_critical_end, CONSTRUCT_CRITICAL, CONSTRUCT_CRITICAL)              \
    X(GOMP_critical_name_start, GOMP_critical_name_end, CONSTRUCT_CRITICAL, argument)              \
    X(GOMP_ordered_start, GOMP_ordered_end, CONSTRUCT_ORDERED, CONSTRUCT_ORDERED)                  \
    X(omp_set_lock, omp_unset_lock, CONSTRUCT_LOCK, argument)                                      \
    X(omp_set_lock_, omp_unset_lock_, CONSTRUCT_LOCK, argument)                                    \
    X(omp_set_nest_lock, omp_unset_nest_lock, CONSTRUCT_LOCK, argument)                            \
    X(omp_set_nest_lock_, omp_unset_nest_lock_, CONSTRUCT_LOCK, argument)
#define PLAIN(X) BARRIERS(X) TASKWAITS(X) TASKS(X) X(GOMP_single_copy_start)

/* For GCC's runtime, and for one of LLVM's kind. Set before the wrapper is put to use. */
#define TARGET(name) static runtime_function *_Atomic real_##name;
#define LLVM_TARGET(name) static runtime_function *_Atomic llvm_##name;
#define LOCK_TARGETS(take, give, kind, lock) TARGET(take) TARGET(give)
REGIONS(TARGET)
PLAIN(TARGET)
LOCKS(LOCK_TARGETS)
REGIONS(LLVM_TARGET)
LLVM_TARGET(__kmpc_fork_call)

static int (*_Atomic team_size)(void);

static void openmp_run_body(void *given)
{
    struct opening *opening = given;
    const word body = opening->body, data = opening->data;
    /* For a worker, the size is in memory that the opener has just written. */
    const bool is_opener = this_member && this_member->number == opening->lane;
    openmp_enter(opening, is_opener || openmp_is_traced() ? (unsigned)team_size() : 0);
    ((body_function *)body)((void *)data);
    openmp_arrive(0);
}

#define REGION(name)                                                                               \
    static word openmp_##name(word body, word data, word c, word d, word e, word f, word g,        \
                              word h)                                                              \
    {                                                                                              \
        struct opening *opening =                                                                  \
            openmp_open(CALLER, body, data, (word)__builtin_frame_address(0));                     \
        if (LIKELY(opening)) {                                                                     \
            if (&real_##name == &real_GOMP_parallel_reductions)                                    \
                opening->reductions = *(const word *)data;                                         \
            body = (word)openmp_run_body;                                                          \
            data = (word)opening;                                                                  \
        }                                                                                          \
        const word result = real_##name(body, data, c, d, e, f, g, h);                             \
        openmp_close();                                                                            \
        return result;                                                                             \
    }
REGIONS(REGION)

#define BARRIER(name)                                                                              \
    static word openmp_##name(word argument)                                                       \
    {                                                                                              \
        openmp_arrive(CALLER);                                                                     \
        const word result = real_##name(argument);                                                 \
        openmp_depart();                                                                           \
        return result;                                                                             \
    }
BARRIERS(BARRIER)

/* A barrier for all but the thread that is to run the construct, which gets no data. */
static word openmp_GOMP_single_copy_start(void)
{
    openmp_arrive(CALLER);
    const word data = real_GOMP_single_copy_start(0);
    if (data)
        openmp_depart();
    else
        openmp_proceed(0);
    return data;
}

#define TASKWAIT(name)                                                                             \
    static void openmp_##name(word argument)                                                       \
    {                                                                                              \
        openmp_await(CONSTRUCT_TASKWAIT, CALLER, 0);                                               \
        real_##name(argument);                                                                     \
        openmp_proceed(0);                                                                         \
    }
TASKWAITS(TASKWAIT)

#define LOCK(take, give, kind, lock)                                                               \
    static void openmp_##take(word argument)                                                       \
    {                                                                                              \
        openmp_await(kind, CALLER, lock);                                                          \
        real_##take(argument);                                                                     \
        openmp_proceed(lock);                                                                      \
    }                                                                                              \
    static void openmp_##give(word argument)                                                       \
    {                                                                                              \
        real_##give(argument);                                                                     \
        openmp_release(lock);                                                                      \
    }
LOCKS(LOCK)

#define TASKLOOP_NOGROUP (1U << 11)

/* A task loop waits for its tasks, unless it has the clause `nogroup`. */
#define TASK(name)                                                                                 \
    static void openmp_##name(word body, word b, word c, word d, word e, word flags, word g,       \
                              word h, word i, word j, word k)                                      \
    {                                                                                              \
        const bool waits = &real_##name != &real_GOMP_task && !(flags & TASKLOOP_NOGROUP);         \
        if (waits)                                                                                 \
            openmp_await(CONSTRUCT_TASKWAIT, CALLER, 0);                                           \
        real_##name(openmp_task_for(body), b, c, d, e, flags, g, h, i, j, k);                      \
        if (waits)                                                                                 \
            openmp_proceed(0);                                                                     \
    }
TASKS(TASK)

/* The runtime has not reported the last region. After a hard pause it reports no more. */
RARE static void note_silence(void)
{
    if (openmp_header->claim_count)
        openmp_header->unobserved++;
    else
        openmp_header->news |= OPENMP_NO_OMPT;
}

/* These must compile to jumps, since further arguments can be on the stack. */
#ifdef __x86_64__
#define REGISTERS(type) type a, type b, type c, type d, type e, type f
#else
#define REGISTERS(type) type a, type b, type c, type d, type e, type f, type g, type h
#endif
#define NOTE(name, function)                                                                       \
    static word openmp_note_##name(REGISTERS(word))                                                \
    {                                                                                              \
        if (UNLIKELY(openmp_note.body))                                                            \
            note_silence();                                                                        \
        openmp_note = (struct region_note){CALLER, function};                                      \
        return llvm_##name(REGISTERS());                                                           \
    }
#define NOTE_FIRST(name) NOTE(name, a)
REGIONS(NOTE_FIRST)
NOTE(__kmpc_fork_call, c)

struct route {
    void (*wrapper)(void);
    runtime_function *_Atomic *target;
};

static const struct entry {
    const char *name;
    struct route gcc, llvm;
} entries[] = {
#define ROUTE(wrapper, target)                                                                     \
    {                                                                                              \
        (void (*)(void))(wrapper), &(target)                                                       \
    }
#define ENTRY(name) {#name, ROUTE(openmp_##name, real_##name), {0}},
#define LOCK_ENTRIES(take, give, kind, lock) ENTRY(take) ENTRY(give)
#define REGION_ENTRY(name)                                                                         \
    {#name, ROUTE(openmp_##name, real_##name), ROUTE(openmp_note_##name, llvm_##name)},
    {"__kmpc_fork_call", {0}, ROUTE(openmp_note___kmpc_fork_call, llvm___kmpc_fork_call)},
    {"GOMP_parallel_start", {0}, {0}},
    REGIONS(REGION_ENTRY) PLAIN(ENTRY) LOCKS(LOCK_ENTRIES)};

static const struct entry *entry_for(const char *name)
{
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (!strcmp(entries[i].name, name))
            return &entries[i];
    return NULL;
}

bool runtime_is_wrapped(const char *name)
{
    return openmp_header && entry_for(name);
}

/* Whether the library is the one runtime of GCC's kind that is observed. */
static bool adopt(void *library, void *function)
{
    int (*size)(void) = (int (*)(void))dlsym(library, "omp_get_num_threads");
    int (*adopted)(void) = NULL;
    if (!size || loader_path((void *)size) != loader_path(function))
        return false;
    if (!atomic_compare_exchange_strong(&team_size, &adopted, size))
        return adopted == size;
    runtime_adopt(function);
    return true;
}

void *runtime_wrapper_for(const char *name, void *function)
{
    const struct entry *entry = entry_for(name);
    void *library = loader_open(loader_path(function));
    if (!library)
        return NULL;
    const bool is_llvm = dlsym(library, "__kmpc_fork_call");
    const struct route route = is_llvm ? entry->llvm : entry->gcc;
    if (!is_llvm && !strcmp(name, "GOMP_parallel_start"))
        openmp_header->news |= OPENMP_OLD_GCC;
    /* A wrapper has one target, whose library stays loaded for good. */
    runtime_function *target = NULL;
    if (route.wrapper && dlsym(library, name) == function &&
        (is_llvm || adopt(library, function)) &&
        atomic_compare_exchange_strong(route.target, &target, (runtime_function *)function))
        return (void *)route.wrapper;
    loader_close(library);
    return target == (runtime_function *)function ? (void *)route.wrapper : NULL;
}
