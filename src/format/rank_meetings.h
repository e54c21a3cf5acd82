/*
 * What tells waiting in MPI from transfer, and finds its cause. A part of `struct rank`.
 *
 * A meeting is a message or a collective operation. Its parties number it alike, and keep it if
 * its interval is at least the threshold times meeting_draw(number). So they keep the same ones
 * without talking, and always those that took long. A stretch is the time between two calls.
 * The interval includes the last meeting, since a party that is slow to leave that is waited for.
 *
 *   interval ───────────────────────────────────────────────────┐
 *                               posted ─────────────────────────┤
 *                                                   lasted ─────┤
 *     ───┤ stretch │call│ stretch │ MPI_Irecv │ stretch │ MPI_Wait │
 *   last meeting  steps before the start       steps after it   left
 */
#ifndef RANKPROF_FORMAT_RANK_MEETINGS_H
#define RANKPROF_FORMAT_RANK_MEETINGS_H

#include "base/vector.h"
#include "format/mpi_kinds.h"

/* One thread's stretches that ended at one site and were of about one length. */
struct rank_stretches {
    uint32_t thread, site;
    uint64_t count, time; /* of those that were logged: all but the shortest are */
};

/* The samples that fell in them. They can be thinned, which raises their values. */
struct rank_stretch_hit {
    uint32_t stretches, node, metric;
    uint64_t samples, value;
};

#define STEP_COUNT_UNIT 8   /* one stretch */
#define STEP_TIME_UNIT 4096 /* a meeting's interval */
#define MEETING_MAX_STEPS 64

/* Some stretches of one class, and the calls that ended them. */
struct rank_step {
    uint32_t stretches;
    uint32_t count;
    uint32_t outside, inside; /* the time between calls, and in them */
};

/* One party's view. Its steps follow those of the meeting before, and go back in time. */
struct rank_meeting {
    uint32_t part; /* enum meeting_part */
    uint32_t thread, site;
    uint64_t partner; /* a message's peer in the world, or else the communicator's id */
    uint32_t members; /* of that communicator */
    uint32_t number;  /* from 1, in its stream with that peer and direction, or among collectives */
    uint32_t size_class;
    uint32_t operations; /* that the same call waited for */
    uint64_t left, lasted, posted, interval;
    uint32_t steps, steps_after_start;
    uint32_t roughness; /* how far out the steps' times may be, in their unit */
    uint32_t context;   /* of named regions, of the call; stored with those */
};

DEFINE_VECTOR(rank_stretch_list, struct rank_stretches);
DEFINE_VECTOR(rank_stretch_hits, struct rank_stretch_hit);
DEFINE_VECTOR(rank_steps, struct rank_step);
DEFINE_VECTOR(rank_meeting_list, struct rank_meeting);

/* Times are in beats of a clock that the ranks of a host share. */
struct rank_meetings {
    uint64_t beats_per_ks; /* in 1,000 seconds; 0 if nothing here was recorded */
    uint64_t started;      /* the clock at the program's start */
    uint64_t threshold;
    uint64_t unnumbered; /* 1 if the numbers of its messages cannot be trusted */
    struct rank_stretch_list stretches;
    struct rank_stretch_hits hits;
    struct rank_meeting_list list;
    struct rank_steps steps;
};

static inline void rank_meetings_deinit(struct rank_meetings *meetings)
{
    rank_stretch_list_deinit(&meetings->stretches);
    rank_stretch_hits_deinit(&meetings->hits);
    rank_meeting_list_deinit(&meetings->list);
    rank_steps_deinit(&meetings->steps);
    *meetings = (struct rank_meetings){0};
}

/* The highest threshold at which it is kept. */
static inline double rank_meeting_priority(const struct rank_meeting *meeting)
{
    return (double)meeting->interval * 0x1p32 / meeting_draw(meeting->number);
}

/* The lowest, from the present one, that leaves no more than `most`. */
MUST_USE struct error *rank_meetings_threshold(const struct rank_meetings *meetings, size_t most,
                                               uint64_t *threshold);

/* Raises the threshold to that, and drops the meetings below it. */
MUST_USE struct error *rank_meetings_thin(struct rank_meetings *meetings, size_t most);

/* What a report keeps of all ranks together. */
#define LAUNCH_MOST_MEETINGS ((size_t)3 << 20)
#define LAUNCH_MOST_HITS ((size_t)6 << 20)

/* Leaves about one rank's share of that, so that a large job writes nothing in vain. */
MUST_USE struct error *rank_meetings_fit(struct rank_meetings *meetings, uint64_t rank,
                                         uint64_t ranks);

#endif
