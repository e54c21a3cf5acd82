/*
 * A path is unwound once, by the unwinder that C++ exceptions use, and remembered as a shape: the
 * places of its return addresses on the stack. If the stack pointer is the same and they are all in
 * place, so is the path. The first that differs leads to the shape of that other caller:
 *
 *     (stack, caller) ──► axpy  solve+10  main+4
 *                                  └─ solve+52 ──► axpy  solve+52  main+4
 */
#include "probe/openmp_paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

#include "probe/loader.h"
#include "probe/memory.h"
#include "probe/process.h"

#define TABLE_BITS 13
#define MAX_ENTRIES (1U << (TABLE_BITS - 1))
#define MAX_MARKS 65536
#define ADDRESS_BITS (((word)1 << 48) - 1) /* Arm may have signed the rest */

/* Automatic arrays of ever new sizes make ever new shapes. Unwinding gets 1% of the time, and this
 * much in advance. */
#define UNWIND_SHARE 100
#define UNWIND_ADVANCE_US 50000

struct mark {
    const word *slot;
    word address;
};

struct entry {
    uint64_t key; /* 0 if it is free */
    uint32_t path;
    uint16_t first, count; /* of a shape's marks */
};

struct path_cache {
    uint64_t due;
    uint32_t shape_count, mark_count, path_count, words_used;
    struct entry shapes[1 << TABLE_BITS], paths[1 << TABLE_BITS];
    struct mark marks[MAX_MARKS];
};

static struct {
    __typeof__(&_Unwind_Backtrace) backtrace;
    __typeof__(&_Unwind_GetIP) address;
    __typeof__(&_Unwind_GetCFA) stack;
    __typeof__(&_Unwind_GetGR) register_value;
} unwinder;

/* Libraries that the program opens later get this one too, and may need that of their own GCC. It
 * lies beside that GCC's runtime. */
static void *load_unwinder(void *runtime)
{
    static const char file[] = "libgcc_s.so.1";
    static char beside[PATH_MAX];
    /* Not our own dlopen, which would look through the modules. */
    __typeof__(&dlopen) load = (__typeof__(&dlopen))dlsym(RTLD_NEXT, "dlopen");
    const char *path = loader_path(runtime), *name = loader_file_name(runtime);
    const size_t folder = (size_t)(name - path);
    void *library = loader_open(file);
    if (!library && !strcmp(name, "libgomp.so.1") && folder + sizeof file <= sizeof beside) {
        memcpy(beside, path, folder);
        memcpy(beside + folder, file, sizeof file);
        library = load(beside, RTLD_NOW | RTLD_LOCAL);
    }
    return library ? library : load(file, RTLD_NOW | RTLD_LOCAL);
}

void paths_prepare(void *runtime)
{
    void *library = load_unwinder(runtime);
    if (!library)
        return;
    unwinder.address = (__typeof__(unwinder.address))dlsym(library, "_Unwind_GetIP");
    unwinder.stack = (__typeof__(unwinder.stack))dlsym(library, "_Unwind_GetCFA");
    unwinder.register_value = (__typeof__(unwinder.register_value))dlsym(library, "_Unwind_GetGR");
    unwinder.backtrace = (__typeof__(unwinder.backtrace))dlsym(library, "_Unwind_Backtrace");
}

void openmp_paths_forget(struct member *member)
{
    if (member->paths)
        munmap(member->paths, sizeof *member->paths);
    member->paths = NULL;
}

