/* Adds one rank to a trace: its trace file if that is sound, and else its timeline's samples. */
#include <errno.h>

#include "base/scope.h"
#include "trace/builder.h"

/* One recorder writes both files, and notes the program's start in each. */
#define SAME_START_NS (20 * MILLISECOND)

static bool is_of_this_run(const struct rank_trace *file, const struct rank_info *info)
{
    const uint64_t started = file->beacons.items[0].unix_ns;
    return file->names.info.rank == info->rank && !strcmp(file->names.info.host, info->host) &&
           MAX(started, info->started_unix_ns) - MIN(started, info->started_unix_ns) <
               SAME_START_NS;
}

static struct error *read_file(const struct launch *launch, uint32_t number,
                               struct rank_trace *file)
{
    AUTO(launch_trace) struct launch_trace source = {0};
    TRY(launch_open_trace(launch, number, &source));
    struct error *error = rank_trace_read(source.fd, source.offset, source.size, file);
    return error && error->errnum != ENOMEM ? error_wrap(error, "%s", source.name) : error;
}

/* Sets `is_traced` if there is a file to use, and notes why if not. */
static struct error *find_file(struct trace_builder *builder, const struct launch *launch,
                               const struct slice *slice, struct trace_rank *rank,
                               struct rank_trace *file)
{
    if (!launch_has_trace(launch, rank->number))
        return spans_add(&builder->gaps[GAP_UNTRACED], rank->number);
    if (slice->region)
        return spans_add(&builder->gaps[GAP_IN_REGION], rank->number);
    if (builder->room.drops_ranks && !rank->is_selected)
        return spans_add(&builder->gaps[GAP_NO_ROOM], rank->number);
    AUTO_ERROR struct error *damage = read_file(launch, rank->number, file);
    if (damage && damage->errnum == ENOMEM)
        return TAKE(damage);
    if ((rank->is_traced = !damage && is_of_this_run(file, &slice->rank.info)))
        return NULL;
    rank_trace_deinit(file);
    *file = (struct rank_trace){0};
    const enum gap gap = damage ? GAP_UNREADABLE : GAP_FOREIGN;
    if (!builder->first_damage)
        builder->first_damage = TAKE(damage);
    return spans_add(&builder->gaps[gap], rank->number);
}

/* One that names only what the program never did leaves the trace whole. The profile has all. */
static bool filter_took_effect(const struct rank_trace *file, const struct rank *rank)
{
    uint64_t counted = 0, traced = 0, regions = 0;
    vector_for_each (thread, &rank->threads)
        vector_for_each (calls, &thread->mpi.calls)
            counted += calls->calls;
    vector_for_each (thread, &file->threads) {
        regions += thread->regions.count;
        vector_for_each (call, &thread->calls)
            traced += call->repeats;
    }
    return file->ending != TRACE_COMPLETE || rank->info.ending == RANK_UNFINISHED ||
           counted != traced || (rank->openmp.constructs.count && !regions);
}

static struct error *note_gaps(struct trace_builder *builder, const struct profile *profile,
                               const struct slice *slice, const struct rank_trace *file)
{
    const struct rank_mpi *mpi = &slice->rank.mpi;
    const bool has[GAP_COUNT] = {
        [GAP_LIMITED] = file->ending == TRACE_LIMITED,
        [GAP_STOPPED] = file->ending == TRACE_STOPPED,
        [GAP_CUT] = file->ending == TRACE_CUT,
        [GAP_FILTERED] = file->filter && filter_took_effect(file, &slice->rank),
        [GAP_PAUSED] = file->is_paused && !mpi->paused,
        [GAP_PAUSED_BY_MPI] = file->is_paused && mpi->paused,
        [GAP_UNMATCHED] = file->is_unmatched,
        [GAP_UNCOUNTED] = mpi->probe != RANK_PROBE_COUNTED && mpi->probe != RANK_PROBE_IDLE &&
                          !file->operations.count && profile->survey.expected > 1,
    };
    for (int gap = 0; gap < GAP_COUNT; gap++)
        if (has[gap])
            TRY(spans_add(&builder->gaps[gap], slice->number));
    return NULL;
}

