#include "probe/heap/next.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <string.h>

#include "base/numbers.h"

static void free_at_first(void *block)
{
    if (block && next_are_found())
        original.free(block);
}

struct next original = {.free = free_at_first};

const char *next_file_name(const void *code)
{
    Dl_info info;
    if (!dladdr(code, &info) || !info.dli_fname)
        return "";
    const char *slash = strrchr(info.dli_fname, '/');
    return slash ? slash + 1 : info.dli_fname;
}

static void describe_allocator(const void *code)
{
    Dl_info info;
    original.allocator = next_file_name(code);
    if (!strncmp(original.allocator, "libc.", 5) || !strncmp(original.allocator, "libc-", 5) ||
        !dladdr(code, &info) || memcmp(info.dli_fbase, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Ehdr *header = info.dli_fbase;
    const Elf64_Phdr *segments = (const void *)((const char *)header + header->e_phoff);
    uint64_t least = UINT64_MAX, most = 0;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        least = MIN(least, segments[i].p_vaddr);
        most = MAX(most, segments[i].p_vaddr + segments[i].p_memsz);
    }
    original.start = (uintptr_t)header;
    original.end = original.start + subtract_or_zero(most, least);
}

#define FIND(name) (*(void **)&original.name = dlsym(RTLD_NEXT, #name))

/* Starting a thread allocates, so this runs while there is only one. */
bool next_find(void)
{
    static volatile bool has_begun;
    if (has_begun)
        return false;
    has_begun = true;
    const int errnum = errno;
    const void *code = FIND(malloc);
    FIND(free);
    FIND(calloc);
    FIND(realloc);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(pvalloc);
    FIND(mmap);
    FIND(munmap);
    FIND(mremap);
    FIND(mprotect);
    describe_allocator(code);
    errno = errnum;
    original.are_found = true;
    return true;
}
