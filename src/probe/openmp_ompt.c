/* LLVM's runtime reports to one tool, through OMPT. The standard fixes the numbers used here. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "probe/loader.h"
#include "probe/module.h"
#include "probe/openmp_events.h"

enum {
    BEGIN = 1
};
enum {
    SYNC_IMPLICIT = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP,
    SYNC_REDUCTION,
    SYNC_PARALLEL = 9
};
enum {
    MUTEX_TEST = 2,
    MUTEX_TEST_NEST = 4,
    MUTEX_CRITICAL,
    MUTEX_ATOMIC,
    MUTEX_ORDERED
};
enum {
    SET_ALWAYS = 5
};

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int device, word *data);
    void (*finalize)(word *data);
    word data;
};
typedef struct ompt_tool *ompt_start(unsigned version, const char *runtime);

_Thread_local struct region_note openmp_note __attribute__((tls_model("initial-exec")));

static ompt_start *_Atomic opened_tool;

/* LLVM 14 reports a test of a lock as a wait for it, and says nothing if the test fails. */
static struct {
    word start, size;
} lock_tests[2];

/* Has no segments if the runtime is part of the executable. */
static struct module runtime_module;

static void openmp_on_parallel_begin(word *task, const void *frame, word *parallel,
                                     unsigned threads, int flags, word caller)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    const struct region_note note = openmp_note;
    openmp_note = (struct region_note){0};
    /* For `target nowait`, the runtime keeps a team of its own at a barrier for the whole run. */
    if (!note.caller && !this_member && module_holds(&runtime_module, caller)) {
        *parallel = 0;
        return;
    }
    *parallel = (word)openmp_open(note.caller ? note.caller : caller, note.body, 0,
                                  (word)__builtin_frame_address(0));
    if (*parallel)
        this_member->level->reported_caller = caller;
}

static void openmp_on_implicit_task(int endpoint, const word *parallel, word *task, unsigned size)
{
    (void)task;
    if (endpoint == BEGIN && parallel && *parallel)
        openmp_enter((struct opening *)*parallel, size);
}

/* Older runtimes give the closing barrier no kind of its own, but its region's address or none. */
static bool is_closing(int kind, word caller)
{
    const struct member *member = member_inside();
    if (kind != SYNC_IMPLICIT || !member)
        return kind == SYNC_PARALLEL;
    return caller ==
           (member->level->team_lane == member->number ? member->level->reported_caller : 0);
}

static void openmp_on_wait(int kind, int endpoint, const word *parallel, word *task, word caller)
{
    (void)task;
    if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP) {
        if (endpoint == BEGIN)
            openmp_await(CONSTRUCT_TASKWAIT, caller, 0);
        else
            openmp_proceed(0);
    } else if (endpoint == BEGIN) {
        /* An address of ours stands for one that the runtime has lost. */
        openmp_arrive(is_closing(kind, caller) ? 0 : caller ? caller : (word)openmp_on_wait + 1);
    } else if (parallel && kind != SYNC_PARALLEL) {
        openmp_depart();
    }
}

static void openmp_on_task_schedule(word *prior, int status, const word *next)
{
    (void)status;
    if (prior && next)
        *prior = openmp_switch_task(*next);
}

static void openmp_on_acquire(int kind, unsigned hint, unsigned type, word lock, word caller)
{
    (void)hint, (void)type;
    const word from = (word)__builtin_return_address(0);
    if (kind == MUTEX_TEST || kind == MUTEX_TEST_NEST ||
        from - lock_tests[0].start < lock_tests[0].size ||
        from - lock_tests[1].start < lock_tests[1].size)
        return;
    static const enum construct_kind kinds[] = {CONSTRUCT_CRITICAL, CONSTRUCT_ATOMIC,
                                                CONSTRUCT_ORDERED};
    const bool is_lock = kind < MUTEX_CRITICAL || kind > MUTEX_ORDERED;
    openmp_await(is_lock ? CONSTRUCT_LOCK : kinds[kind - MUTEX_CRITICAL], caller, lock);
}

static void openmp_on_acquired(int kind, word lock)
{
    (void)kind;
    openmp_proceed(lock);
}

static void openmp_on_released(int kind, word lock)
{
    (void)kind;
    openmp_release(lock);
}

/* Comes in place of the two above for a lock that the thread has already. */
static void openmp_on_nest_lock(int endpoint)
{
    if (endpoint == BEGIN)
        openmp_proceed(0);
}

static void find_lock_tests(void *runtime)
{
    static const char *const names[] = {"__kmpc_test_lock", "__kmpc_test_nest_lock"};
    void *library = loader_open(loader_path(runtime));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *function = dlsym(library, names[i]);
        const Elf64_Sym *symbol = NULL;
        if (function && dladdr1(function, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) &&
            symbol) {
            lock_tests[i].start = (word)function;
            lock_tests[i].size = symbol->st_size;
        }
    }
}

static int find_runtime(struct dl_phdr_info *info, size_t size, void *runtime)
{
    (void)size;
    const struct module module = module_describe(info);
    if (*info->dlpi_name && module_holds(&module, (word)runtime))
        runtime_module = module;
    return 0;
}

static int openmp_initialize(ompt_lookup *lookup, int device, word *data)
{
    static const struct {
        int event;
        ompt_function *function;
    } callbacks[] = {
        {3, (ompt_function *)openmp_on_parallel_begin},
        {4, openmp_close},
        {6, (ompt_function *)openmp_on_task_schedule},
        {7, (ompt_function *)openmp_on_implicit_task},
        {16, (ompt_function *)openmp_on_wait},
        {17, (ompt_function *)openmp_on_released},
        {26, (ompt_function *)openmp_on_acquire},
        {27, (ompt_function *)openmp_on_acquired},
        {28, (ompt_function *)openmp_on_nest_lock},
    };
    (void)device, (void)data;
    int (*set)(int, ompt_function *) = (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
        if (!set || set(callbacks[i].event, callbacks[i].function) != SET_ALWAYS)
            return 0;
    const int saved = errno;
    runtime_adopt((void *)lookup);
    find_lock_tests((void *)lookup);
    dl_iterate_phdr(find_runtime, (void *)lookup);
    dlerror();
    errno = saved;
    return 1;
}

static void openmp_finalize(word *data)
{
    (void)data;
}

void runtime_look_for_tool(void *opened)
{
    void *start = openmp_header ? dlsym(opened, "ompt_start_tool") : NULL;
    void *fork_call = start ? dlsym(opened, "__kmpc_fork_call") : NULL;
    /* The runtime has a function of that name too, which looks on. */
    if (fork_call && loader_path(start) != loader_path(fork_call) &&
        loader_open(loader_path(start)))
        opened_tool = (ompt_start *)start;
}

/* The runtime would go on to the tools that this variable lists, and then to Archer. */
static bool has_rival(void)
{
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return (libraries && *libraries) || dlsym(RTLD_DEFAULT, "__tsan_init");
}

EXPORTED ompt_start ompt_start_tool;
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool ours = {openmp_initialize, openmp_finalize, 0};
    const int saved = errno;
    ompt_start *next = (ompt_start *)dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!next)
        next = opened_tool;
    struct ompt_tool *tool = next ? next(version, runtime) : NULL;
    /* The runtime can start before our constructor. */
    if (!trace_control)
        trace_attach();
    if (dladdr1 && runtime_attach()) {
        if (tool || has_rival())
            openmp_header->news |= OPENMP_OTHER_TOOL;
        else
            tool = &ours;
    }
    dlerror();
    errno = saved;
    return tool;
}
