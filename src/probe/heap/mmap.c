/*
 * Anonymous mappings, which are all counted. One that cannot be written to, or has no backing, is
 * a reservation; its parts count once mprotect makes them writable.
 *
 * Open MPI and UCX look munmap and its kin up with dlsym, and patch what they find, to learn when
 * registered memory goes away. They must find the C library's, which free calls too. So these
 * wrappers have only an old-style version, which the loader binds calls to and dlsym passes over.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/heap/mappings.h"
#include "probe/heap/watch.h"
#include "probe/paths/paths.h"
#include "probe/regions/state.h"

#ifdef __x86_64__
#define LIBC_VERSION "GLIBC_2.2.5"
#else
#define LIBC_VERSION "GLIBC_2.17"
#endif
#define WRAPS(name) __asm__(".symver heap_" #name ", " #name "@" LIBC_VERSION)

#define KEEPS_OLD_MAPPING 4 /* MREMAP_DONTUNMAP, which older headers lack */

HEAP_EXPORT __typeof__(mmap) heap_mmap, heap_mmap64;
HEAP_EXPORT __typeof__(munmap) heap_munmap;
HEAP_EXPORT __typeof__(mremap) heap_mremap;
HEAP_EXPORT __typeof__(mprotect) heap_mprotect;
WRAPS(mmap);
WRAPS(mmap64);
WRAPS(munmap);
WRAPS(mremap);
WRAPS(mprotect);

static size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) & ~(page - 1);
}

/* The kernel refuses any other. */
static bool is_range(const void *address, size_t size)
{
    const uintptr_t start = (uintptr_t)address;
    return whole_pages(start) == start && start + whole_pages(size) > start;
}

static bool lock_if_any(void)
{
    return books && books->mappings.count && books_lock();
}

static void forget(const void *address, size_t size)
{
    if (!is_range(address, size) || !lock_if_any())
        return;
    mappings_cut((uintptr_t)address, (uintptr_t)address + whole_pages(size));
    books_unlock();
}

static void add(uintptr_t start, size_t size, bool is_reservation, uint32_t path)
{
    const uint64_t weight = is_reservation ? 0 : size;
    const struct block mapping = {start, size, weight, weight, books_site(path)};
    mappings_cut(start, start + size);
    if (!mappings_add(&mapping))
        return;
    if (weight)
        books_allocate(&mapping, true, probe_ticks());
    else if (!regions_are_paused())
        mapping.site->reserved += size;
}

static void note(const void *address, size_t size, bool is_reservation)
{
    const uint32_t path = path_here();
    if (!books_lock())
        return;
    add((uintptr_t)address, whole_pages(size), is_reservation, path);
    books_unlock();
}

static void *map(void *wish, size_t size, int access, int flags, int fd, off_t offset,
                 const void *caller)
{
    if (!next_are_found())
        return (void *)syscall(SYS_mmap, wish, size, (long)access, (long)flags, (long)fd, offset);
    void *address = original.mmap(wish, size, access, flags, fd, offset);
    /* What an allocator maps is counted as it hands it out. */
    const bool is_counted = flags & MAP_ANONYMOUS && !heap_thread.is_inside &&
                            !next_is_in_allocator(caller) && books_open();
    const bool is_reservation = !(access & PROT_WRITE) || flags & MAP_NORESERVE;
    if (address != MAP_FAILED && is_counted)
        note(address, size, is_reservation);
    else if (address != MAP_FAILED)
        forget(address, size);
    else if (is_counted && !is_reservation && errno == ENOMEM && !(flags & MAP_HUGETLB))
        watch_note_refusal(size);
    return address;
}

void *heap_mmap(void *wish, size_t size, int access, int flags, int fd, off_t offset)
{
    return map(wish, size, access, flags, fd, offset, __builtin_return_address(0));
}

void *heap_mmap64(void *wish, size_t size, int access, int flags, int fd, off_t offset)
{
    return map(wish, size, access, flags, fd, offset, __builtin_return_address(0));
}

/* It is forgotten first, since another thread may have the range at once. */
int heap_munmap(void *address, size_t size)
{
    if (!next_are_found())
        return (int)syscall(SYS_munmap, address, size);
    forget(address, size);
    return original.munmap(address, size);
}

/* Finds the mapping that is about to move, and forgets it unless it also stays. */
static bool take_for_move(const void *address, size_t size, bool stays, struct block *old)
{
    if (!is_range(address, size + !size) || !lock_if_any())
        return false;
    const uintptr_t start = (uintptr_t)address, end = start + whole_pages(size + !size);
    const bool is_known = mappings_find(start, end, old);
    if (is_known && !stays) {
        *old = (struct block){start, end - start, old->weight ? end - start : 0,
                              old->weight ? end - start : 0, old->site};
        mappings_cut(start, end);
    }
    books_unlock();
    return is_known;
}

static void put_back(const struct block *old)
{
    if (!books_lock())
        return;
    mappings_cut(old->address, old->address + old->size);
    if (mappings_add(old) && old->weight)
        books_add_live(old, probe_ticks());
    books_unlock();
}

/* Like realloc, it counts as a free and then an allocation. */
void *heap_mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wish = flags & (MREMAP_FIXED | KEEPS_OLD_MAPPING) ? va_arg(more, void *) : NULL;
    va_end(more);
    if (!next_are_found())
        return (void *)syscall(SYS_mremap, address, old_size, size, (long)flags, wish);
    const bool stays = !old_size || flags & KEEPS_OLD_MAPPING;
    struct block old;
    const bool is_known = take_for_move(address, old_size, stays, &old);
    void *moved = original.mremap(address, old_size, size, flags, wish);
    if (moved == MAP_FAILED && is_known && !stays)
        put_back(&old);
    else if (moved != MAP_FAILED && is_known && old_size)
        note(moved, size, !old.weight);
    else if (moved != MAP_FAILED)
        forget(moved, size);
    return moved;
}

static bool find_reservation(uintptr_t start, uintptr_t end, struct block *part)
{
    for (; mappings_find(start, end, part); end = part->address)
        if (!part->weight)
            return true;
    return false;
}

static void commit(uintptr_t start, uintptr_t end)
{
    struct block part;
    if (!lock_if_any())
        return;
    const bool is_reserved = find_reservation(start, end, &part);
    books_unlock();
    if (!is_reserved)
        return;
    const uint32_t path = path_here();
    if (!books_lock())
        return;
    for (; find_reservation(start, end, &part); end = part.address)
        add(part.address, part.size, false, path);
    books_unlock();
}

/* Taking access away frees nothing. */
int heap_mprotect(void *address, size_t size, int access)
{
    if (!next_are_found())
        return (int)syscall(SYS_mprotect, address, size, (long)access);
    const int result = original.mprotect(address, size, access);
    if (!result && access & PROT_WRITE)
        commit((uintptr_t)address, (uintptr_t)address + whole_pages(size));
    return result;
}
