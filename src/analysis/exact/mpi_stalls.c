/* Finds for whom each MPI call waited, and until when. docs/waits.md defines the kinds. */
#include "analysis/exact/sweep.h"
#include "analysis/matching.h"
#include "base/scope.h"

#define LOOKS_BACK 2 /* a probe or a polling loop lies within so many calls before the receive */

struct comer {
    uint64_t time; /* 0 for none */
    uint32_t strand;
};

/* A collective, as far as the sweep has come. */
struct gathering {
    struct comer latest, root;
    uint64_t since;
    uint32_t arrived;
};

DEFINE_MAP(gatherings, uint32_t, struct gathering);

struct finder {
    struct course *course;
    struct gatherings gatherings; /* by meeting */
    struct u64_vector levels;     /* by communicator: when its members last came together */
};

static void finder_deinit(struct finder *finder)
{
    gatherings_deinit(&finder->gatherings);
    u64_vector_deinit(&finder->levels);
}

static struct error *arrive(struct finder *finder, const struct transit *transit, struct side side)
{
    struct course *course = finder->course;
    const struct traced_operation *operation = side.operation;
    struct gatherings_entry *entry;
    TRY(gatherings_insert(&finder->gatherings, side.meeting, &entry));
    struct gathering *gathering = &entry->value;
    gathering->latest = (struct comer){transit->call->entered, transit->strand};
    if (operation->part == MEETING_SPREAD_ROOT)
        gathering->root = gathering->latest;
    if (operation->communicator == TRACE_NONE)
        return NULL;
    uint64_t *level = &finder->levels.items[operation->communicator];
    gathering->since = *level;
    /* A non-blocking one holds nobody back. */
    if (++gathering->arrived < course->trace.meetings.items[side.meeting].count ||
        !side_needs_all(side) || operation->started.call != operation->ended.call)
        return NULL;
    *level = transit->call->entered;
    return gathering->arrived == course->trace.ranks.count
               ? u64_vector_push(&course->levels, *level)
               : NULL;
}

static struct stall await_collective(const struct finder *finder, const struct traced_call *call,
                                     struct side side)
{
    const struct gatherings_entry *entry = gatherings_find(&finder->gatherings, side.meeting);
    if (!entry)
        return (struct stall){0};
    struct comer late = entry->value.latest;
    /* One that came long before the call's end is not what let it end, unless it had to come. */
    if (!side_needs_all(side) && side.operation->part != MEETING_COLLECT_ROOT &&
        call->left - late.time > (call->left - call->entered) / 2)
        late = entry->value.root;
    return (struct stall){.to = late.time,
                          .since = entry->value.since,
                          .late = late.strand,
                          .kind = wait_kind_of(side.operation->part)};
}

static struct stall await_message(const struct course *course, const struct traced_call *call,
                                  struct side side)
{
    const struct side other = side_opposite(course, side);
    const bool receives = side.operation->part == MEETING_RECEIVE;
    const uint64_t bytes = (receives ? other : side).operation->sent;
    struct call_index index = other.operation->started;
    const struct traced_call *start = trace_call(other.events, index);
    const struct traced_call *end = trace_call(other.events, other.operation->ended);
    if (!start || (!receives && start->entered > call->left))
        return (struct stall){0};
    if (size_class(bytes) >= FIRST_LARGE_CLASS && end && end->entered < call->left &&
        call->left - end->entered <
            subtract_or_zero(call->left, MAX(start->entered, call->entered)) / 2)
        index = other.operation->ended;
    return (struct stall){.to = MIN(trace_call(other.events, index)->entered, call->left),
                          .late = course_strand(course, other.rank, index.thread),
                          .kind = wait_kind_of(side.operation->part)};
}

static double weight_of(struct stall stall, const struct traced_call *call)
{
    const double lasted = (double)stall.to - (double)call->entered;
    return stall.kind == WAIT_LATE_RECEIVER && lasted > 0 ? SEND_HANDICAP * lasted : lasted;
}

static struct error *add_stall(struct course *course, struct strand *strand,
                               const struct traced_call *call, struct stall stall)
{
    const struct stalls *stalls = &strand->stalls;
    stall.from = call->entered;
    stall.to = MIN(stall.to, call->left);
    stall.station = course->site_stations.items[call->site];
    if (stall.to <= stall.from ||
        (stalls->count && stalls->items[stalls->count - 1].to > stall.from))
        return NULL;
    return stalls_push(&strand->stalls, stall);
}

/* A probe, or a tight loop of tests, does the waiting of the call that then takes the message. */
static struct error *wait_before(struct course *course, struct strand *strand,
                                 const struct traced_call *call, struct stall stall)
{
    const struct traced_call *first = strand->thread->events.calls.items;
    for (const struct traced_call *at = call; at > first && call - at < LOOKS_BACK;) {
        const char *name = course->trace.sites.items[(--at)->site].name;
        const bool probes = !strcmp(name, "MPI_Probe") || !strcmp(name, "MPI_Mprobe");
        if (at->repeats > 1 || (probes && stall.kind == WAIT_LATE_SENDER && stall.to <= at->left))
            return add_stall(course, strand, at, stall);
    }
    return NULL;
}

static struct error *leave(struct finder *finder, const struct transit *transit)
{
    struct course *course = finder->course;
    struct strand *strand = &course->strands.items[transit->strand];
    const struct traced_call *call = transit->call;
    struct stall latest = {0};
    for (const struct link *link = transit->links; link != transit->links_end; link++) {
        const struct side side = side_of_link(course, transit->strand, link);
        const struct stall stall = side_is_message(side) ? await_message(course, call, side)
                                                         : await_collective(finder, call, side);
        if (stall.late != transit->strand && weight_of(stall, call) > weight_of(latest, call))
            latest = stall;
    }
    if (!latest.to)
        return NULL;
    TRY(wait_before(course, strand, call, latest));
    return add_stall(course, strand, call, latest);
}

struct error *course_find_mpi_stalls(struct course *course)
{
    AUTO(finder) struct finder finder = {.course = course};
    AUTO(sweep) struct sweep sweep = {0};
    TRY(u64_vector_resize(&finder.levels, course->trace.communicators.count));
    TRY(sweep_init(&sweep, course));
    for (struct transit transit; sweep_next(&sweep, &transit);) {
        if (transit.is_exit) {
            TRY(leave(&finder, &transit));
            continue;
        }
        for (const struct link *link = transit.links; link != transit.links_end; link++) {
            const struct side side = side_of_link(course, transit.strand, link);
            if (!side_is_message(side))
                TRY(arrive(&finder, &transit, side));
        }
    }
    return NULL;
}
