#include "profile/quality.h"

#include <inttypes.h>
#include <math.h>

#include "base/scope.h"

#define FEW_SAMPLES 100
#define FEW_COMPLETE_STACKS 0.9
#define NOTABLE_SHARE 0.05
#define NOTABLE_SECONDS 0.05
#define MOST_NOTES 10

struct error *rank_groups_add(struct ranks_by_text *groups, struct text_pool *texts,
                              const char *text, uint32_t rank)
{
    struct ranks_by_text_entry *entry;
    TRY(text_pool_intern(texts, text, &text));
    TRY(ranks_by_text_insert(groups, text, &entry));
    return spans_add(&entry->value, rank);
}

void rank_groups_deinit(struct ranks_by_text *groups)
{
    vector_for_each (group, groups)
        spans_deinit(&group->value);
    ranks_by_text_deinit(groups);
}

void quality_deinit(struct quality *quality)
{
    text_list_deinit(&quality->warnings);
    spans_deinit(&quality->unreadable);
    spans_deinit(&quality->unfinished);
    spans_deinit(&quality->unsampled);
    error_free(quality->first_damage);
    rank_groups_deinit(&quality->endings);
    rank_groups_deinit(&quality->notes);
    spans_deinit(&quality->mpi.counted);
    spans_deinit(&quality->mpi.paused);
    rank_groups_deinit(&quality->mpi.reasons);
    rank_groups_deinit(&quality->openmp.reasons);
    region_facts_map_deinit(&quality->regions.names);
    spans_deinit(&quality->regions.without);
    spans_deinit(&quality->regions.paused);
    spans_deinit(&quality->trace.missing);
    spans_deinit(&quality->trace.cut);
    text_pool_deinit(&quality->texts);
    *quality = (struct quality){0};
}

static struct error *add_ending(struct quality *quality, const struct slice *slice)
{
    const struct rank_info *info = &slice->rank.info;
    int status = (int)info->status;
    AUTO_FREE char *ending = NULL;
    quality->partial |= info->ending != RANK_EXITED;
    if (info->ending == RANK_UNFINISHED)
        return spans_add(&quality->unfinished, slice->number);
    if (info->ending == RANK_SIGNALLED)
        TRY(text_set(&ending, "ended by signal %d (%s), so the profile is partial", status,
                     strsignal(status)));
    else if (status)
        TRY(text_set(&ending, "exited with status %d", status));
    return ending ? rank_groups_add(&quality->endings, &quality->texts, ending, slice->number)
                  : NULL;
}

/* The recorder has usually made a note of it already. */
static struct error *add_problems(struct quality *quality, const struct slice *slice)
{
    AUTO(remark_list) struct remark_list list = {0};
    AUTO_FREE char *text = NULL;
    vector_for_each (event, &slice->rank.events) {
        bool noted = !*event->problem;
        vector_for_each (note, &slice->rank.info.notes)
            noted |= strstr(*note, event->problem) != NULL;
        if (!noted)
            TRY(remark_list_add(&list, event->name, "%s", event->problem));
    }
    vector_for_each (remark, &list.remarks) {
        TRY(text_set(&text, "not measured: %s: %s", remark->value, remark->key));
        TRY(rank_groups_add(&quality->notes, &quality->texts, text, slice->number));
    }
    return NULL;
}

static void add_lifetime(struct quality *quality, const struct rank *rank)
{
    if (!rank->mpi.finalized || rank->info.ending != RANK_EXITED)
        return;
    const uint64_t start = rank->info.started_unix_ns, end = start + rank->info.wall_ns;
    quality->last_start_unix_ns = MAX(quality->last_start_unix_ns, start);
    if (!quality->first_end_unix_ns || end < quality->first_end_unix_ns)
        quality->first_end_unix_ns = end;
}

struct error *quality_add_rank(struct quality *quality, const struct slice *slice)
{
    const struct rank_info *info = &slice->rank.info;
    quality->ranks_read++;
    quality->ranks_expected = MAX(quality->ranks_expected, info->ranks);
    quality->samples += slice->samples;
    quality->samples_with_path += slice->samples_with_path;
    quality->complete_samples += slice->complete_samples;
    quality->looks += slice->looks;
    quality->lost_samples += info->lost_samples;
    quality->thread_s += slice->thread_s;
    quality->helper_cpu_s += slice->helper_cpu_s;
    vector_for_each (cost, &slice->costs) {
        if (cost->path == PATH_UNSAMPLED && slice->sampled)
            quality->unsampled_s += cost->seconds;
        if (cost->path == PATH_KERNEL && slice->sampled)
            quality->unplaced_kernel_s += cost->seconds;
    }

