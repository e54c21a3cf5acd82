/* The malloc family. A block that is not sampled costs a subtraction, and its free one load. */
#include <errno.h>

#include "probe/heap/watch.h"

/* Not from the C library's headers, which differ in what they have. */
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *address, size_t size);
void *reallocarray(void *address, size_t count, size_t size);
void *aligned_alloc(size_t alignment, size_t size);
void *memalign(size_t alignment, size_t size);
void *valloc(size_t size);
void *pvalloc(size_t size);
int posix_memalign(void **address, size_t alignment, size_t size);
void free(void *address);
void free_sized(void *address, size_t size);
void free_aligned_sized(void *address, size_t alignment, size_t size);

static void *refuse(void)
{
    errno = ENOMEM;
    return NULL;
}

/* An allocator may make its other functions out of malloc, which then must not count as well. */
static bool enter(void)
{
    const bool was_inside = heap_thread.is_inside;
    heap_thread.is_inside = true;
    return was_inside;
}

static void *leave(bool was_inside, void *address, size_t size, uint64_t weight)
{
    heap_thread.is_inside = was_inside;
    if (weight)
        watch_note(address, size, weight);
    return address;
}

/* The body of a wrapper. */
#define RETURN_COUNTED(size, call)                                                                 \
    if (!next_are_found())                                                                         \
        return refuse();                                                                           \
    const uint64_t weight = watch_weight(size);                                                    \
    const bool was_inside = enter();                                                               \
    return leave(was_inside, call, size, weight)

__attribute__((noinline)) static void *malloc_drawn(size_t size)
{
    if (!next_are_found())
        return refuse();
    const uint64_t weight = watch_draw(size);
    if (!weight)
        return original.malloc(size);
    const bool was_inside = enter();
    return leave(was_inside, original.malloc(size), size, weight);
}

/* A thread skips nothing before its first draw, by when the next malloc is known. */
HEAP_EXPORT void *malloc(size_t size)
{
    return sampler_skips(&heap_thread.follow, size) ? original.malloc(size) : malloc_drawn(size);
}

__attribute__((noinline)) static void free_marked(void *address)
{
    watch_free(address);
    original.free(address);
}

HEAP_EXPORT void free(void *address)
{
    if (__builtin_expect(block_is_marked(address), 0))
        free_marked(address);
    else
        original.free(address);
}

/* By way of free, which the program may have replaced. The C library may have neither. */
HEAP_EXPORT void free_sized(void *address, size_t size)
{
    (void)size;
    free(address);
}

HEAP_EXPORT void free_aligned_sized(void *address, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(address);
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

HEAP_EXPORT void *calloc(size_t count, size_t size)
{
    const size_t bytes = product(count, size);
    RETURN_COUNTED(bytes, original.calloc(count, size));
}

static void *reallocate(void *address, size_t size)
{
    RETURN_COUNTED(size, original.realloc(address, size));
}

/* It counts as a free, and then an allocation of the whole new size. */
HEAP_EXPORT void *realloc(void *address, size_t size)
{
    struct block old;
    const bool was_sampled = block_is_marked(address) && watch_forget(address, &old);
    void *moved = reallocate(address, size);
    if (was_sampled && !moved && size)
        watch_restore(&old);
    return moved;
}

HEAP_EXPORT void *reallocarray(void *address, size_t count, size_t size)
{
    const size_t bytes = product(count, size);
    return bytes == SIZE_MAX ? refuse() : realloc(address, bytes);
}

HEAP_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    RETURN_COUNTED(size, original.aligned_alloc(alignment, size));
}

HEAP_EXPORT void *memalign(size_t alignment, size_t size)
{
    RETURN_COUNTED(size, original.memalign(alignment, size));
}

HEAP_EXPORT void *valloc(size_t size)
{
    RETURN_COUNTED(size, original.valloc(size));
}

HEAP_EXPORT void *pvalloc(size_t size)
{
    RETURN_COUNTED(size, original.pvalloc(size));
}

HEAP_EXPORT int posix_memalign(void **address, size_t alignment, size_t size)
{
    if (!next_are_found())
        return ENOMEM;
    const uint64_t weight = watch_weight(size);
    const bool was_inside = enter();
    const int errnum = original.posix_memalign(address, alignment, size);
    leave(was_inside, errnum ? NULL : *address, size, errnum == EINVAL ? 0 : weight);
    return errnum;
}
