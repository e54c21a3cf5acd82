/*
 * glibc's streams reach the kernel through a table of methods, which it exports and whose layout
 * old binaries depend on. Five of them do nothing but make a system call, and those are replaced.
 * So no function of stdio needs a wrapper, and a call that only fills a buffer costs nothing.
 */
#include "probe/io/streams.h"

#include <dlfcn.h>

#include "probe/io/wrappers.h"
#include "probe/module.h"

#define FIRST_SLOT 14

/* In the table's order. */
#define METHODS(X)                                                                                 \
    X(read, IO_READ) X(write, IO_WRITE) X(seek, IO_SEEK) X(close, IO_CLOSE) X(stat, IO_STAT)

#define NUMBER(name, operation) METHOD_##name,
#define NAME(name, operation) "_IO_file_" #name,
#define ADDRESS(name, operation) (word) wrapper_stream_##name,

enum {
    METHODS(NUMBER) METHOD_COUNT
};

static io_function *originals[METHOD_COUNT];

#define WRAPPER(name, operation)                                                                   \
    static word wrapper_stream_##name(WORDS);                                                      \
    DEFINE_WRAPPER(stream_##name, originals[METHOD_##name], ON_STREAM, operation, 1, 0)

METHODS(WRAPPER)

struct search {
    word address;
    struct module module;
};

static int holds_table(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    search->module = (struct module){
        .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum};
    return module_holds(&search->module, search->address);
}

/* A table that is not just as expected is left alone. */
static bool replace_methods(const char *table_name)
{
    const word wrappers_here[METHOD_COUNT] = {METHODS(ADDRESS)};
    word *table = dlsym(RTLD_NEXT, table_name);
    struct search search = {.address = (word)table};
    if (!table || !dl_iterate_phdr(holds_table, &search))
        return false;
    word *slots = table + FIRST_SLOT;
    for (int i = 0; i < METHOD_COUNT; i++)
        if (!originals[i] || slots[i] != (word)originals[i])
            return false;
    for (int i = 0; i < METHOD_COUNT; i++) {
        module_write(&search.module, &slots[i], wrappers_here[i]);
        if (slots[i] != wrappers_here[i])
            return false;
    }
    return true;
}

bool streams_observe(void)
{
    static const char names[METHOD_COUNT][16] = {METHODS(NAME)};
    for (int i = 0; i < METHOD_COUNT; i++)
        originals[i] = (io_function *)dlsym(RTLD_NEXT, names[i]);
    if (replace_methods("_IO_file_jumps") && replace_methods("_IO_wfile_jumps"))
        return true;
    dlerror();
    return false;
}