    add_lifetime(quality, &slice->rank);

    uint64_t followed = 0;
    vector_for_each (thread, &slice->rank.threads)
        followed += ledger_cpu_ns(&thread->ledger);
    quality->followed_cpu_s += seconds_of(followed);
    /* Of a part of the run, it is not known whether that time lay within it. */
    if (!slice_is_partial(slice))
        quality->unfollowed_cpu_s += seconds_of(subtract_or_zero(info->cpu_ns, followed));

    if (!slice->sampled)
        TRY(spans_add(&quality->unsampled, slice->number));
    /* The probe's failure has a warning of its own, for programs that use MPI. */
    const struct rank_mpi *mpi = &slice->rank.mpi;
    vector_for_each (note, &info->notes)
        if (mpi->probe != RANK_PROBE_FAILED || !*mpi->detail || !strstr(*note, mpi->detail))
            TRY(rank_groups_add(&quality->notes, &quality->texts, *note, slice->number));
    TRY(add_problems(quality, slice));
    return add_ending(quality, slice);
}

struct error *quality_add_unreadable(struct quality *quality, uint32_t rank, struct error *damage)
{
    if (quality->first_damage)
        error_free(damage);
    else
        quality->first_damage = damage;
    return spans_add(&quality->unreadable, rank);
}

struct error *quality_warn(struct quality *quality, const char *warning)
{
    vector_for_each (known, &quality->warnings)
        if (!strcmp(*known, warning))
            return NULL;
    return text_list_add(&quality->warnings, "%s", warning);
}

struct error *quality_warn_of_events(struct quality *quality, const struct remark_list *list)
{
    AUTO_FREE char *warning = NULL;
    vector_for_each (remark, &list->remarks) {
        TRY(text_set(&warning, "%s: %s", remark->value, remark->key));
        TRY(quality_warn(quality, warning));
    }
    return NULL;
}

double quality_complete_stacks(const struct quality *quality)
{
    if (!quality->samples_with_path)
        return NAN;
    return (double)quality->complete_samples / (double)quality->samples_with_path;
}

static struct error *warn_of_ranks(struct quality *quality, const struct spans *ranks,
                                   const char *what, const char *detail)
{
    AUTO_FREE char *names = NULL;
    if (!ranks->count)
        return NULL;
    TRY(spans_name_ranks(ranks, &names));
    return text_list_add(&quality->warnings, "%s: %s%s", names, what, detail);
}

static struct error *warn_of_groups(struct quality *quality, const struct ranks_by_text *groups)
{
    for (size_t i = 0; i < MIN(groups->count, MOST_NOTES); i++)
        TRY(warn_of_ranks(quality, &groups->items[i].value, groups->items[i].key, ""));
    if (groups->count <= MOST_NOTES)
        return NULL;
    return text_list_add(&quality->warnings, "%zu more such notes; --rank shows one rank's",
                         groups->count - MOST_NOTES);
}

static struct error *warn_of_missing(struct quality *quality, const struct launch *launch)
{
    AUTO(spans) struct spans missing = {0};
    uint32_t next = 0;
    vector_for_each (number, &launch->ranks) {
        if (*number > next)
            TRY(spans_push(&missing, (struct span){next, *number - 1}));
        next = *number + 1;
    }
    quality->ranks_expected = MAX(quality->ranks_expected, next);
    if (next < quality->ranks_expected)
        TRY(spans_push(&missing, (struct span){next, (uint32_t)quality->ranks_expected - 1}));
    return warn_of_ranks(quality, &missing, "missing",
                         " (not started under prof-run, or written to another host's disk?)");
}

/* MPI_Init and MPI_Finalize wait for all ranks, so the lives of a true launch's ranks overlap. */
static struct error *warn_of_lifetimes(struct quality *quality)
{
    if (quality->last_start_unix_ns <= quality->first_end_unix_ns)
        return NULL;
    return text_list_add(&quality->warnings,
                         "some ranks started %.1f s after others had ended; either two launches "
                         "were copied into one folder, or the hosts' clocks differ and --time is "
                         "wrong",
                         seconds_of(quality->last_start_unix_ns - quality->first_end_unix_ns));
}

