#include <math.h>

#include "base/scope.h"
#include "trace/builder.h"

/* Of --time's length: what the hosts' calendars can differ by without a warning. */
#define HARMLESS_SKEW_SHARE 0.02

DEFINE_MAP(numbers_by_world_rank, uint32_t, uint32_t);

bool trace_exists(const struct launch *launch)
{
    return launch->traced.count > 0;
}

uint64_t trace_size(const struct launch *launch)
{
    uint64_t bytes = 0;
    vector_for_each (number, &launch->traced) {
        AUTO(launch_trace) struct launch_trace file = {0};
        AUTO_ERROR struct error *error = launch_open_trace(launch, *number, &file);
        bytes += error ? 0 : file.size;
    }
    return bytes;
}

static void builder_destroy(struct trace_builder *builder)
{
    if (!builder)
        return;
    vector_for_each (notes, &builder->notes)
        u32_vector_deinit(&notes->streams);
    rank_notes_list_deinit(&builder->notes);
    host_timers_deinit(&builder->timers);
    timers_by_host_deinit(&builder->timers_by_host);
    site_names_deinit(&builder->sites);
    construct_names_deinit(&builder->constructs);
    communicator_ids_deinit(&builder->communicators);
    streams_deinit(&builder->streams);
    for (int gap = 0; gap < GAP_COUNT; gap++)
        spans_deinit(&builder->gaps[gap]);
    error_free(builder->first_damage);
    free(builder);
}

void trace_deinit(struct trace *trace)
{
    vector_for_each (rank, &trace->ranks) {
        vector_for_each (thread, &rank->threads)
            traced_thread_deinit(&thread->events);
        trace_threads_deinit(&rank->threads);
        traced_operations_deinit(&rank->operations);
        u32_vector_deinit(&rank->meetings);
    }
    vector_for_each (communicator, &trace->communicators)
        u32_vector_deinit(&communicator->members);
    trace_sites_deinit(&trace->sites);
    trace_constructs_deinit(&trace->constructs);
    trace_communicators_deinit(&trace->communicators);
    trace_ranks_deinit(&trace->ranks);
    trace_parties_deinit(&trace->parties);
    trace_meetings_deinit(&trace->meetings);
    builder_destroy(trace->builder);
    *trace = (struct trace){0};
}

static int compare_rank(const void *number, const void *rank)
{
    return COMPARE(*(const uint32_t *)number, ((const struct trace_rank *)rank)->number);
}

const struct trace_rank *trace_find_rank(const struct trace *trace, uint32_t number)
{
    const struct trace_ranks *ranks = &trace->ranks;
    if (number < ranks->count && ranks->items[number].number == number)
        return &ranks->items[number];
    return ranks->count
               ? bsearch(&number, ranks->items, ranks->count, sizeof *ranks->items, compare_rank)
               : NULL;
}

struct error *trace_add(struct trace *trace, struct profile *profile, const struct slice *slice)
{
    if (!trace->builder) {
        if (!(trace->builder = calloc(1, sizeof *trace->builder)))
            return error_no_memory();
        trace->started_unix_ns = profile->survey.started_unix_ns;
        TRY(room_plan(&trace->builder->room, profile));
    }
    return rank_load(trace, profile, slice);
}

/* Peers are MPI's numbers, and all else goes by the launcher's, which nearly always are the same.
 */
static struct error *renumber_peers(struct trace *trace)
{
    AUTO(numbers_by_world_rank) struct numbers_by_world_rank numbers = {0};
    struct numbers_by_world_rank_entry *entry;
    bool differ = false;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const uint32_t world_rank = trace->builder->notes.items[i].world_rank;
        TRY(numbers_by_world_rank_insert(&numbers, world_rank, &entry));
        entry->value = trace->ranks.items[i].number;
        differ |= entry->value != world_rank;
    }
    trace->builder->has_worlds = numbers.count < trace->ranks.count;
    vector_for_each (rank, &trace->ranks) {
        rank->is_matched &= !trace->builder->has_worlds;
        for (size_t i = 0; differ && i < rank->operations.count; i++) {
            int32_t *peer = &rank->operations.items[i].peer;
            entry = trace->builder->has_worlds
                        ? NULL
                        : numbers_by_world_rank_find(&numbers, (uint32_t)*peer);
            if (*peer >= 0)
                *peer = entry ? (int32_t)entry->value : PEER_OTHER;
        }
    }
    return NULL;
}

static void link_operations(struct trace *trace)
{
    vector_for_each (rank, &trace->ranks)
        vector_for_each (meeting, &rank->meetings)
            *meeting = TRACE_NONE;
    for (uint32_t i = 0; i < trace->meetings.count; i++) {
        const struct trace_meeting meeting = trace->meetings.items[i];
        for (uint32_t at = meeting.first; at < meeting.first + meeting.count; at++) {
            const struct trace_party party = trace->parties.items[at];
            trace->ranks.items[party.rank].meetings.items[party.operation] = i;
        }
    }
}

static void set_window(struct trace *trace, const struct selection *selection)
{
    const struct trace_room *room = &trace->builder->room;
    vector_for_each (rank, &trace->ranks) {
        trace->to = MAX(trace->to, rank->until);
        vector_for_each (thread, &rank->threads)
            trace->to = MAX(trace->to, thread->ended);
    }
    if (selection->timed) {
        trace->from = trace_time_of(selection->window.from);
        trace->to = MIN(trace->to, trace_time_of(selection->window.to));
    }
    if (room->drops_time) {
        trace->from = MAX(trace->from, room->from);
        trace->to = MIN(trace->to, room->to);
    }
    trace->from = MIN(trace->from, trace->to);
}

/* `calendars` has each rank's beginning before the alignment. */
static struct error *warn_of_calendars(const struct trace *trace,
                                       const struct u64_vector *calendars, struct profile *profile)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < calendars->count; i++) {
        const double moved =
            seconds_of(trace->ranks.items[i].began) - seconds_of(calendars->items[i]);
        least = fmin(least, moved);
        most = fmax(most, moved);
    }
    if (!profile->selection->timed || trace->from == trace->to ||
        most - least <= HARMLESS_SKEW_SHARE * seconds_of(trace->to - trace->from))
        return NULL;
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning,
                 "the hosts' calendars differ by %.3f s; --time is right for the trace's events, "
                 "but not for the thread time that shares are of",
                 most - least));
    return quality_warn(&profile->quality, warning);
}

struct error *trace_conclude(struct trace *trace, struct profile *profile)
{
    if (!trace->builder) {
        trace->shortfall = "no rank could be read";
        return NULL;
    }
    TRY(renumber_peers(trace));
    if (!trace->builder->has_worlds) {
        TRY(messages_pair(trace));
        TRY(collectives_gather(trace));
    }
    streams_deinit(&trace->builder->streams);
    vector_for_each (notes, &trace->builder->notes)
        u32_vector_deinit(&notes->streams);
    AUTO(u64_vector) struct u64_vector calendars = {0};
    vector_for_each (rank, &trace->ranks)
        TRY(u64_vector_push(&calendars, rank->began));
    TRY(clocks_align_hosts(trace));
    trace->builder->reversed = meetings_drop_reversed(trace);
    link_operations(trace);
    set_window(trace, profile->selection);
    TRY(shortfall_tell(trace, profile));
    TRY(warn_of_calendars(trace, &calendars, profile));
    builder_destroy(TAKE(trace->builder));
    return NULL;
}
