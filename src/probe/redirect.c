#include "probe/redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "probe/abi.h"
#include "probe/loader.h"
#include "probe/module.h"
#include "probe/openmp.h"
#include "probe/process.h"

#pragma weak dlvsym /* as dladdr1 is */

static int compare_name(const void *name, const void *wrapper)
{
    return strcmp(name, ((const struct wrapper *)wrapper)->name);
}

/* An executable that is not position-independent and takes a function's address lends it a stub. */
static bool is_lent(void *function)
{
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx == SHN_UNDEF;
}

/* Where the loader may look for a module that the program has opened; NULL for the others. */
struct scopes {
    void *root, *own;
};

/* What the loader will choose at the first call, or NULL if that is in doubt. */
static void *look_up(struct scopes scopes, const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    if (function && !abi_defines(name, function) && is_lent(function))
        function = dlsym(RTLD_NEXT, name);
    if (!function && scopes.root)
        function = dlsym(scopes.root, name);
    /* Its own libraries may come first, as with RTLD_DEEPBIND. */
    void *own = scopes.own ? dlsym(scopes.own, name) : NULL;
    if (!function)
        return own;
    return own && own != function ? NULL : function;
}

/* MPI's Fortran library has a profiling twin of each routine, and a namesake has not. */
static bool has_twin(void *library, const char *path, const char *name)
{
    char twin[sizeof wrappers->name + 2] = "pmpir";
    memcpy(twin + 5, name + 3, strlen(name + 3) + 1);
    void *found = dlsym(library, twin); /* as in MPICH's mpi_f08 */
    memcpy(twin + 1, name, strlen(name) + 1);
    found = found ? found : dlsym(library, twin);
    return found && loader_path(found) == path;
}

/* Whether it is the counted MPI's function of that name, or that of a tool which is linked to that
 * MPI. If so, its library stays loaded for good. */
static bool is_counted(const struct wrapper *wrapper, void *function)
{
    if (abi_defines(wrapper->name, function))
        return true;
    const char *path = loader_path(function);
    void *library = loader_open(path);
    if (!library)
        return false;
    if (dlsym(library, wrapper->name) == function &&
        (wrapper->binding != BINDING_FORTRAN || has_twin(library, path, wrapper->name)) &&
        abi_adopt(library, function))
        return true;
    loader_close(library);
    return false;
}

static void *function_in(struct slot slot, struct scopes scopes)
{
    return slot.is_unbound ? look_up(scopes, slot.name) : (void *)*slot.place;
}

/* dlsym gives the newest version. libgomp's oldest, which the loader also gives to a module that
 * names none, has smaller locks. And LLVM's runtime has versions of its own for the same names. */
static bool is_version(void *function, const char *name, const char *version)
{
    void *library = loader_open(loader_path(function));
    if (!library)
        return false;
    void *found = dlvsym(library, name, version ? version : "OMP_1.0");
    loader_close(library);
    return found == function || (!found && !version);
}

static void redirect_openmp(const struct module *module, struct slot slot, struct scopes scopes)
{
    void *function = function_in(slot, scopes);
    /* A runtime's calls to itself are not the program's. */
    if (!function || module_holds(module, (word)function))
        return;
    if (slot.is_unbound && !is_version(function, slot.name, module_version(module, slot)))
        return;
    void *wrapper = runtime_wrapper_for(slot.name, function);
    if (wrapper)
        module_write(module, slot.place, (word)wrapper);
}

static void redirect_mpi(const struct module *module, struct slot slot, struct scopes scopes)
{
    const struct wrapper *wrapper =
        bsearch(slot.name, wrappers, wrapper_count, sizeof *wrappers, compare_name);
    if (!wrapper)
        return;
    const size_t number = (size_t)(wrapper - wrappers);
    void *function = function_in(slot, scopes);
    if (!function || function == (void *)wrapper_code[number])
        return;

    /* A wrapper has one target. A module that is bound to another keeps it. */
    word target = wrapper_targets[number];
    if (!target && is_counted(wrapper, function) &&
        atomic_compare_exchange_strong(&wrapper_targets[number], &target, (word)function))
        target = (word)function;
    if (target && target == (word)function)
        module_write(module, slot.place, (word)wrapper_code[number]);
}

struct search {
    unsigned long long adds; /* modules that were ever loaded */
    size_t passed, from;     /* places in the order of loading */
    word opened_base;
    bool reached_opened;
    struct module module;
    char path[PATH_MAX];
};

static int count_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    search->adds = info->dlpi_adds;
    search->passed++;
    return 0;
}

static int find_caller(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->passed++ < search->from)
        return 0;
    search->reached_opened |= info->dlpi_addr == search->opened_base;
    search->module = module_describe(info);
    /* The executable's imports can be hashed, and MPI's Fortran part can be one file with the rest.
     */
    if (*info->dlpi_name && !strstr(info->dlpi_name, "libmpi") &&
        !module_may_import_wrapped(&search->module))
        return 0;
    if (!module_next_slot(&search->module, &(size_t){0}, &(struct slot){0}) ||
        strlen(info->dlpi_name) >= sizeof search->path)
        return 0;
    memcpy(search->path, info->dlpi_name, strlen(info->dlpi_name) + 1);
    return 1;
}

static word base_of(void *handle)
{
    struct link_map *map;
    return handle && !dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) ? map->l_addr : UINTPTR_MAX;
}

/* Opening it waits for another thread that may still be relocating it, and keeps it loaded. */
static void redirect_module(const struct search *search, void *opened)
{
    void *own = loader_open(search->path);
    if (!*search->path || base_of(own) == search->module.base) {
        const struct scopes scopes = {search->reached_opened ? opened : NULL, opened ? own : NULL};
        size_t position = 0;
        for (struct slot slot; module_next_slot(&search->module, &position, &slot);) {
            if (runtime_is_wrapped(slot.name))
                redirect_openmp(&search->module, slot, scopes);
            else if (process.header)
                redirect_mpi(&search->module, slot, scopes);
        }
    }
    if (own)
        loader_close(own);
}

/* One by one, since dlopen or dlsym inside dl_iterate_phdr can deadlock with another thread. */
static void redirect_from(struct search *search, size_t first, void *opened)
{
    search->from = first;
    search->reached_opened = false;
    for (search->passed = 0; dl_iterate_phdr(find_caller, search); search->passed = 0) {
        redirect_module(search, opened);
        search->from = search->passed;
    }
}

void redirect_new_modules(void *opened)
{
    static _Atomic unsigned long long adds_seen;
    const unsigned long long before = adds_seen;
    const bool had_mpi = process.counting;
    const int saved = errno;
    struct search search = {.opened_base = base_of(opened)};
    dl_iterate_phdr(count_module, &search);
    const size_t fresh = search.adds - before; /* and so the last in the list, at most */
    redirect_from(&search, fresh < search.passed ? search.passed - fresh : 0, opened);
    /* Earlier modules may have been waiting for an MPI to be loaded. */
    if (opened && !had_mpi && process.counting)
        redirect_from(&search, 0, opened);
    if (opened && fresh)
        runtime_look_for_tool(opened);
    adds_seen = search.adds;
    dlerror();
    errno = saved;
}