static bool notable(double seconds, double whole)
{
    return seconds > NOTABLE_SECONDS && seconds > NOTABLE_SHARE * whole;
}

static struct error *warn_of_unshown_threads(struct quality *quality)
{
    struct text_vector *warnings = &quality->warnings;
    if (notable(quality->unfollowed_cpu_s, quality->followed_cpu_s))
        TRY(text_list_add(warnings,
                          "%.2f s of CPU time ran in threads or processes too short-lived to "
                          "follow, and are in no row",
                          quality->unfollowed_cpu_s));
    if (notable(quality->helper_cpu_s, quality->thread_s))
        TRY(text_list_add(warnings,
                          "helper threads and processes used %.2f s of CPU time, which only "
                          "--threads shows",
                          quality->helper_cpu_s));
    return NULL;
}

static struct error *warn_of_sampling(struct quality *quality)
{
    struct text_vector *warnings = &quality->warnings;
    double complete = quality_complete_stacks(quality);
    if (quality->lost_samples)
        TRY(text_list_add(warnings,
                          "%" PRIu64 " samples were lost; a lower prof-run -F loses fewer",
                          quality->lost_samples));
    if (notable(quality->unsampled_s, quality->thread_s))
        TRY(text_list_add(warnings, "%.2f s in user mode were not sampled, and count as compute",
                          quality->unsampled_s));
    if (notable(quality->unplaced_kernel_s, quality->thread_s))
        TRY(text_list_add(warnings,
                          "kernel time (%.0f%%) has no lines; that needs "
                          "kernel.perf_event_paranoid=1",
                          100 * quality->unplaced_kernel_s / quality->thread_s));
    if (quality->samples >= FEW_SAMPLES && complete < FEW_COMPLETE_STACKS)
        TRY(text_list_add(warnings,
                          "%.0f%% of the stacks are cut at [unknown], so callers' totals are too "
                          "low",
                          100 * (1 - complete)));
    if (quality->samples + quality->looks < FEW_SAMPLES &&
        (quality->thread_s > 0 || !quality->regions.paused.count) &&
        spans_size(&quality->unsampled) < quality->ranks_read)
        TRY(text_list_add(warnings,
                          "too few samples (%" PRIu64 ") for firm shares; run longer or raise "
                          "prof-run -F",
                          quality->samples));
    return NULL;
}

static const char *untold(const struct quality *quality)
{
    if (quality->openmp.timed)
        return quality->mpi.counted.count ? "" : ", and MPI time is not told from the rest";
    return quality->mpi.counted.count ? ", and OpenMP time is not told from the rest"
                                      : ", and MPI and OpenMP time is not told from the rest";
}

struct error *quality_conclude(struct quality *quality, const struct launch *launch,
                               const struct code *code)
{
    AUTO(text_list) struct text_vector from_views = quality->warnings;
    quality->warnings = (struct text_vector){0};

    if (quality->first_damage)
        TRY(warn_of_ranks(quality, &quality->unreadable,
                          "unreadable, left out: ", quality->first_damage->message));
    TRY(warn_of_missing(quality, launch));
    TRY(warn_of_lifetimes(quality));
    quality->ranks_present = launch->ranks.count - spans_size(&quality->unreadable);
    quality->partial |= quality->ranks_present < quality->ranks_expected;
    TRY(warn_of_ranks(quality, &quality->unfinished, "unfinished (still running, or killed)",
                      "; shown up to the last checkpoint"));
    TRY(warn_of_groups(quality, &quality->endings));
    /* A full screen shows only the first, and the notes say why ranks were not sampled. */
    TRY(warn_of_groups(quality, &quality->notes));
    TRY(warn_of_ranks(quality, &quality->unsampled,
                      "not sampled, so CPU time has no functions or lines", untold(quality)));
    vector_for_each (warning, &from_views)
        TRY(quality_warn(quality, *warning));
    TRY(warn_of_unshown_threads(quality));
    if (!quality->shows_no_samples)
        TRY(warn_of_sampling(quality));
    vector_for_each (module, &code->modules)
        if (module->value.symbols->problem)
            TRY(quality_warn(quality, module->value.symbols->problem));
    return NULL;
}
