#include "probe/io/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "probe/io/attach.h"
#include "probe/io/mpi.h"

/* glibc notes the kind of a request in it, and marks those with long offsets above these bits. */
#define AIO_KIND_MASK 127

static word first_of(const struct io_call *call)
{
    return call->words[call->plan.first];
}

static word second_of(const struct io_call *call)
{
    return call->words[call->plan.second];
}

static void begin_on_entry(struct count *count, const struct io_call *call,
                           enum io_operation operation, uint32_t entry)
{
    const bool is_beneath = (call->opener | entry) & OPENED_BY_MPI_IO;
    unsigned file = entry_file(entry);
    /* Run-time libraries look at these three whether they are used or not. */
    if (file >= IO_FILE_STDIN && file <= IO_FILE_STDERR && !io_moves_bytes(operation))
        file = NO_FILE;
    count_begin(count, operation, is_beneath ? IO_BENEATH : IO_SYSTEM, file, NULL);
}

static enum io_operation operation_of_request(const struct aiocb *request)
{
    const int kind = request->aio_lio_opcode & AIO_KIND_MASK;
    return kind == LIO_READ ? IO_READ : kind == LIO_WRITE ? IO_WRITE : IO_SYNC;
}

static void before_descriptor(struct io_call *call)
{
    const int fd = call->fd = plan_descriptor(call->plan, first_of(call), second_of(call));
    if (call->plan.shape == ON_REQUEST)
        call->plan.operation = (uint8_t)operation_of_request((const void *)first_of(call));
    /* Some programs close every number there could be, so the kernel is not asked about those. */
    const bool closes = call->plan.operation == IO_CLOSE;
    const uint32_t entry = closes ? descriptor_peek(fd) : descriptor_entry(fd);
    if (closes)
        descriptor_reset(fd, 0);
    if (entry & 0xffff)
        begin_on_entry(&call->count, call, call->plan.operation, entry);
}

/* The time goes to the file that is written, if that is one. */
static void before_pair(struct io_call *call)
{
    const uint32_t from = descriptor_entry((int)first_of(call));
    const uint32_t to = descriptor_entry((int)second_of(call));
    const bool writes = entry_file(to) != NO_FILE;
    call->plan.operation = writes ? IO_WRITE : IO_READ;
    begin_on_entry(&call->count, call, call->plan.operation, writes ? to : from);
}

static int folder_of(const struct io_call *call)
{
    return call->plan.second && call->plan.shape != OPENS_STREAM ? (int)second_of(call) : AT_FDCWD;
}

static void before_path(struct io_call *call)
{
    if (call->plan.shape == OPENS_STREAM && second_of(call))
        descriptor_reset(call->fd = ((const FILE *)second_of(call))->_fileno, 0);
    count_begin(&call->count, call->plan.operation,
                call->opener & OPENED_BY_MPI_IO ? IO_BENEATH : IO_SYSTEM,
                call->opener & OPENED_BY_MPI ? IO_FILE_MPI : IO_FILE_UNKNOWN,
                folder_of(call) == AT_FDCWD ? (const char *)first_of(call) : NULL);
}

/* Both before and after, since another thread can learn the old file or be given the number. */
static void forget_closed(const struct io_call *call)
{
    if (call->plan.shape == REPLACES)
        descriptor_reset((int)first_of(call), 0);
    else if (call->plan.second)
        descriptors_forget((unsigned)first_of(call), (unsigned)second_of(call));
    else
        descriptors_forget((int)first_of(call) > 0 ? (unsigned)first_of(call) : 0, UINT_MAX);
}

void call_before(struct io_call *call)
{
    call->count.row = NULL;
    call->fd = -1;
    call->opener = io_mpi_opener();
    if (!io_attach())
        return;
    if (call->plan.shape < ON_PAIR)
        before_descriptor(call);
    else if (call->plan.shape == ON_PAIR)
        before_pair(call);
    else if (call->plan.shape <= OPENS_STREAM)
        before_path(call);
    else
        forget_closed(call);
}

static int64_t outcome_of(const struct io_call *call, word result)
{
    const enum io_operation operation = call->plan.operation;
    /* A stream says how much it wrote before it failed. */
    if (call->plan.shape == ON_STREAM && operation == IO_WRITE && !result && call->words[3])
        return COUNT_FAILED;
    if (io_moves_bytes(operation) || operation == IO_SEEK || operation == IO_MAP)
        return result == (word)-1 ? COUNT_FAILED : io_moves_bytes(operation) ? (int64_t)result : 0;
    return (int)result ? COUNT_FAILED : 0;
}

static unsigned file_of_path(const struct io_call *call, bool has_failed)
{
    const char *path = (const char *)first_of(call);
    const int folder = folder_of(call);
    if (call->opener & OPENED_BY_MPI)
        return IO_FILE_MPI;
    if (has_failed)
        return name_failure(folder, path, errno);
    /* With AT_EMPTY_PATH. */
    if ((!path || !*path) && folder != AT_FDCWD)
        return entry_file(descriptor_entry(folder));
    return name_path(folder, path ? path : "");
}

/* Such a stream has methods that we do not see, its close among them. */
static bool maps_its_file(const struct io_call *call)
{
    const char *mode = (const char *)call->words[2];
    return call->plan.shape == OPENS_STREAM && call->plan.first && *mode == 'r' &&
           memchr(mode, 'm', strcspn(mode, ","));
}

static void count_at_once(const struct io_call *call, enum io_operation operation, int fd,
                          int64_t bytes)
{
    struct count count;
    begin_on_entry(&count, call, operation, descriptor_entry(fd));
    count_stop(&count);
    count_add(&count, count.row ? count.key.file : NO_FILE, bytes);
}

static void after_open(const struct io_call *call, word result)
{
    int fd = (int)result;
    if (call->plan.shape == OPENS_STREAM)
        fd = result ? ((const FILE *)result)->_fileno : -1;
    descriptor_reset(call->fd, 0);
    descriptor_reset(fd, call->opener);
    if (!call->count.row)
        return;
    if (fd < 0)
        count_add(&call->count, file_of_path(call, true), COUNT_FAILED);
    else
        count_add(&call->count, entry_file(descriptor_entry(fd)), 0);
    if (fd >= 0 && maps_its_file(call)) {
        count_at_once(call, IO_MAP, fd, 0);
        descriptor_reset(fd, 0);
    }
}

void call_after(struct io_call *call, word result)
{
    const enum io_shape shape = call->plan.shape;
    count_stop(&call->count);
    if (shape >= REPLACES)
        forget_closed(call);
    else if (shape >= OPENS)
        after_open(call, result);
    else if (call->plan.operation == IO_CLOSE)
        descriptor_reset(call->fd, 0);
    if (shape >= OPENS || !call->count.row)
        return;
    const int64_t bytes = outcome_of(call, result);
    count_add(&call->count, shape == ON_PATH ? file_of_path(call, bytes < 0) : call->count.key.file,
              bytes);
    if (shape <= ON_STREAM && bytes >= 0 && (call->plan.second || call->plan.operation == IO_SEEK))
        call->count.row->offsets += call->plan.second ? second_of(call) : result;
    if (shape == ON_PAIR && call->plan.operation == IO_WRITE)
        count_at_once(call, IO_READ, (int)first_of(call), bytes);
}
