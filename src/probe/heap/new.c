/*
 * C++'s new and delete. They go on to the next definition, so new_handler and bad_alloc work as
 * ever. Usually that calls malloc, which counts the block. A replacement allocator's does not, and
 * then the block is counted here.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "probe/heap/watch.h"

/* After the size or the address, each takes up to two words: a size, an alignment, a tag. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *address, size_t second, size_t third);

enum trait {
    PLAIN = 0,
    ARRAY = 1,
    ALIGNED = 2,
    NOTHROW = 4,
    SIZED = 8,
    DELETE = 16,
    OPERATOR_COUNT = 32,
};

#define OPERATORS(X, kind, start, traits)                                                          \
    X(kind, start, traits)                                                                         \
    X(kind, start##St11align_val_t, (traits) | ALIGNED)
#define NOTHROW_OPERATORS(X, kind, start, traits)                                                  \
    OPERATORS(X, kind, start, traits)                                                              \
    X(kind, start##RKSt9nothrow_t, (traits) | NOTHROW)                                             \
    X(kind, start##St11align_val_tRKSt9nothrow_t, (traits) | ALIGNED | NOTHROW)
#define ALL_OPERATORS(X)                                                                           \
    NOTHROW_OPERATORS(X, NEW, Znwm, PLAIN)                                                         \
    NOTHROW_OPERATORS(X, NEW, Znam, ARRAY)                                                         \
    NOTHROW_OPERATORS(X, DELETE, ZdlPv, DELETE)                                                    \
    NOTHROW_OPERATORS(X, DELETE, ZdaPv, DELETE | ARRAY)                                            \
    OPERATORS(X, DELETE, ZdlPvm, DELETE | SIZED)                                                   \
    OPERATORS(X, DELETE, ZdaPvm, DELETE | SIZED | ARRAY)

#define SYMBOL(kind, name, traits) [traits] = "_" #name,
static const char *const symbols[OPERATOR_COUNT] = {ALL_OPERATORS(SYMBOL)};

/* The next definitions: NULL if C++ is only in plug-ins. The second has those that need no more. */
static void *_Atomic nexts[OPERATOR_COUNT], *_Atomic shortcuts[OPERATOR_COUNT];
static _Atomic bool are_found;

static bool passes_malloc_by(unsigned traits)
{
    new_function *make = nexts[traits];
    delete_function *destroy = nexts[DELETE | (traits & (ARRAY | ALIGNED))];
    if (!next_is_in_allocator(make) || !next_is_in_allocator(destroy))
        return false;
    watch_begin_trial();
    destroy(make(1, 16, 0), 16, 0);
    return !watch_end_trial();
}

/* Ahead of the first use if it can be, since that might come while the loader's lock is taken. */
__attribute__((constructor)) static void find_operators(void)
{
    if (are_found || !next_are_found())
        return;
    const int errnum = errno;
    bool is_any_missing = false, is_any_counted = false;
    watch_begin_trial();
    for (unsigned i = 0; i < OPERATOR_COUNT && (!i || nexts[PLAIN]); i++) {
        nexts[i] = symbols[i] ? dlsym(RTLD_NEXT, symbols[i]) : NULL;
        is_any_missing |= symbols[i] && !nexts[i];
    }
    /* The first call takes the message, and the second frees it. */
    if (is_any_missing && dlerror())
        dlerror();
    watch_end_trial();
    are_found = true;
    for (unsigned i = 0; i < OPERATOR_COUNT; i++) {
        if (i & DELETE ? is_any_counted : passes_malloc_by(i))
            is_any_counted = true;
        else
            shortcuts[i] = nexts[i];
    }
    errno = errnum;
}

static void *open_holder(const void *code)
{
    Dl_info info;
    return code && dladdr(code, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A plug-in's run-time library can only be found through the plug-in. It is kept, since its
 * operators call each other by way of ours. */
static void *find_for_caller(const char *symbol, const void *caller)
{
    static void *_Atomic runtime;
    void *plugin = runtime ? NULL : open_holder(caller);
    if (plugin) {
        const void *found = dlsym(plugin, symbol);
        if (next_file_name(found) != next_file_name(symbols))
            runtime = open_holder(found);
        dlclose(plugin);
    }
    return dlsym(runtime ? runtime : RTLD_NEXT, symbol);
}

/* As the standard library does it, which is needed only to handle a failure. */
static void *new_by_malloc(size_t size, size_t second, size_t third, unsigned traits,
                           const void *caller)
{
    void *address = NULL;
    if (!(traits & ALIGNED))
        address = malloc(size + !size);
    else if (posix_memalign(&address, MAX(second, sizeof(void *)), size + !size))
        address = NULL;
    if (address)
        return address;
    new_function *make = find_for_caller(symbols[traits], caller);
    if (!make && !(traits & NOTHROW))
        abort();
    return make ? make(size, second, third) : NULL;
}

__attribute__((noinline)) static void *new_slowly(size_t size, size_t second, size_t third,
                                                  unsigned traits, const void *caller)
{
    if (!are_found)
        find_operators();
    new_function *make = nexts[traits];
    if (!make)
        return new_by_malloc(size, second, third, traits, caller);
    const uint64_t weight = shortcuts[traits] ? 0 : watch_weight(size);
    if (!weight)
        return make(size, second, third);
    /* An exception leaves through here, so there must be nothing to undo. */
    void *address = make(size, second, third);
    watch_note(address, size, weight);
    return address;
}

__attribute__((noinline)) static void delete_slowly(void *address, size_t second, size_t third,
                                                    unsigned traits)
{
    if (!are_found)
        find_operators();
    delete_function *destroy = nexts[traits];
    if (block_is_marked(address))
        watch_free(address);
    if (destroy)
        destroy(address, second, third);
    else
        free(address);
}

#define DEFINE_NEW(name, traits)                                                                   \
    HEAP_EXPORT new_function name __asm__("_" #name);                                              \
    void *name(size_t size, size_t second, size_t third)                                           \
    {                                                                                              \
        new_function *make = atomic_load_explicit(&shortcuts[traits], memory_order_relaxed);       \
        return make ? make(size, second, third)                                                    \
                    : new_slowly(size, second, third, traits, __builtin_return_address(0));        \
    }

#define DEFINE_DELETE(name, traits)                                                                \
    HEAP_EXPORT delete_function name __asm__("_" #name);                                           \
    void name(void *address, size_t second, size_t third)                                          \
    {                                                                                              \
        delete_function *destroy = atomic_load_explicit(&shortcuts[traits], memory_order_relaxed); \
        if (destroy)                                                                               \
            destroy(address, second, third);                                                       \
        else                                                                                       \
            delete_slowly(address, second, third, traits);                                         \
    }

#define DEFINE(kind, name, traits) DEFINE_##kind(name, traits)
ALL_OPERATORS(DEFINE)
