#include "probe/io/wrappers.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak dlvsym /* musl has none */

/* Name, shape, operation, and the two places; see calls.h. BOTH has the form for large files too.
 */
#define BOTH(X, name, ...) X(name, __VA_ARGS__) X(name##64, __VA_ARGS__)
/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(read,                  ON_DESCRIPTOR, IO_READ,  1, 0)                                        \
    X(__read_chk,            ON_DESCRIPTOR, IO_READ,  1, 0)                                        \
    X(readv,                 ON_DESCRIPTOR, IO_READ,  1, 0)                                        \
    BOTH(X, pread,           ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    X(__pread_chk,           ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    X(__pread64_chk,         ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    BOTH(X, preadv,          ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    X(preadv2,               ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    X(preadv64v2,            ON_DESCRIPTOR, IO_READ,  1, 4)                                        \
    X(write,                 ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    X(writev,                ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    BOTH(X, pwrite,          ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    BOTH(X, pwritev,         ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    X(pwritev2,              ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    X(pwritev64v2,           ON_DESCRIPTOR, IO_WRITE, 1, 0)                                        \
    BOTH(X, aio_return,      ON_REQUEST,    IO_OTHER, 1, 0)                                        \
    BOTH(X, sendfile,        ON_PAIR,       IO_WRITE, 2, 1)                                        \
    X(copy_file_range,       ON_PAIR,       IO_WRITE, 1, 3)                                        \
    X(splice,                ON_PAIR,       IO_WRITE, 1, 3)                                        \
    BOTH(X, mmap,            ON_MAPPING,    IO_MAP,   5, 4)                                        \
    BOTH(X, lseek,           ON_DESCRIPTOR, IO_SEEK,  1, 0)                                        \
    X(fsync,                 ON_DESCRIPTOR, IO_SYNC,  1, 0)                                        \
    X(fdatasync,             ON_DESCRIPTOR, IO_SYNC,  1, 0)                                        \
    X(syncfs,                ON_DESCRIPTOR, IO_SYNC,  1, 0)                                        \
    X(sync_file_range,       ON_DESCRIPTOR, IO_SYNC,  1, 0)                                        \
    BOTH(X, fstat,           ON_DESCRIPTOR, IO_STAT,  1, 0)                                        \
    BOTH(X, __fxstat,        ON_DESCRIPTOR, IO_STAT,  2, 0)                                        \
    BOTH(X, stat,            ON_PATH,       IO_STAT,  1, 0)                                        \
    BOTH(X, lstat,           ON_PATH,       IO_STAT,  1, 0)                                        \
    BOTH(X, __xstat,         ON_PATH,       IO_STAT,  2, 0)                                        \
    BOTH(X, __lxstat,        ON_PATH,       IO_STAT,  2, 0)                                        \
    BOTH(X, fstatat,         ON_PATH,       IO_STAT,  2, 1)                                        \
    BOTH(X, __fxstatat,      ON_PATH,       IO_STAT,  3, 2)                                        \
    X(statx,                 ON_PATH,       IO_STAT,  2, 1)                                        \
    X(access,                ON_PATH,       IO_STAT,  1, 0)                                        \
    X(faccessat,             ON_PATH,       IO_STAT,  2, 1)                                        \
    BOTH(X, open,            OPENS,         IO_OPEN,  1, 0)                                        \
    X(__open_2,              OPENS,         IO_OPEN,  1, 0)                                        \
    X(__open64_2,            OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, openat,          OPENS,         IO_OPEN,  2, 1)                                        \
    X(__openat_2,            OPENS,         IO_OPEN,  2, 1)                                        \
    X(__openat64_2,          OPENS,         IO_OPEN,  2, 1)                                        \
    BOTH(X, creat,           OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, mkstemp,         OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, mkostemp,        OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, mkstemps,        OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, mkostemps,       OPENS,         IO_OPEN,  1, 0)                                        \
    BOTH(X, fopen,           OPENS_STREAM,  IO_OPEN,  1, 0)                                        \
    BOTH(X, freopen,         OPENS_STREAM,  IO_OPEN,  1, 3)                                        \
    BOTH(X, tmpfile,         OPENS_STREAM,  IO_OPEN,  0, 0)                                        \
    X(close,                 ON_DESCRIPTOR, IO_CLOSE, 1, 0)                                        \
    X(dup2,                  REPLACES,      IO_OTHER, 2, 0)                                        \
    X(dup3,                  REPLACES,      IO_OTHER, 2, 0)                                        \
    X(close_range,           CLOSES_RANGE,  IO_OTHER, 1, 2)                                        \
    X(closefrom,             CLOSES_RANGE,  IO_OTHER, 1, 0)                                        \
    BOTH(X, ftruncate,       ON_DESCRIPTOR, IO_OTHER, 1, 0)                                        \
    BOTH(X, fallocate,       ON_DESCRIPTOR, IO_OTHER, 1, 0)                                        \
    BOTH(X, posix_fallocate, ON_DESCRIPTOR, IO_OTHER, 1, 0)                                        \
    BOTH(X, truncate,        ON_PATH,       IO_OTHER, 1, 0)                                        \
    X(unlink,                ON_PATH,       IO_OTHER, 1, 0)                                        \
    X(unlinkat,              ON_PATH,       IO_OTHER, 2, 1)                                        \
    X(remove,                ON_PATH,       IO_OTHER, 1, 0)                                        \
    X(rename,                ON_PATH,       IO_OTHER, 1, 0)                                        \
    X(renameat,              ON_PATH,       IO_OTHER, 2, 1)                                        \
    X(mkdir,                 ON_PATH,       IO_OTHER, 1, 0)                                        \
    X(mkdirat,               ON_PATH,       IO_OTHER, 2, 1)                                        \
    X(rmdir,                 ON_PATH,       IO_OTHER, 1, 0)
/* clang-format on */

#define NUMBER(name, ...) NUMBER_OF_##name,
#define NAME(name, ...) #name,

enum {
    FUNCTIONS(NUMBER) FUNCTION_COUNT
};

static const char names[FUNCTION_COUNT][20] = {FUNCTIONS(NAME)};
static io_function *_Atomic targets[FUNCTION_COUNT];

/* For a program that has found a function here which its C library lacks. */
static word absent(word unused, ...)
{
    (void)unused;
    errno = ENOSYS;
    return (word)-1;
}

/* Before glibc 2.34 it is in librt, which may be loaded later and out of our sight. */
static word request_result(word request, ...)
{
    return (word)((const struct aiocb *)request)->__return_value;
}

static word map_directly(WORDS)
{
    return (word)syscall(SYS_mmap, a, b, c, d, e, f);
}

static io_function *look_up(unsigned number)
{
    /* Some releases keep the __xstat family only for the programs that were linked to it. */
    static const char versions[][12] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    const int saved = errno;
    void *found = dlsym(RTLD_NEXT, names[number]);
    for (size_t i = 0; !found && dlvsym && i < sizeof versions / sizeof *versions; i++)
        found = dlvsym(RTLD_NEXT, names[number], versions[i]);
    if (!found)
        dlerror();
    errno = saved;
    const bool is_request = number == NUMBER_OF_aio_return || number == NUMBER_OF_aio_return64;
    io_function *target = found ? (io_function *)found : is_request ? request_result : absent;
    targets[number] = target;
    return target;
}

void wrappers_find_targets(void)
{
    for (unsigned number = 0; number < FUNCTION_COUNT; number++)
        if (!targets[number])
            look_up(number);
}

static inline io_function *target_of(unsigned number)
{
    io_function *target = atomic_load_explicit(&targets[number], memory_order_relaxed);
    if (LIKELY(target))
        return target;
    /* An allocator that is setting itself up calls it, and dlsym may allocate. */
    if (number == NUMBER_OF_mmap || number == NUMBER_OF_mmap64)
        return (io_function *)(void (*)(void))map_directly;
    return look_up(number);
}

#define WRAPPER(name, ...)                                                                         \
    EXPORTED word wrapper_##name(WORDS) __asm__(#name);                                            \
    DEFINE_WRAPPER(name, target_of(NUMBER_OF_##name), __VA_ARGS__)

FUNCTIONS(WRAPPER)
