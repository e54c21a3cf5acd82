/*
 * What is known of each communicator. Windows and files are kept here too, since they have ranks
 * and collective calls of their own. An entry lives from the call that makes the handle to the call
 * that frees it, so a handle that MPI uses again is never stale.
 */
#ifndef RANKPROF_PROBE_COMMUNICATORS_H
#define RANKPROF_PROBE_COMMUNICATORS_H

#include "probe/call.h"

struct communicator {
    word handle;
    uint64_t id; /* 0 if its creation was not seen */
    uint64_t collectives, children;
    uint32_t key;        /* by which a trace knows it; no other in the process has had it */
    uint16_t number;     /* in the table; 0 if that was full */
    uint16_t generation; /* of that number */
    bool is_window, is_inter, is_adopted;
    bool has_world_order; /* its ranks are the world's */
    int rank, size;
    int peer_count;         /* the ranks that a call can name: the remote ones, if it is inter */
    int first_peer, stride; /* a guess at their world ranks */
};

/* By number. The first stays empty. */
extern INTERNAL struct communicator communicators[PROBE_MAX_COMMUNICATORS + 1];

/* NULL until MPI is initialized, and after it is finalized. */
extern INTERNAL struct communicator *world;

/* Registers the world, if MPI is initialized and that is still to do. */
void communicators_start(void);

struct communicator *communicators_search(word handle);

/* NULL if it is not known. Asks MPI nothing, so the handle can be anything. */
static inline struct communicator *communicator_find(word handle)
{
    return LIKELY(world && handle == world->handle) ? world : communicators_search(handle);
}

/* Asks MPI about a valid communicator. */
struct communicator communicator_describe(word handle);

/* Enters it in the table, and returns the entry; or `facts` itself if the table is full. */
struct communicator *communicator_register(struct communicator *facts);

/* For a handle that MPI has accepted but that is not known. `room` serves if the table is full. */
RARE struct communicator *communicator_adopt(word handle, bool is_window,
                                             struct communicator *room);

/* Unlists it while MPI frees it, since another thread may get the handle at once. */
struct communicator *communicator_hold(word handle);
void communicator_release(struct communicator *held, bool is_freed);

/* Drops the handle's entry if it is an adopted one. */
void communicator_disown(word handle);

static inline struct probe_communicator *
communicator_shared(const struct communicator *communicator)
{
    return &process.header->communicator[communicator->number - 1];
}

/* 0 if that communicator has been freed since. */
static inline uint64_t communicator_id(uint16_t number, uint16_t generation)
{
    return LIKELY(communicators[number].generation == generation) ? communicators[number].id : 0;
}

/* Counts a collective call, and returns its sequence number. A blocking one is said to wait for
 * the other members. Accepts NULL, and returns 0 then. */
static inline uint64_t communicator_enter(struct communicator *communicator,
                                          const struct call *call)
{
    if (!communicator)
        return 0;
    uint64_t sequence = ++communicator->collectives;
    communicator_shared(communicator)->collectives = sequence;
    if (!call_has(call, ROLE_REQUEST))
        call_await(call, (struct awaited){.communicator = communicator->id,
                                          .sequence = sequence,
                                          .kind = AWAITED_COLLECTIVE});
    return sequence;
}

/* The call's communicator, window or file, if it is known. */
static inline struct communicator *call_communicator(const struct call *call)
{
    if (call_has(call, ROLE_COMM))
        return communicator_find(call_handle(call, ROLE_COMM));
    if (call_has(call, ROLE_WIN))
        return communicator_find(call_handle(call, ROLE_WIN));
    /* A file is a pointer in MPICH too. */
    return call_has(call, ROLE_FILE) ? communicator_find(call_word(call, ROLE_FILE)) : NULL;
}

#endif
