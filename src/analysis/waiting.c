#include "analysis/waiting.h"

#include <math.h>

#include "analysis/mpi_waits.h"
#include "analysis/openmp_waits.h"
#include "base/scope.h"

#define LEAST_LOOKED_INTO 0.0005 /* of the time */
#define NOTABLE_ESTIMATE 0.25    /* of the waiting */

struct mpi_waits {
    struct meetings meetings;
    struct spans counted, without_meetings;
    uint64_t world_size;
    double thread_s, communication_s; /* of the selection */
};

static struct error *add_mpi(struct mpi_waits *mpi, struct profile *profile,
                             const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    mpi->world_size = MAX(mpi->world_size, rank->mpi.world_size);
    if (!slice->counted)
        return NULL;
    TRY(spans_add(&mpi->counted, slice->number));
    if (!rank->meetings.beats_per_ks)
        return spans_add(&mpi->without_meetings, slice->number);
    if (spans_admit(&profile->selection->ranks, slice->number)) {
        mpi->thread_s += slice->thread_s;
        vector_for_each (thread, &slice->threads)
            vector_for_each (calls, &thread->recorded->mpi.calls)
                if (call_communicates(rank->mpi.sites.items[calls->site].kind))
                    mpi->communication_s += seconds_of(calls->ns);
    }
    return meetings_add(&mpi->meetings, profile, slice);
}

struct error *waiting_add(struct waiting *waiting, struct profile *profile,
                          const struct slice *slice)
{
    if (slice->rank.mpi.probe == RANK_PROBE_COUNTED || slice->parts[PART_MPI] > 0) {
        if (!waiting->mpi && !(waiting->mpi = calloc(1, sizeof *waiting->mpi)))
            return error_no_memory();
        TRY(add_mpi(waiting->mpi, profile, slice));
    }
    return openmp_waits_add(&waiting->openmp, profile, slice);
}

void waiting_deinit(struct waiting *waiting)
{
    if (waiting->mpi) {
        meetings_deinit(&waiting->mpi->meetings);
        spans_deinit(&waiting->mpi->counted);
        spans_deinit(&waiting->mpi->without_meetings);
    }
    free(waiting->mpi);
    openmp_waits_destroy(waiting->openmp);
    delay_list_deinit(&waiting->delays);
    *waiting = (struct waiting){0};
}

static const char *why_unknown(const struct mpi_waits *mpi, const struct profile *profile)
{
    if (profile->selection->timed)
        return "waits have no timeline, so leave out --time";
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
    return NULL;
}

static struct error *conclude_mpi(struct waiting *waiting, struct profile *profile)
{
    struct mpi_waits *mpi = waiting->mpi;
    double estimated_s, wait_s = 0, transfer_s = mpi->communication_s;
    TRY(mpi_waits_trace(&mpi->meetings, &profile->code, LEAST_LOOKED_INTO * mpi->thread_s,
                        &waiting->delays, &estimated_s));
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

struct error *waiting_conclude(struct waiting *waiting, struct profile *profile)
{
    if (waiting->mpi)
        TRY(conclude_mpi(waiting, profile));
    TRY(delays_merge(&waiting->delays, &profile->code));
    const size_t mpi_count = waiting->delays.count;
    TRY(openmp_waits_conclude(waiting->openmp, profile, &waiting->delays));
    for (size_t i = mpi_count, count = waiting->delays.count; i < count && mpi_count; i++)
        if (waiting->delays.items[i].cause_call)
            TRY(follow_into_mpi(waiting, &profile->code, i, mpi_count));
    return delays_merge(&waiting->delays, &profile->code);
}
