#include "probe/tally.h"

#include <string.h>

_Static_assert(PROBE_MAX_SITES < 1 << TALLY_SITE_BITS, "an index needs free slots");
_Static_assert(PROBE_MAX_PEERS < 1 << TALLY_PEER_BITS, "an index needs free slots");

unsigned tally_add_site(struct tally *tally, unsigned function, word caller)
{
    struct probe_lane *lane = tally->lane;
    uint32_t count = lane->site_count;
    if (count >= TALLY_OWN_SITES)
        caller = 0;
    struct site_slot *slot = tally_site_slot(tally, function, caller);
    if (!slot->site) {
        struct probe_site *site = &lane->sites[count];
        site->return_address = caller;
        site->min_ticks = UINT64_MAX;
        site->kind = functions[function].kind;
        memcpy(site->function, functions[function].name, sizeof site->function);
        lane->site_count = ++count;
        *slot = (struct site_slot){(uint16_t)count, (uint16_t)function};
    }
    return slot->site;
}

struct probe_peer *tally_add_peer(struct tally *tally, enum flow flow, int32_t rank)
{
    struct probe_lane *lane = tally->lane;
    uint32_t count = lane->peer_count;
    if (count >= TALLY_OWN_PEERS)
        rank = PEER_OTHER;
    uint16_t *slot = tally_peer_slot(tally, flow, rank);
    if (!*slot) {
        lane->peers[count] = (struct probe_peer){.key = probe_peer_key(flow, rank)};
        lane->peer_count = ++count;
        *slot = (uint16_t)count;
    }
    return &lane->peers[*slot - 1];
}
