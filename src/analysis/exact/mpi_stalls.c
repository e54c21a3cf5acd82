/* Finds for whom each MPI call waited, and until when. docs/waits.md defines the kinds. */
#include "analysis/exact/sweep.h"
#include "analysis/matching.h"
#include "base/scope.h"

#define MOST_PROBES 256
#define LINKS_AFTER_PROBE 8 /* those of other operations, before its receive */

struct comer {
    uint64_t time; /* 0 for none */
    uint32_t strand;
};

/* A collective, as far as the sweep has come. */
struct gathering {
    struct comer latest, root;
    struct comer finisher; /* the latest to enter the call that ends a non-blocking one */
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

static void note_finisher(struct finder *finder, const struct transit *transit)
{
    const struct strand *strand = &finder->course->strands.items[transit->strand];
    const struct links *links = &strand->links;
    const ptrdiff_t exit = 2 * (transit->call - strand->thread->events.calls.items) + 1;
    if (!links->count || transit->links != transit->links_end)
        return;
    for (const struct link *link = transit->links_end;
         link < links->items + links->count && link->moment == exit; link++) {
        const struct side side = side_of_link(finder->course, transit->strand, link);
        struct gatherings_entry *entry =
            side_is_message(side) ? NULL : gatherings_find(&finder->gatherings, side.meeting);
        if (entry)
            entry->value.finisher = (struct comer){transit->call->entered, transit->strand};
    }
}

/* Whether a call ended so soon after `time` that it must have been waiting for what came then. */
static bool ends_upon(const struct traced_call *call, uint64_t since, uint64_t time)
{
    return time < call->left &&
           call->left - time < subtract_or_zero(call->left, MAX(since, call->entered)) / 2;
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
    if (ends_upon(call, late.time, entry->value.finisher.time))
        late = entry->value.finisher;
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
    if (size_class(bytes) >= FIRST_LARGE_CLASS && end &&
        ends_upon(call, start->entered, end->entered))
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
    stall.from = call->entered;
    stall.to = MIN(stall.to, call->left);
    stall.station = course->site_stations.items[call->site];
    return stall.to > stall.from ? stalls_push(&strand->stalls, stall) : NULL;
}

static size_t probes_in_a_row(const struct course *course, const struct traced_calls *calls,
                              const struct traced_call *call)
{
    const struct traced_call *from = call, *to = call + 1;
    while (to - from < MOST_PROBES && to < calls->items + calls->count &&
           course_habit(course, to) == HABIT_PROBES)
        to++;
    while (to - from < MOST_PROBES && from > calls->items &&
           course_habit(course, from - 1) == HABIT_PROBES)
        from--;
    return (size_t)(to - from);
}

/* The trace does not say which message a probe found. It is that of the next receive, or of one of
 * the next few after as many probes. */
static struct stall await_probe(const struct course *course, const struct transit *transit)
{
    const struct strand *strand = &course->strands.items[transit->strand];
    const struct traced_call *call = transit->call;
    struct stall latest = {0};
    if (!strand->links.count)
        return latest;
    size_t probes = probes_in_a_row(course, &strand->thread->events.calls, call);
    const size_t left = (size_t)(strand->links.items + strand->links.count - transit->links_end);
    const size_t reach = MIN(left, 2 * probes + LINKS_AFTER_PROBE);
    for (size_t i = 0; i < reach && probes; i++) {
        const struct link *link = &transit->links_end[i];
        const struct side side = side_of_link(course, transit->strand, link);
        if (link->moment % 2 || side.operation->part != MEETING_RECEIVE)
            continue;
        probes--;
        const struct side other = side_opposite(course, side);
        const struct call_index index = other.operation->started;
        const struct stall stall = {.to = trace_call(other.events, index)->entered,
                                    .late = course_strand(course, other.rank, index.thread),
                                    .kind = WAIT_LATE_SENDER};
        if (stall.to > latest.to && stall.to <= call->left && stall.late != transit->strand)
            latest = stall;
    }
    return latest;
}

static struct error *leave(struct finder *finder, const struct transit *transit)
{
    struct course *course = finder->course;
    struct strand *strand = &course->strands.items[transit->strand];
    const struct traced_call *call = transit->call;
    const enum call_habit habit = course_habit(course, call);
    struct stall latest = {0};
    if (call->left == call->entered)
        return NULL;
    if (habit == HABIT_PROBES || habit == HABIT_PEEKS)
        latest = await_probe(course, transit);
    for (const struct link *link = transit->links; link != transit->links_end; link++) {
        const struct side side = side_of_link(course, transit->strand, link);
        const struct stall stall = side_is_message(side) ? await_message(course, call, side)
                                                         : await_collective(finder, call, side);
        if (stall.late != transit->strand && weight_of(stall, call) > weight_of(latest, call))
            latest = stall;
    }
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
        note_finisher(&finder, &transit);
        for (const struct link *link = transit.links; link != transit.links_end; link++) {
            const struct side side = side_of_link(course, transit.strand, link);
            if (!side_is_message(side))
                TRY(arrive(&finder, &transit, side));
        }
    }
    return NULL;
}
