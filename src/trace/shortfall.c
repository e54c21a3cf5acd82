/* Says what a trace lacks: the gravest thing as its shortfall, and all of them as warnings. */
#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "trace/builder.h"

/* Of the time in messages and collectives: what the clocks' error can make up without a warning. */
#define DOUBTFUL_SHARE 0.25

/* A clause with some ranks in the middle, and what follows from it. */
static const struct {
    const char *before, *after, *effect;
} words[GAP_COUNT] = {
    [GAP_FOREIGN] = {"the trace of ", " is from another run",
                     "it is left out, so put the right file in its place or delete it"},
    [GAP_UNREADABLE] = {"the trace of ", " cannot be read", "only the profile's samples are there"},
    [GAP_UNTRACED] = {"there is no trace of ", "", "only the profile's samples are there"},
    [GAP_NO_ROOM] = {"the trace of ", " did not fit in memory",
                     "only messages among the selected ranks are paired"},
    [GAP_IN_REGION] = {"--region cannot be applied to the trace of ", "",
                       "only the profile's samples are there"},
    [GAP_LIMITED] = {"the trace of ", " stopped at --trace-limit", NULL},
    [GAP_STOPPED] = {"the trace of ", " stopped early", NULL},
    [GAP_CUT] = {"the trace of ", " is cut short", NULL},
    [GAP_FILTERED] = {"--trace-filter left out calls of ", "",
                      "their time shows as time between calls"},
    [GAP_PAUSED] = {"pauses left out calls of ", "", "their messages cannot be paired"},
    [GAP_PAUSED_BY_MPI] = {"MPI_Pcontrol left out calls of ", "",
                           "their time shows as time between calls"},
    [GAP_UNMATCHED] = {"the trace of ", " lacks some messages",
                       "the others cannot be paired by their order"},
    [GAP_UNCOUNTED] = {"the MPI calls of ", " were not observed", "only samples are there"},
};

/* With no `effect` it is no warning. */
static struct error *tell_of_end(struct trace *trace, struct profile *profile, const char *clause,
                                 const char *effect)
{
    AUTO_FREE char *warning = NULL;
    if (!trace->shortfall)
        TRY(text_pool_intern(&profile->code.texts, clause, &trace->shortfall));
    if (!effect)
        return NULL;
    TRY(text_set(&warning, "%s; %s", clause, effect));
    return quality_warn(&profile->quality, warning);
}

/* The same for a lack that is there from the start. */
static struct error *tell(struct trace *trace, struct profile *profile, const char *clause,
                          const char *effect)
{
    trace->whole_until = 0;
    return tell_of_end(trace, profile, clause, effect);
}

static struct error *tell_gaps(struct trace *trace, struct profile *profile)
{
    const struct trace_builder *builder = trace->builder;
    AUTO_FREE char *clause = NULL;
    for (int gap = 0; gap < GAP_COUNT; gap++) {
        if (!builder->gaps[gap].count)
            continue;
        TRY(spans_name_ranks(&builder->gaps[gap], &clause));
        TRY(text_set(&clause, "%s%s%s", words[gap].before, clause, words[gap].after));
        if (gap == GAP_UNREADABLE)
            TRY(text_set(&clause, "%s (%s)", clause, builder->first_damage->message));
        /* The profile warns of a trace that ends early. */
        TRY(words[gap].effect ? tell(trace, profile, clause, words[gap].effect)
                              : tell_of_end(trace, profile, clause, NULL));
    }
    return NULL;
}

/* The profile has warned of ranks whose files are missing. */
static struct error *tell_absences(struct trace *trace, struct profile *profile)
{
    const uint64_t expected = MAX(profile->survey.expected, trace->builder->world_size);
    AUTO_FREE char *clause = NULL;
    if (trace->builder->has_worlds)
        TRY(tell(trace, profile, "the ranks are of several MPI worlds",
                 "no messages or collectives are paired"));
    if (trace->builder->room.drops_time)
        TRY(tell(trace, profile, "only the selected time fitted in memory",
                 "messages from long before it, or to long after it, are not paired"));
    if (trace->ranks.count >= expected)
        return NULL;
    TRY(text_set(&clause, "only %zu of %" PRIu64 " ranks %s", trace->ranks.count, expected,
                 trace->ranks.count == 1 ? "is there" : "are there"));
    return tell(trace, profile, clause, NULL);
}

struct unpaired {
    uint64_t messages, collectives;
    uint64_t unknown;    /* of those, on communicators whose creation was not seen */
    uint64_t unnumbered; /* of the collectives */
    uint64_t unreceived;
    uint64_t first; /* the time at which the first of the former two ended */
};

