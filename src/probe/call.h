/* A call on its way through the probe, and the thread that makes it. */
#ifndef RANKPROF_PROBE_CALL_H
#define RANKPROF_PROBE_CALL_H

#include "probe/abi.h"
#include "probe/process.h"
#include "probe/tally.h"

#define MAX_NESTING 8

/*
 * The outermost call is counted and timed. Its arguments are measured by itself, or if it is
 * Fortran's by the C call that the binding makes. All other calls inside it, by MPI itself or by
 * callbacks, only keep the tables of requests and communicators right.
 *
 * Calls are kept in the thread and not on the stack, since an error handler may jump out of one.
 */
struct call {
    const struct wrapper *wrapper;
    const struct function *function;
    word *words;
    mpi_function *target;
    struct thread *thread;
    struct probe_site *site;         /* where bytes go; NULL if they are not wanted */
    struct probe_position *position; /* where to say what it awaits; NULL likewise */
    const word *frame;               /* the wrapper's frame record */
    word saved_return;               /* as stored there */
    unsigned held_count;             /* of the request numbers at the start of `scratch` */
    void *scratch;                   /* stays with this depth of nesting */
    size_t scratch_size;
};

/* A forked child finds zeroes here. */
struct thread {
    unsigned depth;
    bool is_private;      /* its lane is not the recorder's */
    bool awaits_c_call;   /* the outermost call is Fortran's, and has not been measured */
    bool found_nothing;   /* the outermost call was a test, and in vain */
    uint32_t site_number; /* of the outermost call, as in its position */
    uint64_t entered;
    struct thread *next_idle;
    struct call calls[MAX_NESTING];
    struct tally tally;
};

extern INTERNAL _Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));

/* Sets `this_thread`. Returns NULL in a forked child, or with no memory. Keeps errno. */
struct thread *thread_begin(void);

/* Makes the real call. Returns whether it succeeded and may be measured. */
bool call_forward(struct call *call, int *result);

/* For a call that did not succeed: whether it may still use its fields. It may not in a forked
 * child, or if it was taken for abandoned because the thread changed stacks. */
static inline bool call_is_current(const struct call *call, const word *words)
{
    return call->words == words;
}

static inline bool call_has(const struct call *call, enum role role)
{
    return call->function->place[role];
}

static inline bool call_is(const struct call *call, enum trait trait)
{
    return call->function->traits & trait;
}

static inline word call_word(const struct call *call, enum role role)
{
    return call->words[call->function->place[role] - 1];
}

static inline int call_int(const struct call *call, enum role role)
{
    return (int)call_word(call, role);
}

static inline word call_handle(const struct call *call, enum role role)
{
    return abi_handle(call_word(call, role));
}

/* The int that an argument points to. */
static inline int call_output(const struct call *call, enum role role)
{
    return *(const int *)call_word(call, role);
}

/* A function that has no such count moves one element. */
static inline int64_t call_count(const struct call *call, enum role role)
{
    if (!call_has(call, role))
        return 1;
    return call_is(call, TRAIT_LARGE) ? (int64_t)call_word(call, role) : call_int(call, role);
}

static inline uint64_t call_bytes(const struct call *call, enum role count, enum role type)
{
    return abi_bytes(call_count(call, count), call_handle(call, type));
}

/* Has the status written to `room` if the program ignores it. Returns where it will be. */
static inline word call_want_status(struct call *call, void *room)
{
    word *status = &call->words[call->function->place[ROLE_STATUS] - 1];
    if (*status == abi.status_ignore)
        *status = (word)room;
    return *status;
}

/* Adds to what the call is said to wait for. Precedes the real call. */
static inline void call_await(const struct call *call, struct awaited awaited)
{
    struct probe_position *position = call->position;
    if (!position)
        return;
    if (position->awaited_count < PROBE_MAX_AWAITED)
        position->awaited[position->awaited_count] = awaited;
    atomic_thread_fence(memory_order_release);
    position->awaited_count++;
}

/* Says how a test went. */
static inline void call_note_found(const struct call *call, bool found)
{
    if (call->position)
        call->thread->found_nothing = !found;
}

/* These two need the call to have a site. */
static inline void call_count_message(const struct call *call, int32_t peer, uint64_t bytes)
{
    call->site->bytes_sent += bytes;
    tally_size(&call->thread->tally, TRAFFIC_MESSAGE, bytes);
    tally_peer(&call->thread->tally, FLOW_SENT, peer, bytes);
}

static inline void call_count_transfer(const struct call *call, enum traffic_kind kind,
                                       uint64_t sent, uint64_t received)
{
    call->site->bytes_sent += sent;
    call->site->bytes_received += received;
    tally_size(&call->thread->tally, kind, sent > received ? sent : received);
}

static inline void call_note_unmeasured(const struct call *call)
{
    if (call->site)
        process.header->unmeasured_calls++;
}

#endif
