/* The functions that the program would have called without the probe. */
#ifndef RANKPROF_PROBE_HEAP_NEXT_H
#define RANKPROF_PROBE_HEAP_NEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define HEAP_EXPORT __attribute__((visibility("default")))
#define HEAP_HIDDEN __attribute__((visibility("hidden")))

struct next {
    void *(*malloc)(size_t);
    void (*free)(void *); /* never NULL */
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    int (*munmap)(void *, size_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
    int (*mprotect)(void *, size_t, int);

    const char *allocator; /* the file name of the library that has malloc */
    uintptr_t start, end;  /* its place, unless it is the C library */
    _Atomic bool are_found;
};

extern HEAP_HIDDEN struct next original;

bool next_find(void);

/* False only within the look-up, since the loader may allocate. It copes with a refusal. */
static inline bool next_are_found(void)
{
    return __builtin_expect(original.are_found, 1) || next_find();
}

static inline bool next_is_in_allocator(const void *code)
{
    return (uintptr_t)code - original.start < original.end - original.start;
}

/* The name of the loaded file that holds the address, without its folder. */
const char *next_file_name(const void *code);

#endif
