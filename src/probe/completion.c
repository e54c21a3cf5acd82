/* Waits and tests. Their requests are looked up first, since the real call frees the handles. */
#include <errno.h>
#include <sys/mman.h>

#include "probe/memory.h"
#include "probe/requests.h"
#include "probe/shapes.h"

#define FIRST_SCRATCH_SIZE 65536

/* The scratch memory has a number for each request, and then room for their statuses. */
static size_t statuses_offset(size_t count)
{
    return (count * sizeof(uint16_t) + 7) & ~(size_t)7;
}

__attribute__((noinline)) static bool grow_scratch(struct level *level, size_t needed)
{
    size_t size = FIRST_SCRATCH_SIZE;
    while (size < needed)
        size *= 2;
    void *larger = memory_allocate(size);
    if (!larger)
        return false;
    /* It stays mapped, since MPI may yet write to it for a call that only seemed abandoned. */
    int saved = errno;
    if (level->scratch)
        madvise(level->scratch, level->scratch_size, MADV_DONTNEED);
    errno = saved;
    level->scratch = larger;
    level->scratch_size = size;
    return true;
}

/* Returns the flags of all of them together. */
static unsigned hold_requests(const struct call *call, word array, unsigned count)
{
    uint16_t *held = call->level->scratch;
    unsigned flags = 0;
    handles_lock(&requests.handles);
    for (unsigned i = 0; i < count; i++) {
        word handle = abi_handle_at(array, i);
        held[i] = handles_take(&requests.handles, handle);
        flags |= requests.flags[held[i]];
        if (!abi_request_is_idle(handle))
            requests_await(call, held[i]);
    }
    handles_unlock(&requests.handles);
    call->level->held_count = count;
    return flags;
}

/* MPI has changed the handles of those that it freed. */
static void release_requests(const struct call *call, word array)
{
    const uint16_t *held = call->level->scratch;
    handles_lock(&requests.handles);
    for (unsigned i = 0; i < call->level->held_count; i++) {
        if (held[i] && UNLIKELY(requests.handles.keys[held[i]] == abi_handle_at(array, i)))
            handles_put(&requests.handles, held[i]);
        else
            handles_free(&requests.handles, held[i]);
    }
    handles_unlock(&requests.handles);
    call->level->held_count = 0;
}

static void count_received(const struct call *call, unsigned flags, word status)
{
    if (UNLIKELY(flags & REQUEST_UNRELIABLE))
        call_note_unmeasured(call);
    else if (UNLIKELY(flags & REQUEST_READS))
        call_count_transfer(call, TRAFFIC_FILE, 0, abi_status_bytes(status));
    else if ((flags & REQUEST_RECEIVES) && !abi_status_is_cancelled(status))
        call->site->bytes_received += abi_status_bytes(status);
}

/* `status` is 0 if there is none to read. */
static void complete_one(const struct call *call, int index, word status, bool some_failed)
{
    const uint16_t *held = call->level->scratch;
    if (index < 0 || (unsigned)index >= call->level->held_count || !held[index])
        return;
    uint8_t *flags = &requests.flags[held[index]];
    int error = status && some_failed ? (int)abi_status_field(status, abi.error_offset) : 0;
    if (UNLIKELY((*flags & REQUEST_INACTIVE) ||
                 (error && abi_error_class(error) == abi.err_pending)))
        return;
    if (*flags & REQUEST_RECEIVES)
        call->thread->tally.lane->open_receives--;
    if (status && error == ABI_SUCCESS && call->site)
        count_received(call, *flags, status);
    const bool tells = (*flags & (REQUEST_RECEIVES | REQUEST_UNRELIABLE)) == REQUEST_RECEIVES;
    if (LIKELY(held[index] <= REQUESTS_DESCRIBED))
        request_end(call, &requests.entries[held[index]], tells ? status : 0);
    if (call->tracer)
        tracer_complete(call->tracer, held[index], *flags & REQUEST_UNRELIABLE ? 0 : status,
                        *flags & REQUEST_CANCELLED);
    if (*flags & REQUEST_PERSISTENT)
        *flags |= REQUEST_INACTIVE;
}

static bool found_any(const struct call *call)
{
    if (call_has(call, ROLE_OUTCOUNT))
        return call_output(call, ROLE_OUTCOUNT) != 0;
    return !call_has(call, ROLE_FLAG) || call_output(call, ROLE_FLAG);
}

static void complete_all(const struct call *call, word statuses, bool some_failed)
{
    /* The statuses are in the order of the indexes, if there are any. */
    const int *indexes = call_has(call, ROLE_INDEX) ? (int *)call_word(call, ROLE_INDEX) : NULL;
    int count = indexes ? 1 : (int)call->level->held_count;
    if (call_has(call, ROLE_OUTCOUNT))
        count = call_output(call, ROLE_OUTCOUNT);
    for (int i = 0; i < count; i++)
        complete_one(call, indexes ? indexes[i] : i,
                     statuses ? statuses + (word)i * abi.status_size : 0, some_failed);
}

