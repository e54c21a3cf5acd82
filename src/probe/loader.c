#include "probe/loader.h"

#include <dlfcn.h>
#include <errno.h>

#include "probe/abi.h"
#include "probe/hash.h"
#include "probe/process.h"

#define LOCAL_BITS 12
#define LOCAL_TRIES 8

_Atomic word loader_targets[MAX_WRAPPERS];

/* Under RTLD_LOCAL the target depends on the caller: one Python module may bring a real MPI, and
 * another a serial stand-in. `check` is the key XOR the target, so a torn entry matches nothing. */
static struct local_target {
    _Atomic word check, target;
} local_targets[1 << LOCAL_BITS];

struct module_search {
    unsigned left;
    struct module *module;
};

static int copy_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module_search *search = data;
    if (search->left--)
        return 0;
    struct module *module = search->module;
    size_t length = strnlen(info->dlpi_name, sizeof module->path - 1);
    memcpy(module->path, info->dlpi_name, length);
    module->path[length] = '\0';
    module->base = info->dlpi_addr;
    module->segments = info->dlpi_phdr;
    module->segment_count = info->dlpi_phnum;
    return 1;
}

/* One at a time, since dlopen or dlsym inside dl_iterate_phdr can deadlock with another thread. */
bool loader_module(unsigned number, struct module *module)
{
    return dl_iterate_phdr(copy_module, &(struct module_search){number, module});
}

static const char *path_of(void *address)
{
    Dl_info info;
    struct link_map *map;
    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map->l_name : "";
}

static void *open_loaded(const char *path)
{
    return *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

void *loader_hold(void *address)
{
    return open_loaded(path_of(address));
}

const char *loader_file_name(void *address)
{
    const char *path = path_of(address), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static word find_in_scope(void *scope, const char *name)
{
    void *function = dlsym(scope, name);
    if (!function)
        return 0;
    loader_hold(function);
    bool is_counted = process_attach() && abi_adopt(scope, function);
    return (word)function | (is_counted ? 0 : TARGET_FOREIGN);
}

static word find_from_module(const char *path, const char *name)
{
    void *scope = open_loaded(path);
    if (!scope)
        return 0;
    word target = find_in_scope(scope, name);
    dlclose(scope);
    return target;
}

static word find_locally(const char *name, word caller)
{
    word target = find_from_module(path_of((void *)(caller - 1)), name);
    /* After a tail call, the return address is not in the module that named the function. */
    struct module module;
    for (unsigned i = 0; !target && loader_module(i, &module); i++)
        target = find_from_module(module.path, name);
    return target;
}

__attribute__((noinline)) static word find(unsigned wrapper, word caller)
{
    int saved = errno;
    word target = find_in_scope(RTLD_NEXT, wrappers[wrapper].name);
    if (target)
        loader_targets[wrapper] = target;
    else
        target = find_locally(wrappers[wrapper].name, caller);
    dlerror();
    errno = saved;
    return target;
}

word loader_search(unsigned wrapper, word caller)
{
    word key = caller * MAX_WRAPPERS + wrapper;
    unsigned first = hash_bits(key, LOCAL_BITS);
    struct local_target *entry;
    for (unsigned i = 0; i < LOCAL_TRIES; i++) {
        entry = &local_targets[(first + i) % (1 << LOCAL_BITS)];
        word known = entry->target;
        if (!known)
            break;
        if ((entry->check ^ known) == key)
            return known;
    }
    word target = find(wrapper, caller);
    if (target && !loader_targets[wrapper]) {
        entry->check = key ^ target;
        entry->target = target;
    }
    return target;
}