static void count_unpaired(const struct trace *trace, const struct trace_rank *rank,
                           struct unpaired *unpaired)
{
    for (size_t i = 0; i < rank->operations.count; i++) {
        const struct traced_operation *operation = &rank->operations.items[i];
        const uint32_t meeting = rank->meetings.items[i];
        if (operation->part == MEETING_NONE || operation->is_cancelled ||
            (meeting != TRACE_NONE && trace->meetings.items[meeting].is_whole))
            continue;
        /* A program that crashed, or posts its receives ahead, leaves some that met nobody. */
        const struct traced_call *completion = operation_completion(rank, operation);
        if (!completion)
            continue;
        if (operation->part != MEETING_SEND)
            unpaired->first = MIN(unpaired->first, completion->left);
        if (operation->part == MEETING_SEND)
            unpaired->unreceived++;
        else if (operation->part == MEETING_RECEIVE)
            unpaired->messages++;
        else
            unpaired->collectives++;
        unpaired->unnumbered += operation->part > MEETING_RECEIVE && !operation->sequence;
        unpaired->unknown += operation->communicator == TRACE_NONE;
    }
}

static struct error *tell_unpaired(struct trace *trace, struct profile *profile)
{
    struct unpaired unpaired = {.first = UINT64_MAX};
    AUTO_FREE char *clause = NULL;
    const bool is_explained = trace->shortfall;
    vector_for_each (rank, &trace->ranks)
        count_unpaired(trace, rank, &unpaired);
    trace->whole_until = MIN(trace->whole_until, unpaired.first);
    const uint64_t count = unpaired.messages + unpaired.collectives;
    if (count && !is_explained) {
        TRY(text_set(&clause, "%" PRIu64 " %s could not be paired", count,
                     !unpaired.collectives ? (count == 1 ? "receive" : "receives")
                     : unpaired.messages   ? "receives and collective calls"
                     : count == 1          ? "collective call"
                                           : "collective calls"));
        return tell_of_end(
            trace, profile, clause,
            unpaired.unknown ? "some are on communicators that were made past the probe"
            : unpaired.unnumbered == count
                ? "persistent collectives never are"
                : "their other sides are outside this launch, were called past the probe "
                  "or never came, or threads left their order open");
    }
    if (!unpaired.unreceived || is_explained)
        return NULL;
    TRY(text_set(&clause, "%" PRIu64 " %s sent, and not seen to be received", unpaired.unreceived,
                 unpaired.unreceived == 1 ? "message was" : "messages were"));
    return quality_warn(&profile->quality, clause);
}

static struct error *tell_reversed(struct trace *trace, struct profile *profile)
{
    AUTO_FREE char *clause = NULL;
    if (!trace->builder->reversed)
        return NULL;
    TRY(text_set(&clause, "%" PRIu64 " of the messages and collectives would end before they began",
                 trace->builder->reversed));
    return tell(trace, profile, clause,
                "they are left unpaired, since calls went past the probe or a host's clock jumped");
}

static struct error *warn_of_clocks(const struct trace *trace, struct profile *profile)
{
    size_t hosts = 0;
    vector_for_each (timer, &trace->builder->timers)
        hosts += timer->tick_ns != 0;
    if (hosts < 2)
        return NULL;
    if (isinf(trace->clock_error_s))
        return quality_warn(&profile->quality,
                            "some hosts exchanged no messages in both directions, so their times "
                            "may differ as much as their calendars do");
    const uint64_t error = trace_time_of(trace->clock_error_s);
    double all = 0, doubtful = 0;
    vector_for_each (rank, &trace->ranks)
        vector_for_each (thread, &rank->threads)
            vector_for_each (call, &thread->events.calls) {
                const enum call_kind kind = trace->sites.items[call->site].kind;
                if (kind == CALL_POINT_TO_POINT || kind == CALL_COLLECTIVE) {
                    all += (double)(call->left - call->entered);
                    doubtful += (double)MIN(call->left - call->entered, error);
                }
            }
    if (doubtful <= DOUBTFUL_SHARE * all)
        return NULL;
    AUTO_FREE char *warning = NULL;
    const bool is_small = error < 10 * MILLISECOND;
    TRY(text_set(
        &warning,
        "the hosts' clocks are known only to within %.0f %s, so up to %.0f%% of the time in "
        "messages and collectives cannot be told to be waiting or transfer",
        ceil(trace->clock_error_s * (is_small ? 1e6 : 1e3)), is_small ? "us" : "ms",
        100 * doubtful / all));
    return quality_warn(&profile->quality, warning);
}

struct error *shortfall_tell(struct trace *trace, struct profile *profile)
{
    if (!trace_exists(profile->launch))
        return tell(trace, profile,
                    launch_lost_traces(profile->launch) ? "the launch was packed without its trace"
                                                        : "the launch was not traced",
                    NULL);
    trace->whole_until = UINT64_MAX;
    vector_for_each (rank, &trace->ranks)
        if (rank->ending != TRACE_COMPLETE)
            trace->whole_until = MIN(trace->whole_until, rank->until);
    TRY(tell_gaps(trace, profile));
    TRY(tell_absences(trace, profile));
    TRY(tell_reversed(trace, profile));
    TRY(tell_unpaired(trace, profile));
    return warn_of_clocks(trace, profile);
}
