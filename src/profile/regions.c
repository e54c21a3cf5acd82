#include "profile/regions.h"

#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "probe/regions/shared.h"

#define MOST_NAMES_LISTED 40
#define MOST_MISMATCHES 5
#define NOTABLE_SPREAD 0.1
#define NOTABLE_UNFOUND 0.05

#define QUOTED(number) #number
#define LIMIT(number) QUOTED(number)

bool region_is_named(const char *name, const char *typed)
{
    size_t length = strlen(typed);
    while (length && typed[length - 1] == ' ')
        length--;
    length = MIN(length, RANK_REGION_NAME_SIZE - 1);
    return strlen(name) == length && !memcmp(name, typed, length);
}

uint64_t slice_region_traits(const struct slice *slice)
{
    uint64_t traits = 0;
    vector_for_each (region, &slice->rank.regions.list)
        traits |= region_is_named(region->name, slice->region) ? region->traits : 0;
    return traits;
}

struct error *region_turns_add(struct region_turns *turns, const struct rank *rank, size_t thread,
                               double seconds)
{
    const bool is_known = thread < rank->threads.count;
    const double from = is_known ? seconds_of(rank->threads.items[thread].start_ns) : 0;
    const double to =
        seconds_of(is_known ? rank->threads.items[thread].end_ns : rank->info.wall_ns);
    if (seconds <= 0)
        return NULL;
    return region_turns_push(turns, (struct region_turn){seconds, fmin(from, to - seconds), to});
}

static int compare_ends(const void *a, const void *b)
{
    return COMPARE(((const struct region_turn *)a)->to, ((const struct region_turn *)b)->to);
}

double region_turns_elapsed(struct region_turns *turns)
{
    struct region_turn *items = turns->items;
    double best = 0;
    region_turns_sort(turns, compare_ends);
    /* Each one's seconds become the answer for the time up to its end. */
    for (size_t i = 0; i < turns->count; i++) {
        size_t ended = 0;
        for (size_t high = i; ended < high;) {
            const size_t middle = ended + (high - ended) / 2;
            if (items[middle].to <= items[i].from)
                ended = middle + 1;
            else
                high = middle;
        }
        double before = ended ? items[ended - 1].seconds : 0;
        /* A thread that was joined can outlive the next one's start by a moment. */
        if (ended < i)
            before = fmax(before, items[ended].seconds - (items[ended].to - items[i].from));
        items[i].seconds = best = fmax(best, before + items[i].seconds);
    }
    return best;
}

static struct error *add_pauses(struct quality *quality, const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    const double recorded_s = seconds_of(subtract_or_zero(rank->info.wall_ns, rank->pauses.ns));
    const bool is_first = quality->regions.wall_s <= 0;
    quality->regions.wall_s += seconds_of(rank->info.wall_ns);
    quality->regions.paused_s += seconds_of(rank->info.wall_ns) - recorded_s;
    quality->regions.least_s = is_first ? recorded_s : fmin(quality->regions.least_s, recorded_s);
    quality->regions.most_s = fmax(quality->regions.most_s, recorded_s);
    return rank->pauses.count ? spans_add(&quality->regions.paused, slice->number) : NULL;
}

struct error *regions_quality_add_rank(struct quality *quality, const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    bool has_selected = false;
    TRY(add_pauses(quality, slice));
    quality->regions.overflows |= rank->regions.overflows;
    quality->regions.lacks_probe |=
        rank->mpi.probe == RANK_PROBE_NOT_LOADED || rank->openmp.probe == RANK_OPENMP_NOT_LOADED ||
        (rank->mpi.probe == RANK_PROBE_OFF && rank->openmp.probe == RANK_OPENMP_OFF);
    vector_for_each (region, &rank->regions.list) {
        const char *name;
        struct region_facts_map_entry *entry;
        TRY(text_pool_intern(&quality->texts, region->name, &name));
        TRY(region_facts_map_insert(&quality->regions.names, name, &entry));
        entry->value.stray_ends += region->stray_ends;
        entry->value.cut_short += region->cut_short;
        entry->value.traits |= region->traits;
        entry->value.was_begun |= region->traits || !strcmp(name, RANK_OTHER_REGION);
        has_selected |= slice->region && region_is_named(name, slice->region);
    }
    if (!slice->region)
        return NULL;
    vector_for_each (total, &rank->regions.totals) {
        const double seconds =
            slice_selects_context(slice, total->context) ? seconds_of(total->ns) : 0;
        quality->regions.selected_s += seconds;
        quality->regions.unfound_s += total->thread == RANK_NO_THREAD ? seconds : 0;
    }
    quality->regions.misses_workers |= has_selected && slice->uses_openmp &&
                                       rank->openmp.probe != RANK_OPENMP_OBSERVED &&
                                       rank->threads.count > 1;
    return has_selected ? NULL : spans_add(&quality->regions.without, slice->number);
}

static struct error *warn_of_mismatches(struct quality *quality)
{
    AUTO_FREE char *text = NULL;
    size_t count = 0;
    vector_for_each (entry, &quality->regions.names) {
        const struct region_facts *facts = &entry->value;
        if (facts->cut_short && count++ < MOST_MISMATCHES) {
            TRY(text_set(&text,
                         "region '%s' was still open when one around it ended (%" PRIu64
                         " time%s), and was ended with that; end regions in the reverse order of "
                         "their beginnings",
                         entry->key, facts->cut_short, facts->cut_short == 1 ? "" : "s"));
            TRY(quality_warn(quality, text));
        }
        if (facts->stray_ends && count++ < MOST_MISMATCHES) {
            TRY(text_set(&text,
                         "%s%s%s was ended while it was not open (%" PRIu64
                         " time%s), which was ignored; end it once, by its name, in the thread "
                         "that began it",
                         *entry->key ? "region '" : "a region", entry->key, *entry->key ? "'" : "",
                         facts->stray_ends, facts->stray_ends == 1 ? "" : "s"));
            TRY(quality_warn(quality, text));
        }
    }
    if (count <= MOST_MISMATCHES)
        return NULL;
    TRY(text_set(&text, "%zu more regions' ends did not match", count - MOST_MISMATCHES));
    return quality_warn(quality, text);
}

