#include "probe/io/mpi.h"

#include <fcntl.h>
#include <string.h>

#include "probe/hash.h"
#include "probe/io/attach.h"
#include "probe/io/descriptors.h"

#define MOST_OPEN_FILES 4096
/* A stack that is farther away may be a coroutine's, and gone. */
#define NEAR (1 << 20)

static _Thread_local struct io_mpi_call *current __attribute__((tls_model("initial-exec")));

static struct open_file {
    _Atomic word handle; /* 0 if the entry is free */
    unsigned file;
} open_files[MOST_OPEN_FILES];
static _Atomic uint64_t open_files_used;

static word seal_of(const struct io_mpi_call *call)
{
    return (word)call * HASH_FACTOR;
}

/* An error handler may have jumped out of the call. Then its frame is below ours or written over.
 */
uint32_t io_mpi_opener(void)
{
    const struct io_mpi_call *call = current;
    if (LIKELY(!call))
        return 0;
    if ((word)call - (word)__builtin_frame_address(0) < NEAR && call->seal == seal_of(call))
        return call->opener;
    current = NULL;
    return 0;
}

static bool enter(struct io_mpi_call *call, uint32_t opener)
{
    /* This very frame is current only if an earlier call in its place was left by a jump. */
    const bool counts = io_attach() && (current == call || !io_mpi_opener());
    *call = (struct io_mpi_call){.seal = seal_of(call), .opener = counts ? opener : 0};
    if (counts)
        current = call;
    return counts;
}

static struct open_file *find_open(word handle)
{
    for (uint64_t i = 0; handle && i < open_files_used; i++)
        if (open_files[i].handle == handle)
            return &open_files[i];
    return NULL;
}

static void remember(word handle, unsigned file)
{
    for (uint64_t i = 0; i < MOST_OPEN_FILES; i++) {
        word none = 0;
        if (open_files[i].handle ||
            !atomic_compare_exchange_strong(&open_files[i].handle, &none, handle))
            continue;
        open_files[i].file = file;
        raise_to(&open_files_used, i + 1);
        return;
    }
}

/* A name can start with the kind of file system, as in "lustre:/scratch/a". One that the kernel
 * does not know has been deleted, or is of a store that MPI reaches by other means. */
static unsigned name_file(const char *name)
{
    const char *colon = strchr(name, ':');
    const char *bare = colon && !memchr(name, '/', (size_t)(colon - name)) ? colon + 1 : name;
    unsigned file = name_by_looking(bare);
    if (file == NO_FILE && bare != name)
        file = name_by_looking(name);
    return file == NO_FILE ? name_path(AT_FDCWD, bare) : file;
}

void rankprof_io_begin_start_up(struct io_mpi_call *call)
{
    enter(call, OPENED_BY_MPI);
}

void rankprof_io_begin_mpi(struct io_mpi_call *call, enum io_operation operation, word handle,
                           const char *name)
{
    if (!enter(call, OPENED_BY_MPI_IO))
        return;
    struct open_file *open = name ? NULL : find_open(handle);
    call->name = name;
    count_begin(&call->count, operation, IO_MPI, open ? open->file : IO_FILE_UNKNOWN, name);
    call->count.key.operation = (uint8_t)operation;
    /* Already, since another thread's file can get the handle before the call returns. */
    if (open && operation == IO_CLOSE)
        open->handle = 0;
}

void rankprof_io_end_mpi(struct io_mpi_call *call, int64_t bytes)
{
    call->seal = 0;
    if (!call->opener)
        return;
    current = NULL;
    count_stop(&call->count);
    const unsigned file = call->name ? name_file(call->name) : call->count.key.file;
    if (call->count.key.operation == IO_OPEN && bytes != COUNT_FAILED)
        remember(call->handle, file);
    count_add(&call->count, file, bytes);
}
