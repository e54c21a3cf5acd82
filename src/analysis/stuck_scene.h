/*
 * The last picture of every rank, on one clock: what --stuck works from.
 *
 *     scene_add, for each rank
 *     scene_judge
 *     scene_headline
 */
#ifndef RANKPROF_ANALYSIS_STUCK_SCENE_H
#define RANKPROF_ANALYSIS_STUCK_SCENE_H

#include "analysis/stuck_graph.h"
#include "profile/profile.h"

#define SCENE_MAX_RANKS (1 << 21)
/* A shorter wait is everyday business, and what it waits for may be on its way. */
#define LONG_WAIT_S 1.0

/* In the order of the table: causes first. */
enum activity {
    ACTIVITY_CRASHED,
    ACTIVITY_DEADLOCKED,
    ACTIVITY_EXITED,
    ACTIVITY_KILLED, /* long before the others, or in MPI_Abort */
    ACTIVITY_FINALIZED,
    ACTIVITY_COMPUTING,
    ACTIVITY_SLEEPING,
    ACTIVITY_POLLING,
    ACTIVITY_TRANSFERRING,
    ACTIVITY_IN_MPI, /* and waits for nobody known */
    ACTIVITY_UNSEEN,
    ACTIVITY_WAITING,
    ACTIVITY_BEHIND_DEADLOCK,
};

/* What the ranks of one row share. Texts are interned, and places index the code's. */
struct spot {
    const char *call;       /* or NULL */
    const char *ending;     /* only where it is the activity: a launcher kills ranks unevenly */
    uint32_t place, caller; /* PATH_ROOT if not known */
    enum activity activity;
    enum outlook outlook;
};

struct sighting {
    struct spot spot;
    const char *ending; /* such as "SIGKILL" or "status 3"; NULL while unfinished */
    const char *doubt;  /* why its own wait proves nothing, or NULL */
    double since, seen; /* seconds on the launch's clock; NAN if not known */
    double began;       /* of its latest wait, if several threads wait */
    uint32_t first_wait, wait_count;
    bool counted, exited, failed, asleep, finalizing, finalized, lists_communicators;
    bool posts_sends, posts_receives;         /* that can be under way behind another call */
    uint64_t bytes_addressed, bytes_received; /* point-to-point, to this rank */
    uint64_t bytes_sent;
    bool empty_addressed; /* a rank that sends empty messages has sent it something */
};

struct wait {
    struct awaited awaited;
    const char *call; /* NULL if it waits for a request, which another call began */
};

struct member {
    struct rank_communicator communicator;
    uint32_t rank;
};

DEFINE_VECTOR(sightings, struct sighting);
DEFINE_VECTOR(waits, struct wait);
DEFINE_VECTOR(members, struct member);

/* Different functions that were called as one collective. */
struct mismatch {
    const char *calls[2];
    struct u32_vector ranks[2]; /* the second are in any function but the first */
};

/* All zeroes is an empty one. Its texts are the profile's. */
struct scene {
    struct sightings ranks; /* by number */
    struct waits waits;
    struct members members;
    double newest, oldest; /* of the pictures */
    bool any_seen, any_counted, any_posts_sends;
    bool bytes_missing;       /* from some rank's counts */
    struct wait_graph graph;  /* its first nodes are the ranks */
    struct mismatch mismatch; /* the first one, if any */
};

void scene_deinit(struct scene *scene);

MUST_USE struct error *scene_add(struct scene *scene, struct profile *profile,
                                 const struct slice *slice);

/* Once. Settles each rank's activity and outlook. */
MUST_USE struct error *scene_judge(struct scene *scene, bool one_host);

/* The cause in one sentence. Sets `*text` as text_set does. */
MUST_USE struct error *scene_headline(struct scene *scene, const struct code *code, char **text);

static inline double sighting_seconds(const struct sighting *sighting)
{
    return sighting->seen - sighting->since;
}

#endif
