/*
 * Packs a launch alone, or with the other ranks of a launcher. Rank 0 depends on none of them: it
 * does any share that nobody has begun, or whose rank has fallen silent.
 */
#ifndef RANKPROF_PACKER_TEAM_H
#define RANKPROF_PACKER_TEAM_H

#include "packer/packer.h"
#include "record/identity.h"

struct team {
    struct identity identity;
    bool inherited; /* so the other ranks may be running something else, or nothing */
    uint64_t timeout_ns;
};

/* For rank 0, and for a process without a launcher. */
MUST_USE struct error *team_lead(const struct team *team, const struct packing *packing,
                                 struct receipt *receipt);

/* For any other rank. It fails only if rank 0 never shows up, since that may end the whole job. */
MUST_USE struct error *team_help(const struct team *team, const struct packing *packing,
                                 struct text_vector *warnings);

#endif
