/* From a communicator's ranks to the world's. */
#ifndef RANKPROF_PROBE_RANKS_H
#define RANKPROF_PROBE_RANKS_H

#include "probe/communicators.h"

int32_t ranks_translate(const struct communicator *communicator, int rank);

/* PEER_OTHER for a rank that is out of range or outside this world, or with no communicator. */
static inline int32_t ranks_in_world(const struct communicator *communicator, int rank)
{
    if (UNLIKELY(!communicator || (unsigned)rank >= (unsigned)communicator->peer_count))
        return PEER_OTHER;
    return communicator->has_world_order ? rank : ranks_translate(communicator, rank);
}

/* A hash of the sizes and of up to `samples` members of each group, which all members compute
 * alike; 0 if there is no world. It also sets the guess at the peers. */
uint64_t ranks_signature(struct communicator *communicator, int samples);
#define RANKS_MAX_SAMPLES 32

/* Drops what is cached of a communicator, before its number is used again. */
void ranks_forget(const struct communicator *communicator);

#endif