static struct entry *find(struct entry *table, uint64_t key)
{
    for (unsigned at = (unsigned)(key >> (64 - TABLE_BITS));; at++) {
        struct entry *entry = &table[at % (1U << TABLE_BITS)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

struct trace {
    word caller;
    word inner_stack, inner_frame; /* the last frame's SP and frame pointer */
    struct mark *marks;
    uint16_t count;
};

/* Stops at a frame whose return address cannot be watched. The path then counts as cut. */
static _Unwind_Reason_Code openmp_visit_frame(struct _Unwind_Context *context, void *data)
{
    struct trace *trace = data;
    const word address = unwinder.address(context) & ADDRESS_BITS, stack = unwinder.stack(context);
#ifdef __x86_64__
    const word slot = stack - sizeof(word);
#else
    const word slot = trace->inner_frame + sizeof(word);
    trace->inner_frame = unwinder.register_value(context, 29);
#endif
    if (trace->count || address == trace->caller) {
        if (!address || trace->count == OPENMP_MAX_FRAMES || slot < trace->inner_stack ||
            slot >= stack || (*(const word *)slot & ADDRESS_BITS) != address)
            return _URC_END_OF_STACK;
        trace->marks[trace->count++] = (struct mark){(const word *)slot, address};
    }
    trace->inner_stack = stack;
    return _URC_NO_REASON;
}

static uint32_t store_path(struct member *member, const struct trace *trace)
{
    struct path_cache *cache = member->paths;
    uint64_t key = hash_add(0, member->lane->place.path);
    for (unsigned i = 0; i < trace->count; i++)
        key = hash_add(key, trace->marks[i].address);
    struct entry *entry = find(cache->paths, key);
    if (entry->key)
        return entry->path;
    if (!trace->count || cache->path_count == MAX_ENTRIES ||
        cache->words_used + 2 + trace->count > OPENMP_PATH_WORDS)
        return OPENMP_UNKNOWN_PATH;
    *entry = (struct entry){.key = key,
                            .path = OPENMP_PATH((uint32_t)member->number, cache->words_used)};
    uint64_t *words = &member->lane->paths[cache->words_used];
    words[0] = member->lane->place.path;
    words[1] = trace->count;
    for (unsigned i = 0; i < trace->count; i++)
        words[2 + i] = trace->marks[i].address;
    cache->words_used += 2 + trace->count;
    cache->path_count++;
    return entry->path;
}

RARE static uint32_t openmp_unwind(struct member *member, word caller, uint64_t key)
{
    struct path_cache *cache = member->paths;
    const uint64_t start = probe_ticks();
    if (cache->due > start + UNWIND_SHARE * openmp_ticks_in_us(UNWIND_ADVANCE_US))
        return OPENMP_UNKNOWN_PATH;
    if (cache->shape_count == MAX_ENTRIES || cache->mark_count + OPENMP_MAX_FRAMES > MAX_MARKS) {
        memset(cache->shapes, 0, sizeof cache->shapes);
        cache->shape_count = cache->mark_count = 0;
    }
    const int saved = errno;
    struct trace trace = {.caller = caller, .marks = &cache->marks[cache->mark_count]};
    unwinder.backtrace(openmp_visit_frame, &trace);
    errno = saved;
    const uint32_t path = store_path(member, &trace);
    *find(cache->shapes, key) = (struct entry){key, path, (uint16_t)cache->mark_count, trace.count};
    cache->shape_count++;
    cache->mark_count += trace.count;
    /* A walk that seems to take longer has lost the CPU. */
    const uint64_t ticks = probe_ticks() - start, most = openmp_ticks_in_us(200);
    cache->due =
        (cache->due > start ? cache->due : start) + UNWIND_SHARE * (ticks < most ? ticks : most);
    return path;
}

static uint64_t key_with(uint64_t key, word value)
{
    return (key ^ key >> 32 ^ value) * HASH_FACTOR | 1;
}

uint32_t openmp_path(struct member *member, word caller, word stack)
{
    if (UNLIKELY(!member->paths) &&
        (!unwinder.backtrace || !(member->paths = memory_allocate(sizeof *member->paths))))
        return OPENMP_UNKNOWN_PATH;
    struct path_cache *cache = member->paths;
    /* A lane's next thread can have a stack that ends sooner. Its own variables lie at that end. */
    uint64_t key = key_with(stack * HASH_FACTOR + (word)&this_member, caller);
    key = key_with(key, member->lane->place.path);
    for (unsigned at = 0;;) {
        const struct entry *shape = find(cache->shapes, key);
        if (UNLIKELY(!shape->key))
            return openmp_unwind(member, caller, key);
        const struct mark *marks = &cache->marks[shape->first];
        while (at < shape->count && (*marks[at].slot & ADDRESS_BITS) == marks[at].address)
            at++;
        if (at >= shape->count)
            return shape->path;
        key = key_with(key + 2 * (word)at, *marks[at].slot & ADDRESS_BITS);
    }
}
