#include "profile/profile.h"

#include <errno.h>
#include <math.h>
#include <time.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "profile/mpi_quality.h"
#include "profile/openmp_quality.h"
#include "profile/regions.h"
#include "profile/trace_quality.h"

static struct error *find_hosts(struct profile *profile)
{
    const struct launch *launch = profile->launch;
    AUTO(arrival) struct arrival arrival = {0};
    TRY(intake_create(launch, &launch->ranks, RANK_READ_INFO, NULL, &profile->intake));
    while (intake_next(profile->intake, &arrival)) {
        if (arrival.damage)
            continue;
        TRY(host_list_resize(&profile->rank_hosts, (size_t)arrival.number + 1));
        TRY(text_pool_intern(&profile->code.texts, arrival.rank.info.host,
                             &profile->rank_hosts.items[arrival.number]));
    }
    intake_destroy(TAKE(profile->intake));
    return NULL;
}

static struct error *start_reading(struct profile *profile, bool meetings)
{
    vector_for_each (number, &profile->launch->ranks)
        if (profile->every_rank || spans_admit(&profile->selection->ranks, *number))
            TRY(u32_vector_push(&profile->wanted, *number));
    enum rank_extent extent = meetings ? RANK_READ_TOTALS : RANK_READ_COSTS;
    return intake_create(profile->launch, &profile->wanted,
                         profile->timeline ? RANK_READ_ALL : extent, &profile->atlas,
                         &profile->intake);
}

struct error *profile_open(struct profile *profile, const struct launch *launch,
                           const struct selection *selection, struct needs needs)
{
    *profile = (struct profile){.launch = launch,
                                .selection = selection,
                                .fewest_threads = UINT32_MAX,
                                .max_rss_bytes = NAN,
                                .events = needs.events,
                                .calls = needs.calls,
                                .atlas.lock = PTHREAD_RWLOCK_INITIALIZER,
                                .every_rank = needs.every_rank,
                                .timeline = needs.timeline || selection->timed};
    if (profile->timeline)
        profile->survey = launch_survey(launch);
    double length = seconds_of(
        subtract_or_zero(profile->survey.ended_unix_ns, profile->survey.started_unix_ns));
    if (selection->timed && selection->window.from >= length)
        return error_new("--time starts at %g s, but the run lasted %.3f s", selection->window.from,
                         length);
    TRY(code_init(&profile->code, launch->archive, &selection->user_code));
    profile->code.by_address = needs.addresses;
    profile->quality.shows_no_samples = needs.no_samples && !selection->timed;
    if (launch->pack) {
        symbolizer_use_glossary(profile->code.symbolizer, &launch->pack->tables.glossary);
        disassembler_use_listings(profile->code.disassembler, &launch->pack->tables.listings);
    }
    if (needs.hosts)
        TRY(find_hosts(profile));
    return start_reading(profile, needs.meetings);
}

void profile_deinit(struct profile *profile)
{
    intake_destroy(TAKE(profile->intake));
    atlas_deinit(&profile->atlas);
    u32_vector_deinit(&profile->wanted);
    slice_deinit(&profile->slice);
    rank_groups_deinit(&profile->hosts);
    rank_groups_deinit(&profile->bindings);
    host_list_deinit(&profile->rank_hosts);
    measures_deinit(&profile->measures);
    quality_deinit(&profile->quality);
    code_deinit(&profile->code);
}

static struct error *add_facts(struct profile *profile, const struct slice *slice)
{
    const struct rank_info *info = &slice->rank.info;
    profile->fewest_threads = MIN(profile->fewest_threads, slice->thread_count);
    profile->most_threads = MAX(profile->most_threads, slice->thread_count);
    profile->any_thread |= slice->threads.count > 0;
    profile->wall_s = fmax(profile->wall_s, slice->wall_s);
    profile->max_rss_bytes = fmax(profile->max_rss_bytes, slice->max_rss_bytes);
    TRY(rank_groups_add(&profile->hosts, &profile->code.texts, info->host, slice->number));
    TRY(rank_groups_add(&profile->bindings, &profile->code.texts, info->cpus, slice->number));
    TRY(mpi_quality_add_rank(&profile->quality, slice, &profile->code));
    TRY(openmp_quality_add_rank(&profile->quality, slice));
    TRY(regions_quality_add_rank(&profile->quality, slice));
    return quality_add_rank(&profile->quality, slice);
}

