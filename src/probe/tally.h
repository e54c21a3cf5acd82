/* One thread's counts: its lane, and private indexes into the lane's lists. */
#ifndef RANKPROF_PROBE_TALLY_H
#define RANKPROF_PROBE_TALLY_H

#include "probe/functions.h"
#include "probe/hash.h"

#define TALLY_SITE_BITS 13
#define TALLY_PEER_BITS 16

/* The rest of each list is kept for the "other" entries. */
#define TALLY_OWN_SITES (PROBE_MAX_SITES - MAX_FUNCTIONS)
#define TALLY_OWN_PEERS (PROBE_MAX_PEERS - FLOW_COUNT)

/* Starts as zeroes and a fresh lane. An index holds places in a list plus 1, by open addressing. */
struct tally {
    struct probe_lane *lane;
    struct site_slot {
        uint16_t site, function;
    } site_index[1 << TALLY_SITE_BITS];
    uint16_t peer_index[1 << TALLY_PEER_BITS];
};

RARE unsigned tally_add_site(struct tally *tally, unsigned function, word caller);
RARE struct probe_peer *tally_add_peer(struct tally *tally, enum flow flow, int32_t rank);

/* The site's slot, or the free one where it belongs. */
static inline struct site_slot *tally_site_slot(struct tally *tally, unsigned function, word caller)
{
    for (unsigned at = hash_bits(caller + function, TALLY_SITE_BITS);; at++) {
        struct site_slot *slot = &tally->site_index[at % (1 << TALLY_SITE_BITS)];
        if (UNLIKELY(!slot->site) ||
            LIKELY(slot->function == function &&
                   tally->lane->sites[slot->site - 1].return_address == caller))
            return slot;
    }
}

/* The site's place in the lane, plus 1. */
static inline unsigned tally_site(struct tally *tally, unsigned function, word caller)
{
    unsigned site = tally_site_slot(tally, function, caller)->site;
    return site ? site : tally_add_site(tally, function, caller);
}

static inline uint16_t *tally_peer_slot(struct tally *tally, enum flow flow, int32_t rank)
{
    const uint32_t key = probe_peer_key(flow, rank);
    for (unsigned at = hash_bits(key, TALLY_PEER_BITS);; at++) {
        uint16_t *slot = &tally->peer_index[at % (1 << TALLY_PEER_BITS)];
        if (UNLIKELY(!*slot) || LIKELY(tally->lane->peers[*slot - 1].key == key))
            return slot;
    }
}

static inline void tally_peer(struct tally *tally, enum flow flow, int32_t rank, uint64_t bytes)
{
    unsigned place = *tally_peer_slot(tally, flow, rank);
    struct probe_peer *peer =
        place ? &tally->lane->peers[place - 1] : tally_add_peer(tally, flow, rank);
    peer->traffic.messages++;
    peer->traffic.bytes += bytes;
}

static inline void tally_size(struct tally *tally, enum traffic_kind kind, uint64_t bytes)
{
    struct probe_traffic *traffic = &tally->lane->sizes[kind][size_class(bytes)];
    traffic->messages++;
    traffic->bytes += bytes;
}

#endif
