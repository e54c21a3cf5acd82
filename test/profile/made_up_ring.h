/*
 * A made-up launch with meetings. In each round every rank relaxes for a millisecond, exchanges
 * messages with its two neighbours in a ring, and smooths for half as long. A slow rank first
 * spends RING_FAULT_S in fix_edges.
 */
#ifndef RANKPROF_TEST_PROFILE_MADE_UP_RING_H
#define RANKPROF_TEST_PROFILE_MADE_UP_RING_H

#include "made_up.h"

#define RING_FAULT_S 3e-4
#define RING_TRANSFER_S 2e-5

struct ring {
    uint32_t ranks, rounds;
    uint32_t ranks_per_host; /* 0 for all. Hosts' clocks differ in their starts and their rates. */
    bool reduces;            /* at the end of each round */
    bool (*is_slow)(uint32_t rank, uint32_t round);
    void (*amend)(struct rank *rank); /* before it is saved; or NULL */
};

/* The seconds that were spent waiting, by the definitions. */
struct ring_truth {
    double halo_s, reduce_s;
};

struct ring_truth save_ring(struct ring ring);

#endif
