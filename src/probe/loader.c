#include "probe/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

const char *loader_path(void *address)
{
    Dl_info info;
    struct link_map *map;
    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map->l_name : "";
}

const char *loader_file_name(void *address)
{
    const char *path = loader_path(address), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void *loader_open(const char *path)
{
    return *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

void loader_close(void *handle)
{
    /* The libraries that wrap it are loaded before this one. */
    static __typeof__(&dlclose) _Atomic next;
    __typeof__(&dlclose) real = next;
    if (!real)
        next = real = (__typeof__(&dlclose))dlsym(RTLD_NEXT, "dlclose");
    real(handle);
}
