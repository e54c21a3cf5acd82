#include "analysis/waiting.h"

#include <math.h>

#include "analysis/exact/from_trace.h"
#include "analysis/mpi_waits.h"
#include "analysis/openmp_waits.h"
#include "analysis/rank_seconds.h"
#include "base/scope.h"

#define LEAST_LOOKED_INTO 0.0005 /* of the time */
#define NOTABLE_ESTIMATE 0.25    /* of the waiting */
#define NOTABLE_UNPAIRED 0.1     /* of the time in calls that communicate */
#define NOTABLE_UNRETURNED 0.05  /* of a rank's run */

struct mpi_waits {
    struct meetings meetings;
    struct spans counted, without_meetings;
    uint64_t world_size;
    double thread_s, communication_s, split_s; /* of the selection */
    bool has_pauses;
};

/* In a call that communicates, and was under way at the end. */
static double unreturned_s(const struct rank *rank, const struct rank_thread *thread)
{
    const struct rank_position *position = &thread->mpi.position;
    if (position->whereabouts != RANK_IN_CALL ||
        !call_communicates(rank->mpi.sites.items[position->site].kind))
        return 0;
    return seconds_of(subtract_or_zero(thread->end_ns, position->since_ns));
}

struct error *waiting_warn_of_unreturned(struct profile *profile, const struct slice *slice)
{
    vector_for_each (thread, &slice->rank.threads)
        if (unreturned_s(&slice->rank, thread) >
            NOTABLE_UNRETURNED * seconds_of(slice->rank.info.wall_ns))
            return quality_warn(&profile->quality,
                                "MPI calls that had not returned count as neither waiting nor "
                                "transfer; --stuck says what they waited for");
    return NULL;
}

static struct error *add_mpi(struct mpi_waits *mpi, struct profile *profile,
                             const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    mpi->world_size = MAX(mpi->world_size, rank->mpi.world_size);
    if (!slice->counted)
        return NULL;
    mpi->has_pauses |= rank->pauses.count > 0;
    TRY(spans_add(&mpi->counted, slice->number));
    if (!rank->meetings.beats_per_ks)
        return spans_add(&mpi->without_meetings, slice->number);
    if (spans_admit(&profile->selection->ranks, slice->number)) {
        mpi->thread_s += slice->thread_s;
        mpi->split_s += seconds_of(rank->pauses.split_mpi_ns); /* which may all be in a region */
        vector_for_each (thread, &slice->threads) {
            vector_for_each (calls, &thread->recorded->mpi.calls)
                if (call_communicates(rank->mpi.sites.items[calls->site].kind))
                    mpi->communication_s += seconds_of(calls->ns);
            mpi->communication_s -= unreturned_s(rank, thread->recorded);
        }
    }
    return meetings_add(&mpi->meetings, profile, slice);
}

struct error *waiting_add(struct waiting *waiting, struct profile *profile,
                          const struct slice *slice)
{
    if (waiting->shared)
        return NULL;
    if (slice->rank.mpi.probe == RANK_PROBE_COUNTED || slice->parts[PART_MPI] > 0) {
        if (!waiting->mpi && !(waiting->mpi = calloc(1, sizeof *waiting->mpi)))
            return error_no_memory();
        TRY(add_mpi(waiting->mpi, profile, slice));
    }
    TRY(waiting_add_trace(waiting, profile, slice));
    return openmp_waits_add(&waiting->openmp, profile, slice);
}

void waiting_deinit(struct waiting *waiting)
{
    if (waiting->shared)
        *waiting = (struct waiting){0};
    if (waiting->mpi) {
        meetings_deinit(&waiting->mpi->meetings);
        spans_deinit(&waiting->mpi->counted);
        spans_deinit(&waiting->mpi->without_meetings);
    }
    free(waiting->mpi);
    openmp_waits_destroy(waiting->openmp);
    waiting_drop_trace(waiting);
    free(waiting->trace_unused);
    thread_waits_deinit(&waiting->by_thread);
    delay_list_deinit(&waiting->delays);
    *waiting = (struct waiting){0};
}

static const char *why_unknown(const struct mpi_waits *mpi, const struct profile *profile)
{
    if (profile->selection->timed)
        return "without a trace, waits have no timeline, so leave out --time";
    if (profile->selection->region && profile->quality.regions.overflows & REGIONS_TOO_MANY_SITES)
        return "the probe had no room to keep regions apart, so leave out --region";
    if (!mpi->counted.count)
        return "the MPI calls were not counted";
    if (mpi->without_meetings.count)
        return "an earlier release recorded this profile, so run the program again";
    if (spans_size(&mpi->counted) < mpi->world_size)
        return profile->selection->ranks.count && !profile->every_rank
                   ? "that takes all ranks, so leave out --rank or use --waits"
                   : "some ranks' calls are missing, and with them the waits for those ranks";
    vector_for_each (rank, &mpi->meetings.ranks)
        if (rank->is_present && !rank->is_numbered)
            return "the probe missed some messages, so the rest cannot be paired with their sends";
    if (mpi->has_pauses &&
        mpi->split_s + mpi->meetings.unpaired_s >
            NOTABLE_UNPAIRED * mpi->communication_s + LEAST_LOOKED_INTO * mpi->thread_s)
        return "ranks were in calls with others that were paused, so pause and resume just after "
               "a barrier";
    return NULL;
}

