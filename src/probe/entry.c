/* The only ways in, besides wrappers and OMPT: at the program's start, and when it loads a library.
 */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "probe/loader.h"
#include "probe/module.h"
#include "probe/openmp.h"
#include "probe/process.h"
#include "probe/redirect.h"
#include "probe/regions/state.h"
#include "probe/trace_ring.h"

typedef void *open_function(const char *path, int mode);

static atomic_bool is_watching;

/* The thread's last dlopen from outside any other. */
static _Thread_local struct {
    bool is_running;   /* one that we stand in for */
    const word *stack; /* as it was before one that we jumped to, whose end we do not see */
    word caller;
} outer __attribute__((tls_model("initial-exec")));

/* How far down a running function keeps its return address, which Arm may have signed. */
#ifdef __x86_64__
#define RETURN_WORDS 1
#else
#define RETURN_WORDS 16
#endif
/* A stack that is farther away may be a coroutine's, and gone. */
#define NEAR 65536
#define ADDRESS_BITS (((word)1 << 48) - 1)

/* Then a constructor is calling, and to open the modules around it would run theirs too early. */
__attribute__((noinline)) static bool is_nested(const word *stack)
{
    for (int i = 1; i <= RETURN_WORDS && (word)outer.stack - (word)stack - 1 < NEAR; i++)
        if (!((outer.stack[-i] ^ outer.caller) & ADDRESS_BITS))
            return true;
    return outer.is_running;
}

__attribute__((constructor)) static void on_load(void)
{
    int saved = errno;
    if (regions_attach() && (rankprof_switches->count || rankprof_switches->has_timer))
        process_follow_regions();
    trace_attach();
    const bool counts_mpi = dladdr1 && process_attach(), sees_openmp = dladdr1 && runtime_attach();
    if (counts_mpi || sees_openmp) {
        redirect_new_modules(NULL);
        is_watching = true;
    }
    errno = saved;
}

static int has_own_search_path(struct dl_phdr_info *info, size_t size, void *caller)
{
    (void)size;
    struct module module = module_describe(info);
    /* A library's RPATH also serves those that it has loaded. The executable's serves all. */
    const bool is_executable = !*info->dlpi_name, calls = module_holds(&module, (word)caller);
    if ((module.has_rpath && !is_executable) || (module.has_runpath && calls))
        return 1;
    return is_executable && calls ? -1 : 0;
}

/* The loader looks at who called it, for $ORIGIN and for where to search. */
__attribute__((noinline)) static bool can_stand_in(const char *path, void *caller)
{
    return !strchr(path, '$') &&
           (strchr(path, '/') || dl_iterate_phdr(has_own_search_path, caller) <= 0);
}

__attribute__((noinline)) static void *open_and_redirect(open_function *real, const char *path,
                                                         int mode)
{
    outer.is_running = true;
    void *handle = real(path, mode);
    if (handle)
        redirect_new_modules(handle);
    outer.is_running = false;
    return handle;
}

EXPORTED void *dlopen(const char *file, int mode)
{
    static open_function *_Atomic next;
    open_function *real = next;
    if (!real)
        next = real = (open_function *)dlsym(RTLD_NEXT, "dlopen");
    if (is_watching && file && !(mode & RTLD_NOLOAD) && !is_nested(__builtin_dwarf_cfa())) {
        outer.stack = NULL;
        if (can_stand_in(file, __builtin_return_address(0)))
            return open_and_redirect(real, file, mode);
        outer.stack = __builtin_dwarf_cfa();
        outer.caller = (word)__builtin_return_address(0);
    }
    /* This must compile to a jump, so that the loader sees our caller. */
    return real(file, mode);
}

/* AddressSanitizer ends a program in which another library was loaded before its own. */
EXPORTED const char *__asan_default_options(void);
__attribute__((weak)) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
