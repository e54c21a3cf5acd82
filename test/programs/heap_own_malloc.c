/* An allocator that is linked into the program, where no preloaded library can come before it. */
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

void *malloc(size_t size)
{
    return __libc_malloc(size);
}

void free(void *block)
{
    __libc_free(block);
}
