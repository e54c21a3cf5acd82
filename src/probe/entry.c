/* The only ways in, besides the wrappers: at the program's start, and when it loads a library. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "probe/module.h"
#include "probe/process.h"
#include "probe/redirect.h"

typedef void *open_function(const char *path, int mode);

static atomic_bool is_watching;
static _Thread_local bool is_loading __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void on_load(void)
{
    int saved = errno;
    if (process_attach()) {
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
    return (module.has_rpath && *info->dlpi_name) ||
           (module.has_runpath && module_holds(&module, (word)caller));
}

/* The loader looks at who called it, for $ORIGIN and for where to search. */
__attribute__((noinline)) static bool can_stand_in(const char *path, void *caller)
{
    return path && !strchr(path, '$') &&
           (strchr(path, '/') || !dl_iterate_phdr(has_own_search_path, caller));
}

__attribute__((noinline)) static void *open_and_redirect(open_function *real, const char *path,
                                                         int mode)
{
    is_loading = true;
    void *handle = real(path, mode);
    if (handle)
        redirect_new_modules(handle);
    is_loading = false;
    return handle;
}

EXPORTED void *dlopen(const char *file, int mode)
{
    static open_function *_Atomic next;
    open_function *real = next;
    if (!real)
        next = real = (open_function *)dlsym(RTLD_NEXT, "dlopen");
    if (is_watching && !is_loading && !(mode & RTLD_NOLOAD) &&
        can_stand_in(file, __builtin_return_address(0)))
        return open_and_redirect(real, file, mode);
    /* This must compile to a jump, so that the loader sees our caller. */
    return real(file, mode);
}

/* AddressSanitizer ends a program in which another library was loaded before its own. */
EXPORTED const char *__asan_default_options(void);
__attribute__((weak)) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