static struct error *conclude_mpi(struct waiting *waiting, struct profile *profile)
{
    struct mpi_waits *mpi = waiting->mpi;
    double estimated_s, wait_s = 0, transfer_s = mpi->communication_s;
    TRY(mpi_waits_trace(&mpi->meetings, &profile->code, LEAST_LOOKED_INTO * mpi->thread_s,
                        &waiting->delays, &waiting->by_thread, &estimated_s));
    vector_for_each (delay, &waiting->delays)
        waiting->mpi_carried_s += delay->is_carried ? delay->wait_s : 0;
    vector_for_each (post, &mpi->meetings.posts) {
        wait_s += post->is_selected ? post->wait_s : 0;
        if (post->is_selected && mpi->meetings.spots.items[post->spot].value.communicates)
            transfer_s -= post->wait_s;
    }
    waiting->mpi_unknown = why_unknown(mpi, profile);
    waiting->mpi_wait_s = waiting->mpi_unknown ? NAN : wait_s;
    waiting->mpi_transfer_s = waiting->mpi_unknown ? NAN : fmax(transfer_s, 0);
    waiting->mpi_is_estimate = estimated_s > NOTABLE_ESTIMATE * wait_s;
    return NULL;
}

/* Workers that idle while their main thread is in MPI wait for whatever it waits for. */
static struct error *follow_into_mpi(struct waiting *waiting, const struct code *code, size_t index,
                                     size_t mpi_count)
{
    const struct delay idle = waiting->delays.items[index];
    const uint32_t place = code->paths.items[idle.cause].key.place;
    const struct spots_entry *spot =
        spots_find(&waiting->mpi->meetings.spots, (struct spot_key){place, idle.cause_call});
    if (!spot || spot->value.selected_s <= 0)
        return NULL;
    for (size_t i = 0; i < mpi_count; i++) {
        struct delay root = waiting->delays.items[i];
        if (root.site != spot->value.path ||
            root.call != code_function(code, idle.cause_call)->name)
            continue;
        const double share = root.wait_s / spot->value.selected_s;
        root.kind = idle.kind;
        root.call = idle.call;
        root.site = idle.site;
        root.wait_s = root.chained_s = share * idle.wait_s;
        root.error_s = share * idle.error_s;
        TRY(delays_add_copy(&waiting->delays, &root));
        waiting->delays.items[index].wait_s =
            fmax(waiting->delays.items[index].wait_s - root.wait_s, 0);
    }
    return NULL;
}

static bool holds_up_team(const struct delay *root, const struct delay *wait)
{
    return root->kind != WAIT_OPENMP_IDLE && spans_overlap(&root->ranks, &wait->cause_ranks);
}

/* A region's function has the name of the one that opens it, and a suffix. */
static bool is_in_region_of(const struct code *code, uint32_t site, uint32_t opener)
{
    const char *name = code_path_function(code, opener)->name;
    const char *own = code_path_function(code, site)->name;
    return text_starts_with(own, name) &&
           (!own[strlen(name)] || !strcmp(own + strlen(name), SYMBOL_REGION_SUFFIX));
}

/* A rank that was waiting for its own threads passes the blame to what kept those. */
static struct error *follow_into_team(struct delays *delays, size_t index,
                                      const struct delays *openmp, const struct code *code)
{
    const struct delay wait = delays->items[index];
    double all_s = 0, there_s = 0;
    vector_for_each (root, openmp) {
        if (!holds_up_team(root, &wait))
            continue;
        all_s += root->wait_s;
        there_s += is_in_region_of(code, root->site, wait.cause) ? root->wait_s : 0;
    }
    vector_for_each (root, openmp) {
        if (!holds_up_team(root, &wait) ||
            (there_s > 0 && !is_in_region_of(code, root->site, wait.cause)))
            continue;
        const double share = root->wait_s / (there_s > 0 ? there_s : all_s);
        struct delay link = wait;
        link.wait_s = link.chained_s = share * wait.wait_s;
        link.error_s = share * wait.error_s;
        link.verdict = root->verdict;
        link.cause = root->cause;
        link.cause_is_team = false;
        link.cause_threads = root->cause_threads;
        TRY(delays_add_copy(delays, &link));
        delays->items[index].wait_s = 0;
    }
    return NULL;
}

static struct error *trace(struct waiting *waiting, struct profile *profile)
{
    AUTO(delay_list) struct delays openmp = {0};
    struct delays *delays = &waiting->delays;
    unsigned traced_kinds = 0;
    TRY(waiting_conclude_trace(waiting, profile, &traced_kinds));
    if (waiting->mpi && !waiting->from_trace)
        TRY(conclude_mpi(waiting, profile));
    TRY(delays_merge(delays, &profile->code));
    if (traced_kinds != (1U << WAIT_KIND_COUNT) - 1)
        TRY(openmp_waits_conclude(waiting->openmp, profile, &openmp));
    for (size_t i = 0, count = delays->count; i < count; i++)
        if (delays->items[i].cause_is_team)
            TRY(follow_into_team(delays, i, &openmp, &profile->code));
    const size_t mpi_count = delays->count;
    vector_for_each (delay, &openmp) {
        if (traced_kinds >> delay->kind & 1)
            continue;
        delay->error_s = waiting->from_trace ? 0 : delay->error_s;
        TRY(delays_add_copy(delays, delay));
        if (delay->cause_call && mpi_count && waiting->mpi)
            TRY(follow_into_mpi(waiting, &profile->code, delays->count - 1, mpi_count));
    }
    return delays_merge(delays, &profile->code);
}

struct error *waiting_conclude(struct waiting *waiting, struct profile *profile)
{
    struct waiting *shared = waiting->shared, *owner = shared ? shared : waiting;
    if (!owner->concluded)
        TRY(trace(owner, profile));
    owner->concluded = true;
    *waiting = *owner;
    waiting->shared = shared;
    return NULL;
}
