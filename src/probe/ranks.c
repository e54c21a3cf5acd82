#include "probe/ranks.h"

#include <errno.h>

#define CACHE_SIZE 32768
#define RANK_BITS 25
#define RANK_MASK ((1u << RANK_BITS) - 1)

/* An entry is one word, so it needs no lock: the communicator's number, the rank, and the world
 * rank plus 1. A communicator's ranks are consecutive here, so they do not evict each other. */
static _Atomic uint64_t cache[CACHE_SIZE];

static _Atomic uint64_t *cache_entry(const struct communicator *communicator, int rank)
{
    return &cache[(hash_bits(communicator->number, 15) + (unsigned)rank) % CACHE_SIZE];
}

void ranks_forget(const struct communicator *communicator)
{
    if (communicator->has_world_order)
        return;
    for (int rank = 0; rank < communicator->peer_count && rank < CACHE_SIZE; rank++) {
        _Atomic uint64_t *entry = cache_entry(communicator, rank);
        if (*entry >> 2 * RANK_BITS == communicator->number)
            *entry = 0;
    }
}

/* Groups are not kept, since MPI can report them as the program's leaks. 0 on failure. */
static word get_group(mpi_function *query, word handle)
{
    word group = 0;
    return query(handle, &group) == ABI_SUCCESS ? group : 0;
}

static void free_group(word group)
{
    if (group)
        pmpi.Group_free((word)&group);
}

static word peer_group(const struct communicator *communicator)
{
    if (communicator->is_window)
        return get_group(pmpi.Win_get_group, communicator->handle);
    return get_group(communicator->is_inter ? pmpi.Comm_remote_group : pmpi.Comm_group,
                     communicator->handle);
}

static int32_t translate(word from, int rank, word to)
{
    int found = -1;
    if (from && to)
        pmpi.Group_translate_ranks(from, 1, &rank, to, &found);
    return found < 0 ? PEER_OTHER : found;
}

/* Open MPI searches the whole of the second group for each rank. Most communicators are evenly
 * spaced in the world, and a guess can be tested against a group of one. */
static bool is_at(word group, int rank, word everyone, int guess)
{
    word one = 0;
    if (!everyone || pmpi.Group_incl(everyone, 1, &guess, &one) != ABI_SUCCESS)
        return false;
    bool is_right = translate(group, rank, one) == 0;
    free_group(one);
    return is_right;
}

static int32_t ask(const struct communicator *communicator, int rank)
{
    int saved = errno;
    word group = peer_group(communicator), everyone = get_group(pmpi.Comm_group, world->handle);
    int64_t guess = communicator->first_peer + (int64_t)communicator->stride * rank;
    bool is_guessed = abi.is_open_mpi && guess >= 0 && guess < world->size &&
                      is_at(group, rank, everyone, (int)guess);
    int32_t found = is_guessed ? (int32_t)guess : translate(group, rank, everyone);
    free_group(group);
    free_group(everyone);
    errno = saved;
    return found;
}

int32_t ranks_translate(const struct communicator *communicator, int rank)
{
    if (!world)
        return PEER_OTHER;
    if (!communicator->number || (unsigned)(rank | world->size) >= RANK_MASK)
        return ask(communicator, rank);
    _Atomic uint64_t *entry = cache_entry(communicator, rank);
    uint64_t key = (uint64_t)communicator->number << RANK_BITS | (unsigned)rank;
    uint64_t known = atomic_load_explicit(entry, memory_order_relaxed);
    if (known >> RANK_BITS == key)
        return (int32_t)(known & RANK_MASK) - 1;
    int32_t found = ask(communicator, rank);
    *entry = key << RANK_BITS | (unsigned)(found + 1);
    return found;
}

/* Frees the group. The samples are evenly spaced, from the first member to the last. */
static uint64_t group_signature(word group, int size, int samples, int32_t ends[2])
{
    word everyone = get_group(pmpi.Comm_group, world->handle);
    uint64_t hash = hash_add(0, (uint64_t)size);
    int count = size < samples ? size : samples;
    for (int i = 0; i < count; i++) {
        int rank = i ? (int)((int64_t)i * (size - 1) / (count - 1)) : 0;
        ends[1] = translate(group, rank, everyone);
        if (i == 0)
            ends[0] = ends[1];
        hash = hash_add(hash, (uint64_t)ends[1]);
    }
    free_group(everyone);
    free_group(group);
    return hash;
}

uint64_t ranks_signature(struct communicator *communicator, int samples)
{
    if (!world)
        return 0;
    int32_t ends[2] = {0};
    int peers = communicator->peer_count;
    uint64_t hash = group_signature(peer_group(communicator), peers, samples, ends);
    communicator->first_peer = ends[0];
    communicator->stride = peers > 1 ? (ends[1] - ends[0]) / (peers - 1) : 0;
    /* A sum, since one side's local group is the other's remote group. */
    if (communicator->is_inter)
        hash += group_signature(get_group(pmpi.Comm_group, communicator->handle),
                                communicator->size, samples, ends);
    return hash_add(0, hash);
}
