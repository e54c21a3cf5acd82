/*
 * The time between calls stays as it was. A call that communicates ends as soon as those that it
 * needs have started their parts. It needs only some that had done so in the real run, so the real
 * order of time is an order in which to replay.
 */
#include "analysis/exact/replay.h"

#include <math.h>

#include "analysis/exact/sweep.h"
#include "analysis/matching.h"
#include "base/scope.h"

/* The latest start so far, on the ideal clock, of two sets of a meeting's parties. */
struct readiness {
    uint64_t sources; /* a message's sender, or a broadcast's root */
    uint64_t others;
};

DEFINE_VECTOR(readinesses, struct readiness);

struct replay {
    const struct course *course;
    struct readinesses meetings;
    struct u64_vector leads; /* by strand: how far it is ahead of the real run */
    struct u64_vector ends;  /* likewise: when it finished */
};

static void replay_deinit(struct replay *replay)
{
    readinesses_deinit(&replay->meetings);
    u64_vector_deinit(&replay->leads);
    u64_vector_deinit(&replay->ends);
}

static uint64_t within(const struct course *course, uint64_t time)
{
    return MIN(MAX(time, course->from), course->to);
}

/* A small message needs no receiver, even if that happened to be there. */
static bool is_synchronous(const struct course *course, struct side side)
{
    const struct traced_call *start = trace_call(side.events, side.operation->started);
    return size_class(side.operation->sent) >= FIRST_LARGE_CLASS ||
           (start && strcasestr(course->trace.sites.items[start->site].name, "ssend"));
}

static uint64_t ready_at(const struct replay *replay, struct side side)
{
    const struct readiness *meeting = &replay->meetings.items[side.meeting];
    switch (side.operation->part) {
    case MEETING_RECEIVE:
    case MEETING_SPREAD_LEAF:
        return meeting->sources;
    case MEETING_SEND:
        return is_synchronous(replay->course, side) ? meeting->others : 0;
    case MEETING_SPREAD_ROOT:
    case MEETING_COLLECT_LEAF:
        return 0;
    default:
        return meeting->others;
    }
}

static void pass(struct replay *replay, const struct transit *transit)
{
    const struct course *course = replay->course;
    const struct traced_call *call = transit->call;
    const struct station *station = course_station(course, course->site_stations.items[call->site]);
    uint64_t *lead = &replay->leads.items[transit->strand];
    const uint64_t entered = within(course, call->entered) - *lead;
    const uint64_t real_left = within(course, call->left);
    uint64_t left = station->communicates ? entered : real_left - *lead;
    for (const struct link *link = transit->links; link != transit->links_end; link++) {
        const struct side side = side_of_link(course, transit->strand, link);
        const enum meeting_part part = side.operation->part;
        struct readiness *meeting = &replay->meetings.items[side.meeting];
        uint64_t *start = part == MEETING_SEND || part == MEETING_SPREAD_ROOT ? &meeting->sources
                                                                              : &meeting->others;
        if (transit->is_exit)
            left = MAX(left, ready_at(replay, side));
        else
            *start = MAX(*start, entered);
    }
    if (transit->is_exit)
        *lead = subtract_or_zero(real_left, left);
}

struct error *course_replay(const struct course *course, double *saved_s)
{
    *saved_s = NAN;
    vector_for_each (rank, &course->trace.ranks)
        if (trace_rank_has_several_callers(rank))
            return NULL;
    AUTO(replay) struct replay replay = {.course = course};
    AUTO(sweep) struct sweep sweep = {0};
    TRY(readinesses_resize(&replay.meetings, course->trace.meetings.count));
    TRY(u64_vector_resize(&replay.leads, course->strands.count));
    TRY(sweep_init(&sweep, course));
    /* As in the other efficiencies, a rank's run ends where it enters MPI_Finalize. */
    TRY(u64_vector_resize(&replay.ends, course->strands.count));
    for (struct transit transit; sweep_next(&sweep, &transit);) {
        if (!strcmp(course->trace.sites.items[transit.call->site].name, "MPI_Finalize"))
            replay.ends.items[transit.strand] = transit.call->entered;
        else
            pass(&replay, &transit);
    }
    uint64_t real = 0, ideal = 0;
    for (size_t i = 0; i < course->strands.count; i++) {
        const struct strand *strand = &course->strands.items[i];
        const uint64_t end = replay.ends.items[i];
        const struct traced_calls *calls = &strand->thread->events.calls;
        if (!calls->count)
            continue;
        const uint64_t last = within(course, end ? end : calls->items[calls->count - 1].left);
        real = MAX(real, last);
        ideal = MAX(ideal, last - replay.leads.items[i]);
    }
    *saved_s = seconds_of(real - ideal);
    return NULL;
}