static bool has_many_statuses(const struct call *call)
{
    return call_has(call, ROLE_LENGTH) &&
           (!call_has(call, ROLE_INDEX) || call_has(call, ROLE_OUTCOUNT));
}

static int forget_and_forward(const struct call *call, word array, unsigned count)
{
    handles_lock(&requests.handles);
    for (unsigned i = 0; i < count; i++)
        handles_free(&requests.handles, handles_take(&requests.handles, abi_handle_at(array, i)));
    handles_unlock(&requests.handles);
    call_note_unmeasured(call);
    meetings_lose_count();
    int result;
    call_forward(call, &result);
    return result;
}

/* Open MPI's MPI_Waitall raises a persistent request's error only if it is given no statuses. */
static bool would_hide_errors(const struct call *call, unsigned flags)
{
    return UNLIKELY(flags & REQUEST_PERSISTENT) && abi.is_open_mpi && call_has(call, ROLE_LENGTH) &&
           !call_has(call, ROLE_INDEX) && !call_has(call, ROLE_FLAG) &&
           call_word(call, ROLE_STATUS) == abi.status_ignore;
}

static bool is_persistent_receive(uint16_t number)
{
    return (requests.flags[number] & (REQUEST_PERSISTENT | REQUEST_RECEIVES | REQUEST_INACTIVE)) ==
           (REQUEST_PERSISTENT | REQUEST_RECEIVES);
}

/* 0 if it is not known. */
static word communicator_of(uint16_t number)
{
    const struct request *request = &requests.entries[number <= REQUESTS_DESCRIBED ? number : 0];
    return communicator_id(request->communicator, request->generation)
               ? communicators[request->communicator].handle
               : 0;
}

static bool can_raise_errors(const struct call *call)
{
    const uint16_t *held = call->level->scratch;
    for (unsigned i = 0; i < call->level->held_count; i++)
        if (is_persistent_receive(held[i]) && !communicator_of(held[i]))
            return false;
    return true;
}

/* Does what Open MPI would have done without our statuses. False if no request failed. */
static bool raise_hidden_errors(const struct call *call, word array, word statuses)
{
    const uint16_t *held = call->level->scratch;
    word communicator = 0;
    int first_error = 0;
    for (unsigned i = call->level->held_count; i-- > 0;) {
        int error = (int)abi_status_field(statuses + (word)i * abi.status_size, abi.error_offset);
        if (LIKELY(!is_persistent_receive(held[i]) || !error))
            continue;
        communicator = communicator_of(held[i]);
        first_error = error;
        pmpi.Request_free(array + (word)i * abi.handle_size);
    }
    if (!first_error)
        return false;
    complete_all(call, statuses, true);
    release_requests(call, array);
    if (communicator)
        pmpi.Comm_call_errhandler(communicator, first_error);
    return true;
}

int measure_completion(const struct call *call)
{
    word array = call_word(call, ROLE_REQUEST), statuses = 0;
    int length = call_has(call, ROLE_LENGTH) ? call_int(call, ROLE_LENGTH) : 1, result;
    if (UNLIKELY(!array)) {
        const struct call copy = *call; /* if its own address got out, no role would be constant */
        return measure_plain(&copy);
    }
    unsigned count = length > 0 ? (unsigned)length : 0;
    size_t needed = statuses_offset(count) + count * sizeof(struct status);
    if (UNLIKELY(needed > call->level->scratch_size) && !grow_scratch(call->level, needed))
        return forget_and_forward(call, array, count);

    const unsigned flags = hold_requests(call, array, count);
    const bool hides_errors = would_hide_errors(call, flags);
    if (hides_errors && !can_raise_errors(call))
        call_note_unmeasured(call);
    else if ((flags & (REQUEST_RECEIVES | REQUEST_READS)) ||
             (call->tracer && (flags & REQUEST_CANCELLED) && !hides_errors))
        statuses = call_want_status(call, (char *)call->level->scratch + statuses_offset(count));
    if (call_forward(call, &result)) {
        if (hides_errors && statuses && raise_hidden_errors(call, array, statuses))
            return abi.err_in_status;
        bool found = found_any(call);
        call_note_found(call, found);
        if (found) {
            complete_all(call, statuses, false);
            call->thread->exchange_begun = 0;
        }
    } else if (!call_is_current(call)) {
        return result;
    } else if (has_many_statuses(call) && abi_error_class(result) == abi.err_in_status) {
        complete_all(call, statuses, true);
    } else if (flags & REQUEST_RECEIVES) {
        meetings_lose_count();
    }
    release_requests(call, array);
    return result;
}

DEFINE_HOT(Wait, measure_completion)
DEFINE_HOT(Waitall, measure_completion)
DEFINE_HOT(Waitany, measure_completion)
DEFINE_HOT(Waitsome, measure_completion)
DEFINE_HOT(Test, measure_completion)
DEFINE_HOT(Testall, measure_completion)
DEFINE_HOT(Testany, measure_completion)
DEFINE_HOT(Testsome, measure_completion)