static struct error *load_events(struct trace *trace, struct profile *profile,
                                 const struct slice *slice, struct rank_trace *file)
{
    struct trace_builder *builder = trace->builder;
    struct trace_rank *rank = &trace->ranks.items[trace->ranks.count - 1];
    struct rank_notes *notes = &builder->notes.items[trace->ranks.count - 1];
    AUTO(u32_vector) struct u32_vector communicators = {0};
    rank->ending = file->ending;
    notes->is_finished = file->ending == TRACE_COMPLETE && slice->rank.mpi.finalized;
    rank->is_matched = !file->is_unmatched;
    rank->began = file->beacons.items[0].ticks;
    rank->until = MAX(file->until, rank->began);
    TRY(note_gaps(builder, profile, slice, file));
    TRY(threads_take(rank, file, slice, profile));
    timer_convert(&builder->timers.items[notes->timer], trace->started_unix_ns, rank);
    threads_set_lifetimes(rank, slice);
    TRY(names_translate(trace, profile, slice, &file->names, rank));
    TRY(communicators_join(trace, file, rank->number, &communicators));
    TRY(streams_number(trace, &communicators));
    if (builder->room.drops_time)
        TRY(rank_cut_to_window(rank, notes, &builder->room));
    return room_charge(&builder->room, rank);
}

static struct error *load_timeline(struct trace *trace, struct profile *profile,
                                   const struct slice *slice, struct trace_rank *rank)
{
    const struct rank_info *info = &slice->rank.info;
    rank->ending = info->ending == RANK_UNFINISHED ? TRACE_CUT : TRACE_COMPLETE;
    rank->began =
        MIN(subtract_or_zero(info->started_unix_ns, trace->started_unix_ns), TRACE_LATEST);
    rank->until = rank->began + MIN(info->wall_ns, TRACE_LATEST);
    TRY(threads_take(rank, &(struct rank_trace){0}, slice, profile));
    if (rank->is_selected || !trace->builder->room.drops_ranks)
        TRY(threads_add_moments(rank, slice, &profile->code));
    threads_set_lifetimes(rank, slice);
    return room_charge(&trace->builder->room, rank);
}

struct error *rank_load(struct trace *trace, struct profile *profile, const struct slice *slice)
{
    struct trace_builder *builder = trace->builder;
    TRY(rank_notes_list_resize(&builder->notes, trace->ranks.count + 1));
    TRY(trace_ranks_resize(&trace->ranks, trace->ranks.count + 1));
    struct trace_rank *rank = &trace->ranks.items[trace->ranks.count - 1];
    struct rank_notes *notes = &builder->notes.items[trace->ranks.count - 1];
    rank->number = slice->number;
    rank->is_selected = spans_admit(&profile->selection->ranks, rank->number);
    TRY(text_pool_intern(&profile->code.texts, slice->rank.info.host, &rank->host));

    AUTO(rank_trace) struct rank_trace file = {0};
    TRY(find_file(builder, profile->launch, slice, rank, &file));
    const struct rank_mpi *mpi = file.names.mpi.world_size ? &file.names.mpi : &slice->rank.mpi;
    const bool in_world = mpi->world_rank < mpi->world_size && mpi->world_size <= RANK_MAX_RANKS;
    notes->world_rank = in_world ? (uint32_t)mpi->world_rank : rank->number;
    if (in_world)
        builder->world_size = MAX(builder->world_size, mpi->world_size);
    TRY(timers_join(builder, rank->host, file.beacons.items ? &file : NULL, &notes->timer));
    return file.beacons.items ? load_events(trace, profile, slice, &file)
                              : load_timeline(trace, profile, slice, rank);
}
