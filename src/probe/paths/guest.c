/* Part of each library that asks for paths, so that other runs leave dlclose alone. */
#include <dlfcn.h>

#include "probe/paths/paths.h"

typedef int close_function(void *handle);

EXPORTED int dlclose(void *handle)
{
    static close_function *_Atomic next;
    close_function *real = next;
    if (!real)
        next = real = (close_function *)dlsym(RTLD_NEXT, "dlclose");
    rankprof_path_closing(true);
    const int result = real(handle);
    rankprof_path_closing(false);
    return result;
}
