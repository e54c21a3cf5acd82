#include "profile/openmp_quality.h"

#include <inttypes.h>

#include "base/scope.h"
#include "profile/regions.h"

#define MOST_REASONS 8

static const char *explain(const struct slice *slice)
{
    const struct rank_openmp *openmp = &slice->rank.openmp;
    switch (openmp->probe) {
    case RANK_OPENMP_OFF:
        return "recorded with --no-openmp; leave it out";
    case RANK_OPENMP_FAILED:
    case RANK_OPENMP_DECLINED:
        return openmp->detail;
    case RANK_OPENMP_NOT_LOADED:
        return "the probe was not loaded; link the program dynamically, and keep LD_PRELOAD in "
               "scripts";
    case RANK_OPENMP_IDLE:
        return "none reached the probe; link libgomp or libomp as a shared library";
    case RANK_OPENMP_OBSERVED:
        if (slice->region && slice_region_traits(slice) & REGION_IN_TEAM)
            return "the named region lies within them; select one around them, or leave out "
                   "--region";
        if (slice->region &&
            slice->rank.regions.overflows & (REGIONS_TOO_MANY_SITES | REGIONS_TOO_MANY_CONSTRUCTS))
            return "the probe had no room to keep named regions apart; leave out --region";
        return "they have no timeline; leave out --time";
    default:
        return "an earlier release made this profile; record it again";
    }
}

struct error *openmp_quality_add_rank(struct quality *quality, const struct slice *slice)
{
    quality->openmp.unobserved += slice->rank.openmp.unobserved;
    quality->openmp.timed |= slice->openmp_timed;
    /* A runtime that is only loaded, or asked for a number, can be on a stack too. */
    bool matters =
        slice->rank.openmp.probe == RANK_OPENMP_OBSERVED || slice->rank.threads.count > 1;
    if (slice->openmp_timed || !slice->uses_openmp || !matters)
        return NULL;
    return rank_groups_add(&quality->openmp.reasons, &quality->texts, explain(slice),
                           slice->number);
}

struct error *openmp_quality_warn(struct quality *quality)
{
    AUTO_FREE char *ranks = NULL, *warning = NULL;
    for (size_t i = 0; i < MIN(quality->openmp.reasons.count, MOST_REASONS); i++) {
        const struct ranks_by_text_entry *group = &quality->openmp.reasons.items[i];
        bool all = spans_size(&group->value) == quality->ranks_read;
        TRY(spans_name_ranks(&group->value, &ranks));
        TRY(text_set(&warning, "%s%sOpenMP regions and their waits are not timed: %s",
                     all ? "" : ranks, all ? "" : ": ", group->key));
        TRY(quality_warn(quality, warning));
    }
    if (!quality->openmp.unobserved)
        return NULL;
    TRY(text_set(&warning,
                 "%" PRIu64 " entries to OpenMP regions are not timed: they were too deep, in too "
                 "many threads, or after a hard pause",
                 quality->openmp.unobserved));
    return quality_warn(quality, warning);
}