struct error *regions_quality_warn(struct quality *quality)
{
    static const struct {
        uint64_t overflow;
        const char *warning;
    } limits[] = {
        {REGIONS_TOO_MANY_NAMES,
         "a rank named over " LIMIT(REGIONS_MAX_NAMES) " regions, and the later ones count "
                                                       "as " RANK_OTHER_REGION
                                                       "; leave counters out of names"},
        {REGIONS_TOO_MANY_NESTS,
         "a rank nested its regions in over " LIMIT(
             REGIONS_MAX_NESTS) " ways, and later nests count as " RANK_OTHER_REGION
                                ", so named regions' figures are too low"},
        {REGIONS_TOO_DEEP,
         "regions were over " LIMIT(
             REGIONS_MAX_DEPTH) " deep; the deeper calls count as " RANK_OTHER_REGION
                                ", and their time as the region's around them. Is an end missing?"},
        {REGIONS_TOO_MANY_THREADS,
         "some threads' regions are left out: over " LIMIT(
             REGIONS_MAX_LANES) " were in regions at once, or 'ulimit -f' or 'ulimit -v' is low"},
    };
    TRY(warn_of_mismatches(quality));
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (quality->regions.overflows & limits[i].overflow)
            TRY(quality_warn(quality, limits[i].warning));
    vector_for_each (entry, &quality->regions.names)
        if (entry->value.traits & REGION_NAME_CUT)
            return quality_warn(quality, "names of regions are cut after 255 bytes, and those that "
                                         "are alike up to there count as one");
    return NULL;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct error *explain_unknown(const struct quality *quality,
                                     const struct selection *selection)
{
    AUTO(text_list) struct text_vector names = {0};
    AUTO_FREE char *list = NULL;
    const char *where = selection->ranks.count ? "the selected ranks have" : "this launch has";
    vector_for_each (entry, &quality->regions.names)
        if (entry->value.was_begun)
            TRY(text_list_add(&names, "%s", entry->key));
    if (!names.count)
        return error_new("--region: %s no named regions; %s", where,
                         quality->regions.lacks_probe
                             ? "they need the probe, which a static program lacks, as does one "
                               "recorded with --no-mpi --no-openmp"
                             : "name them with rankprof_begin and rankprof_end, from rankprof.h");
    text_vector_sort(&names, compare_texts);
    for (size_t i = 0; i < MIN(names.count, MOST_NAMES_LISTED); i++)
        TRY(text_set(&list, "%s%s'%s'", i ? list : "", i ? ", " : "", names.items[i]));
    return error_new("--region: there is no region '%s'; %s %s%s", selection->region, where, list,
                     names.count > MOST_NAMES_LISTED ? ", and more that --regions shows" : "");
}

static struct error *warn_of_pauses(struct quality *quality)
{
    AUTO_FREE char *ranks = NULL, *text = NULL;
    const double count = (double)quality->ranks_read;
    const double paused = (double)spans_size(&quality->regions.paused);
    const bool all = paused >= count;
    TRY(spans_name_ranks(&quality->regions.paused, &ranks));
    TRY(text_set(&text, "%s%srecording paused for %.2f of %.2f s%s; figures are of the rest",
                 all ? "" : ranks, all ? "" : ": ", quality->regions.paused_s / paused,
                 quality->regions.wall_s / count, paused > 1 ? " per rank" : ""));
    TRY(quality_warn(quality, text));
    if (quality->regions.least_s >= (1 - NOTABLE_SPREAD) * quality->regions.most_s)
        return NULL;
    TRY(text_set(&text,
                 "the ranks recorded from %.2f to %.2f s, which looks like imbalance; to compare "
                 "them, pause and resume just after a barrier",
                 quality->regions.least_s, quality->regions.most_s));
    return quality_warn(quality, text);
}

struct error *regions_quality_conclude(struct quality *quality, const struct selection *selection)
{
    AUTO_FREE char *ranks = NULL, *text = NULL;
    bool is_known = false;
    if (quality->regions.paused.count)
        TRY(warn_of_pauses(quality));
    if (!selection->region)
        return NULL;
    vector_for_each (entry, &quality->regions.names)
        is_known |= entry->value.was_begun && region_is_named(entry->key, selection->region);
    if (!is_known)
        return explain_unknown(quality, selection);
    if (quality->regions.without.count) {
        TRY(spans_name_ranks(&quality->regions.without, &ranks));
        TRY(text_set(&text, "%s: never in that region, which counts as 0 s in means", ranks));
        TRY(quality_warn(quality, text));
    }
    if (quality->regions.unfound_s > NOTABLE_UNFOUND * quality->regions.selected_s) {
        TRY(text_set(&text,
                     "%.0f%% of the region's time is left out, as its threads ended before they "
                     "were found; only --regions counts them",
                     100 * quality->regions.unfound_s / quality->regions.selected_s));
        TRY(quality_warn(quality, text));
    }
    if (quality->regions.misses_workers)
        TRY(quality_warn(quality, "OpenMP was not observed, so workers are only in the regions "
                                  "that they began themselves"));
    return regions_quality_warn(quality);
}
