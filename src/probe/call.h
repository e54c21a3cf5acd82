/* A call on its way through the probe. */
#ifndef RANKPROF_PROBE_CALL_H
#define RANKPROF_PROBE_CALL_H

#include "probe/abi.h"
#include "probe/process.h"
#include "probe/regions/state.h"
#include "probe/thread.h"

/*
 * The outermost call is counted and timed. Its arguments are measured by itself, or if it is
 * Fortran's by the C call that the binding makes. All other calls inside it, by MPI itself or by
 * callbacks, only keep the tables of requests and communicators right.
 */
struct call {
    const struct function *function;
    word *words;
    unsigned word_count;
    mpi_function *target;
    struct thread *thread;
    struct level *level;
    struct probe_site *site;         /* where bytes go; NULL if they are not wanted */
    struct probe_position *position; /* where to say what it awaits; NULL likewise */
    struct tracer *tracer;           /* the thread's, or NULL */
    bool is_plain;                   /* known at compile time to need no look at pauses */
};

static inline int pass_on(mpi_function *target, unsigned word_count, const word *w)
{
    if (word_count == 6)
        return target(w[0], w[1], w[2], w[3], w[4], w[5]);
    if (word_count == 10)
        return target(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
    return target(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                  w[13]);
}

static inline bool call_is(const struct call *call, enum trait trait)
{
    return call->function->traits & trait;
}

#define TIGHT_LOOP_BITS 7 /* below the grid, so about 400 ns */

static inline void call_start_clock(const struct call *call)
{
    if (call->site)
        call->site->calls++;
    uint64_t now = probe_ticks();
    /* In a tight loop of tests, the time between them is mostly the probe's own. */
    if (call_is(call, TRAIT_POLLS) && call->position->polling_since &&
        now - call->position->left < (UINT64_C(1) << call->thread->grid_bits) >> TIGHT_LOOP_BITS)
        now = call->position->left;
    call->thread->entered = now;
    atomic_store_explicit(&call->position->entered, now, memory_order_release);
}

struct clipped {
    struct probe_site *site;
    uint64_t ticks;
};

/* Leaves the pauses out of a call's time. One that began in a pause and outlasted it gets a site.
 */
struct clipped call_clip(struct probe_lane *lane, struct probe_site *site, uint64_t entered,
                         uint64_t ticks);

static inline void call_stop_clock(const struct call *call)
{
    uint64_t now = probe_ticks(), entered = call->thread->entered;
    const uint64_t begun = call->position->left;
    call->position->left = now;
    atomic_store_explicit(&call->position->entered, 0, memory_order_release);
    struct probe_site *site = call->site;
    /* The thread may have moved to a CPU whose clock is a little behind. */
    uint64_t ticks = LIKELY(now > entered) ? now - entered : 0;
    if (!call->is_plain && process_follows_regions() && regions_switch_count()) {
        const struct clipped clipped = call_clip(call->thread->tally.lane, site, entered, ticks);
        site = clipped.site;
        ticks = clipped.ticks;
    }
    if (!site)
        return;
    site->ticks += ticks;
    if (UNLIKELY(ticks > site->max_ticks))
        site->max_ticks = ticks;
    if (UNLIKELY(ticks < site->min_ticks))
        site->min_ticks = ticks;
    if (UNLIKELY((begun ^ now) >> call->thread->grid_bits)) {
        struct probe_lane *lane = call->thread->tally.lane;
        const uint64_t count = lane->stretch_count;
        lane->stretches[count % PROBE_LOGGED_STRETCHES] = (struct probe_stretch){
            begun, entered, ticks & ((UINT64_C(1) << 48) - 1), (uint16_t)call->position->site};
        atomic_store_explicit(&lane->stretch_count, count + 1, memory_order_release);
    }
}

/* After the real call: whether it still has its level. It has not in a forked child, or if it was
 * taken for abandoned because the thread changed stacks. */
static inline bool call_is_current(const struct call *call)
{
    return call->level->words == call->words;
}

/* Makes the real call. Returns whether it succeeded and may be measured. */
static inline bool call_forward(const struct call *call, int *result)
{
    bool is_outermost = call->position && call->level == call->thread->levels;
    if (call->position && LIKELY(!call->thread->awaits_c_call)) {
        atomic_thread_fence(memory_order_release);
        call->position->awaited_count = call->thread->awaited_count;
    }
    if (is_outermost)
        call_start_clock(call);
    *result = pass_on(call->target, call->word_count, call->words);
    if (UNLIKELY(!call_is_current(call)))
        return false;
    if (is_outermost)
        call_stop_clock(call);
    return LIKELY(*result == ABI_SUCCESS);
}

static inline bool call_has(const struct call *call, enum role role)
{
    return call->function->place[role];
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
static inline word call_want_status(const struct call *call, void *room)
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
    uint32_t place = call->thread->awaited_count++;
    if (UNLIKELY(place >= PROBE_MAX_AWAITED))
        return;
    /* By fields, which keeps them in registers. */
    struct awaited *slot = &position->awaited[place];
    slot->communicator = awaited.communicator;
    slot->sequence = awaited.sequence;
    slot->kind = awaited.kind;
    slot->peer = awaited.peer;
    slot->tag = awaited.tag;
}

/* Whether what it starts belongs in the trace, unlike what MPI does for itself. */
static inline bool call_is_traced(const struct call *call)
{
    return call->tracer && call->position;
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
