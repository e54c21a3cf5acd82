/* What the two halves of scene_judge share: that for messages, and that for communicators. */
#ifndef RANKPROF_ANALYSIS_STUCK_JUDGE_H
#define RANKPROF_ANALYSIS_STUCK_JUDGE_H

#include "analysis/stuck_scene.h"

/*
 * A communicator's members lie in the order of their counts of collectives, so those that a
 * collective lacks are the first few. Each member has two nodes, for any and for all of it and
 * those before it, which link to the previous member's. So one edge stands for any number of
 * members.
 */
struct team {
    uint32_t first, count; /* in the scene's members */
    uint32_t nodes;        /* the first of them; 0 until they are needed */
    bool complete;
    double began; /* the latest of its members' waits */
};

struct gathering_key {
    uint64_t communicator, sequence;
};

/* The ranks inside one collective: those in the first function that was seen, and the others. */
struct gathering {
    const char *calls[2];
    uint32_t nodes[2];
    double began;
};

DEFINE_MAP(teams, uint64_t, struct team);
DEFINE_MAP(gatherings, struct gathering_key, struct gathering);

struct judge {
    struct scene *scene;
    struct wait_graph *graph;
    struct teams teams;
    struct gatherings gatherings;
    bool one_host;
    uint64_t most_undelivered;               /* bytes, to any one rank */
    uint32_t unknown, unlisted, unfinalized; /* nodes */
};

static inline struct sighting *sighting_of(const struct judge *judge, uint32_t rank)
{
    return &judge->scene->ranks.items[rank];
}

static inline void doubt(struct sighting *sighting, const char *why)
{
    if (!sighting->doubt)
        sighting->doubt = why;
}

/* Casts doubt unless the waiter was still seen well after `began`, and after its own start. */
void require_overlap(const struct judge *judge, struct sighting *waiter, double began);

MUST_USE struct error *teams_find_all(struct judge *judge);

/* Links a rank to any or all of the first `count` members, and of those that no file names. */
MUST_USE struct error *team_link(struct judge *judge, uint32_t rank, struct team *team,
                                 uint32_t count, bool all);

/* For every wait, before any is linked. It ignores all but long, blocking collectives. */
MUST_USE struct error *gathering_join(struct judge *judge, uint32_t rank, const struct wait *wait);
MUST_USE struct error *collective_link(struct judge *judge, uint32_t rank, const struct wait *wait,
                                       struct team *team);
MUST_USE struct error *gatherings_note_mismatch(struct judge *judge);

#endif
