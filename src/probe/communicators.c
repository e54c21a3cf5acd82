#include "probe/communicators.h"

#include <errno.h>

#include "probe/handles.h"
#include "probe/meetings.h"

enum {
    WORLD_ID = 1,
    SELF_SEED = 2,
};

struct communicator *world;

static struct handles handles;
static uint32_t last_key; /* under their lock */
struct communicator communicators[PROBE_MAX_COMMUNICATORS + 1];

struct communicator *communicators_search(word handle)
{
    handles_lock(&handles);
    uint16_t number = handles_find(&handles, handle);
    handles_unlock(&handles);
    return number ? &communicators[number] : NULL;
}

struct communicator communicator_describe(word handle)
{
    struct communicator facts = {.handle = handle};
    int is_inter = 0;
    pmpi.Comm_test_inter(handle, &is_inter);
    pmpi.Comm_rank(handle, &facts.rank);
    pmpi.Comm_size(handle, &facts.size);
    facts.is_inter = is_inter;
    facts.peer_count = facts.size;
    if (is_inter)
        pmpi.Comm_remote_size(handle, &facts.peer_count);
    return facts;
}

struct communicator *communicator_register(struct communicator *facts)
{
    /* In case the handle was freed behind the probe's back. */
    communicator_release(communicator_hold(facts->handle), true);

    handles_lock(&handles);
    facts->number = handles_add(&handles, facts->handle, PROBE_MAX_COMMUNICATORS);
    struct communicator *entry = facts;
    if (facts->number) {
        entry = &communicators[facts->number];
        facts->generation = entry->generation;
        facts->key = ++last_key;
        *entry = *facts;
        struct probe_communicator *shared = communicator_shared(entry);
        shared->collectives = 0;
        shared->size = (uint32_t)(entry->size + (entry->is_inter ? entry->peer_count : 0));
        shared->id = entry->id;
        process.header->communicators = handles.highest;
    } else {
        /* Its other members may know its id, which is a part of their messages' streams. */
        meetings_lose_count();
    }
    handles_unlock(&handles);
    return entry;
}

struct communicator *communicator_hold(word handle)
{
    handles_lock(&handles);
    uint16_t number = handles_take(&handles, handle);
    handles_unlock(&handles);
    return number ? &communicators[number] : NULL;
}

void communicator_release(struct communicator *held, bool is_freed)
{
    if (!held)
        return;
    if (is_freed) {
        ranks_forget(held);
        communicator_shared(held)->id = 0;
        held->generation++;
    }
    handles_lock(&handles);
    if (is_freed)
        handles_free(&handles, held->number);
    else
        handles_put(&handles, held->number);
    handles_unlock(&handles);
}

static void register_predefined(void)
{
    int level = ABI_THREAD_MULTIPLE;
    pmpi.Query_thread((word)&level);
    if (level == ABI_THREAD_MULTIPLE)
        process.concurrent = true;

    struct communicator facts = communicator_describe(abi.handles[HANDLE_WORLD]);
    facts.id = WORLD_ID;
    facts.has_world_order = true;
    meetings_start(facts.size);
    struct communicator *entry = communicator_register(&facts);
    world = entry->number ? entry : NULL;

    struct communicator self = communicator_describe(abi.handles[HANDLE_SELF]);
    self.id = hash_add(SELF_SEED, (uint64_t)facts.rank);
    communicator_register(&self);

    process_join_world((uint32_t)facts.rank, (uint32_t)facts.size);
}

void communicators_start(void)
{
    static atomic_bool started;
    int is_initialized = 0, is_finalized = 0;
    if (started)
        return;
    pmpi.Initialized((word)&is_initialized);
    pmpi.Finalized((word)&is_finalized);
    if (!is_initialized || is_finalized || atomic_exchange(&started, true))
        return;
    int saved = errno;
    if (abi_verify())
        register_predefined();
    else
        process_stop_counting();
    errno = saved;
}

static struct communicator describe_window(word handle)
{
    struct communicator facts = {.handle = handle, .is_window = true};
    word group = 0;
    if (pmpi.Win_get_group(handle, &group) == ABI_SUCCESS) {
        pmpi.Group_size(group, &facts.size);
        pmpi.Group_free((word)&group);
    }
    facts.peer_count = facts.size;
    return facts;
}

struct communicator *communicator_adopt(word handle, bool is_window, struct communicator *room)
{
    /* Threads that meet it at once must not replace each other's entry. */
    static struct lock lock;
    /* MPI_Init may have been called past the probe. */
    communicators_start();
    int saved = errno;
    *room = is_window ? describe_window(handle) : communicator_describe(handle);
    room->is_adopted = true;
    errno = saved;
    lock_take(&lock);
    struct communicator *found = communicator_find(handle);
    if (!found)
        found = communicator_register(room);
    lock_release(&lock);
    return found;
}

void communicator_disown(word handle)
{
    handles_lock(&handles);
    uint16_t number = handles_find(&handles, handle);
    bool is_adopted = number && communicators[number].is_adopted;
    if (is_adopted)
        handles_take(&handles, handle);
    handles_unlock(&handles);
    if (is_adopted)
        communicator_release(&communicators[number], true);
}