struct error *profile_next(struct profile *profile, const struct slice **next)
{
    struct slice *slice = &profile->slice;
    AUTO(arrival) struct arrival arrival = {.rank = slice->rank};
    *next = NULL;
    slice->rank = (struct rank){0};
    slice_deinit(slice);
    while (intake_next(profile->intake, &arrival)) {
        profile->files_done++;
        if (arrival.damage && arrival.damage->errnum == ENOMEM)
            return TAKE(arrival.damage);
        if (arrival.damage) {
            TRY(quality_add_unreadable(&profile->quality, arrival.number, TAKE(arrival.damage)));
            continue;
        }
        TRY(atlas_complete(&profile->atlas, &profile->code, &arrival.rank, &arrival.bearings));
        slice->rank = arrival.rank;
        slice->paths = arrival.bearings.paths;
        arrival.rank = (struct rank){0};
        arrival.bearings.paths = (struct u32_vector){0};
        if (profile->timeline)
            slice->offset_s = seconds_of(subtract_or_zero(slice->rank.info.started_unix_ns,
                                                          profile->survey.started_unix_ns));
        /* These are of the whole rank, which filling can narrow to a region. */
        TRY(cast_assign(&slice->cast, &slice->rank, &profile->code, &slice->paths));
        overhead_add_rank(&profile->quality.overhead, slice, &profile->code);
        slice->number = (uint32_t)slice->rank.info.rank;
        TRY(trace_quality_add_rank(&profile->quality, slice, profile->launch));
        TRY(slice_fill(slice, &profile->code, profile->events ? &profile->measures : NULL,
                       profile->selection));
        *next = slice;
        return add_facts(profile, slice);
    }
    return NULL;
}

static struct error *explain_no_rank(struct profile *profile)
{
    if (profile->quality.first_damage)
        return TAKE(profile->quality.first_damage);
    AUTO(spans) struct spans present = {0};
    AUTO_FREE char *names = NULL;
    vector_for_each (number, &profile->launch->ranks)
        TRY(spans_add(&present, *number));
    TRY(spans_name_ranks(&present, &names));
    return error_new("--rank selects nothing: %s has %s", profile->launch->path, names);
}

static struct error *warn_of_events(struct profile *profile)
{
    AUTO(remark_list) struct remark_list list = {0};
    if (profile->measures.list.count && profile->selection->timed)
        return quality_warn(&profile->quality,
                            "events have no timeline, so with --time they are not measured");
    if (profile->measures.list.count && profile->selection->region)
        TRY(quality_warn(&profile->quality, "with --region, the totals of events are estimated "
                                            "from their samples"));
    TRY(measures_remark(&profile->measures, &list));
    return quality_warn_of_events(&profile->quality, &list);
}

struct error *profile_conclude(struct profile *profile)
{
    if (!profile->quality.ranks_read)
        return explain_no_rank(profile);
    TRY(regions_quality_conclude(&profile->quality, profile->selection));
    if (!profile->any_thread && profile->selection->threads.count && profile->selection->region)
        return error_new("--thread selects nothing in that region; with --region, --threads shows "
                         "the threads that were in it");
    if (!profile->any_thread && profile->selection->threads.count)
        return error_new("--thread selects nothing; --threads shows the threads and their numbers");
    TRY(mpi_quality_conclude(&profile->quality, profile->launch, profile->calls,
                             profile->selection->timed));
    if (profile->calls && profile->selection->region &&
        profile->quality.regions.overflows & REGIONS_TOO_MANY_SITES)
        TRY(quality_warn(&profile->quality,
                         "too many MPI call sites were in too many regions to be kept apart, so "
                         "with --region calls and bytes are not known, and seconds are sampled"));
    TRY(warn_of_events(profile));
    TRY(trace_quality_conclude(&profile->quality));
    TRY(quality_conclude(&profile->quality, profile->launch, &profile->code));
    if (profile->any_thread && !profile->most_threads)
        return quality_warn(&profile->quality,
                            "only helper threads are selected, which only --threads shows");
    return NULL;
}

struct error *command_format(const struct text_vector *command, char **text)
{
    AUTO(buffer) struct buffer line = {0};
    vector_for_each (word, command) {
        bool quoted = !**word || strpbrk(*word, " \t\n'\"\\$`&|;<>()*?[]{}#~!");
        buffer_add(&line, " ", word != command->items);
        buffer_add(&line, "'", quoted);
        for (const char *at = *word; *at; at++)
            buffer_add(&line, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        buffer_add(&line, "'", quoted);
    }
    buffer_add_string(&line, "");
    return line.failed ? error_no_memory() : text_set(text, "%s", (const char *)line.bytes);
}

void timestamp_format(uint64_t unix_ns, char text[TIMESTAMP_SIZE])
{
    time_t seconds = (time_t)(unix_ns / SECOND);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    size_t length = strftime(text, TIMESTAMP_SIZE - 1, "%Y-%m-%dT%H:%M:%S%z", &local);
    /* +0100 becomes +01:00, which more parsers accept. */
    memmove(text + length - 1, text + length - 2, 3);
    text[length - 2] = ':';
}
