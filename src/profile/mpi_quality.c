#include "profile/mpi_quality.h"

#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "profile/mpi_names.h"

#define MOST_REASONS 8
#define NOTABLE_SHARE 0.05

static bool uses_mpi(const struct slice *slice, const struct code *code)
{
    uint64_t probe = slice->rank.mpi.probe;
    if (probe == RANK_PROBE_UNKNOWN_ABI)
        return true;
    /* A library's constructors run even if nothing calls it, so only a named call is proof. */
    vector_for_each (path, &slice->paths) {
        uint32_t call = code_call_of(code, *path);
        if (call && strcmp(code_function(code, call)->name, MPI_NAME_UNKNOWN) != 0)
            return true;
    }
    return slice->parts[PART_MPI] > NOTABLE_SHARE * slice->thread_s && probe != RANK_PROBE_IDLE;
}

static struct error *explain(const struct rank_mpi *mpi, char **reason)
{
    switch (mpi->probe) {
    case RANK_PROBE_OFF:
        return text_set(reason, "recorded with --no-mpi; leave it out");
    case RANK_PROBE_FAILED:
        return text_set(reason, "%s", mpi->detail);
    case RANK_PROBE_NOT_LOADED:
        return text_set(reason, "the probe was not loaded; link the program dynamically, and keep "
                                "LD_PRELOAD in scripts");
    case RANK_PROBE_IDLE:
        return text_set(reason, "none reached the probe; link MPI as a shared library, and leave "
                                "out other MPI tools");
    case RANK_PROBE_UNKNOWN_ABI:
        return text_set(reason, "%s is of an unknown kind; use Open MPI, or MPICH or a derivative",
                        *mpi->detail ? mpi->detail : "the library");
    default:
        return text_set(reason, "an earlier release made this profile; record it again");
    }
}

struct error *mpi_quality_add_rank(struct quality *quality, const struct slice *slice,
                                   const struct code *code)
{
    const struct rank_mpi *mpi = &slice->rank.mpi;
    if (mpi->probe != RANK_PROBE_COUNTED) {
        AUTO_FREE char *reason = NULL;
        bool used = uses_mpi(slice, code);
        if (!used && mpi->probe == RANK_PROBE_IDLE)
            return NULL;
        TRY(explain(mpi, &reason));
        quality->mpi.missed |= used;
        return rank_groups_add(&quality->mpi.reasons, &quality->texts, reason, slice->number);
    }
    TRY(spans_add(&quality->mpi.counted, slice->number));
    if (mpi->paused)
        TRY(spans_add(&quality->mpi.paused, slice->number));
    quality->ranks_expected = MAX(quality->ranks_expected, MIN(mpi->world_size, RANK_MAX_RANKS));
    quality->mpi.uncounted_calls += mpi->uncounted_calls;
    quality->mpi.unmeasured_calls += mpi->unmeasured_calls;
    if (!quality->mpi.bypassed)
        quality->mpi.bypassed = slice->mpi_bypassed;
    return NULL;
}

double mpi_quality_counted(const struct quality *quality)
{
    if (quality->mpi.counted.count)
        return !quality->mpi.reasons.count;
    return quality->mpi.missed ? 0 : NAN;
}

static struct error *warn_of_reasons(struct quality *quality)
{
    AUTO_FREE char *ranks = NULL;
    for (size_t i = 0; i < MIN(quality->mpi.reasons.count, MOST_REASONS); i++) {
        const struct ranks_by_text_entry *group = &quality->mpi.reasons.items[i];
        bool all = spans_size(&group->value) == quality->ranks_read;
        TRY(spans_name_ranks(&group->value, &ranks));
        TRY(text_list_add(&quality->warnings, "%s%sMPI calls were not counted: %s",
                          all ? "" : ranks, all ? "" : ": ", group->key));
    }
    return NULL;
}

static struct error *warn_in_depth(struct quality *quality, const struct launch *launch)
{
    struct text_vector *warnings = &quality->warnings;
    AUTO_FREE char *ranks = NULL;
    TRY(spans_name_ranks(&quality->mpi.counted, &ranks));
    if (quality->mpi.reasons.count || quality->unreadable.count ||
        launch->ranks.count < quality->ranks_expected)
        TRY(text_list_add(warnings, "calls and bytes are those of %s only", ranks));
    if (quality->mpi.uncounted_calls)
        TRY(text_list_add(warnings,
                          "%" PRIu64 " MPI calls are left out: too many threads made calls at once",
                          quality->mpi.uncounted_calls));
    if (quality->mpi.unmeasured_calls)
        TRY(text_list_add(warnings,
                          "the bytes of %" PRIu64 " MPI calls are not known, so sums are too low",
                          quality->mpi.unmeasured_calls));
    if (quality->mpi.bypassed)
        TRY(text_list_add(
            warnings,
            "stacks show calls of %s that did not reach the probe, so counts are too low; a "
            "library may find MPI by dlsym, or have been opened by a bare name",
            quality->mpi.bypassed));
    return NULL;
}

struct error *mpi_quality_conclude(struct quality *quality, const struct launch *launch,
                                   bool in_depth, bool timed)
{
    bool counted = quality->mpi.counted.count;
    AUTO_FREE char *ranks = NULL;
    if (in_depth || counted || quality->mpi.missed)
        TRY(warn_of_reasons(quality));
    if (!counted)
        return NULL;
    if (timed)
        return in_depth ? quality_warn(quality, "MPI calls have no timeline, so with --time calls "
                                                "and bytes are not known, and seconds are sampled")
                        : NULL;
    TRY(spans_name_ranks(&quality->mpi.paused, &ranks));
    if (quality->mpi.paused.count)
        TRY(text_list_add(&quality->warnings,
                          "%s: MPI_Pcontrol paused the counting; only the --mpi views leave those "
                          "calls out",
                          ranks));
    return in_depth ? warn_in_depth(quality, launch) : NULL;
}
