/*
 * All ranks' meetings, with what led to them; see format/rank_meetings.h. Times are seconds, on
 * each host's own clock. The more ranks there are, the fewer are kept of each.
 */
#ifndef RANKPROF_ANALYSIS_MEETINGS_H
#define RANKPROF_ANALYSIS_MEETINGS_H

#include "analysis/clocks.h"
#include "analysis/delay.h"
#include "profile/profile.h"

/* A call site, on whichever rank. */
struct spot_key {
    uint32_t place, call;
};

struct spot {
    uint32_t path;
    bool communicates;
    double selected_s, wait_s;
};

/* Whether the time of such a call is waiting or transfer. MPI_Init's and a file's is neither. */
static inline bool call_communicates(enum call_kind kind)
{
    return kind != CALL_OTHER && kind != CALL_FILE && kind != CALL_LIFETIME;
}

/* One thread's calls at one spot. */
struct post {
    uint32_t rank, spot;
    uint32_t number, thread; /* as in --rank and --thread, if it is selected */
    bool is_selected;
    double time_s; /* in calls that returned */
    double wait_s, error_s;
};

struct attender {
    uint32_t host;
    bool is_present, is_numbered;
    uint32_t receives, too_early; /* that were matched; that ended before their send began */
    double threshold_s;
    double no_cpu_s; /* of the threads that call MPI, if that is notable */
};

/* What one stretch of a class spends at one path. */
struct outlay {
    uint32_t path;
    float seconds, variance;
};

struct stretch {
    uint32_t post; /* whose call ends it */
    uint32_t first_outlay, outlay_count;
};

struct step {
    uint32_t stretch;
    float count, outside_s, inside_s;
};

struct meeting {
    uint64_t channel; /* a message's sender and receiver, or a communicator's id */
    double left;
    float lasted, posted, interval, roughness; /* the first three count back from `left` */
    uint32_t number, post, members, operations;
    uint32_t first_step;
    uint8_t steps, steps_after_start, part, size_class;
    bool joins_call; /* it ended in the same call as the one before */
};

DEFINE_MAP(spots, struct spot_key, struct spot);
DEFINE_VECTOR(posts, struct post);
DEFINE_VECTOR(attenders, struct attender);
DEFINE_VECTOR(outlays, struct outlay);
DEFINE_VECTOR(stretches, struct stretch);
DEFINE_VECTOR(steps, struct step);
DEFINE_VECTOR(meeting_list, struct meeting);

/* All zeroes is empty. */
struct meetings {
    struct attenders ranks; /* by world rank */
    struct clocks clocks;
    struct spots spots;
    struct posts posts;
    struct stretches stretches;
    struct outlays outlays;
    struct steps steps;
    struct meeting_list list; /* each thread's are in the order of time */
    double unpaired_s; /* by holdups_find: selected time in calls whose partners left no record */
};

/* For a slice that is `counted`, and whose rank has meetings. */
MUST_USE struct error *meetings_add(struct meetings *all, struct profile *profile,
                                    const struct slice *slice);
void meetings_deinit(struct meetings *all);

static inline bool meeting_is_message(const struct meeting *meeting)
{
    return meeting->part == MEETING_SEND || meeting->part == MEETING_RECEIVE;
}

static inline uint32_t meeting_rank(const struct meetings *all, const struct meeting *meeting)
{
    return all->posts.items[meeting->post].rank;
}

static inline uint32_t meeting_host(const struct meetings *all, const struct meeting *meeting)
{
    return all->ranks.items[meeting_rank(all, meeting)].host;
}

/* One party's wait for another, as found in one meeting. */
struct holdup {
    uint32_t waiter, late; /* index the meetings */
    uint32_t group;        /* for sorting */
    float wait_s;
    float behind_s;   /* from the waiter's entry to the late one's arrival */
    float weight;     /* how many like it it stands for */
    uint8_t kind;     /* enum wait_kind */
    bool needed_call; /* the late one had started, but had to enter MPI again to get on */
    bool is_partial;  /* some other operation of the call was not kept */
};

DEFINE_VECTOR(holdups, struct holdup);

#endif
