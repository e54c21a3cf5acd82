/* How far a report can be trusted: counts gathered from the ranks, and the warnings they lead to.
 */
#ifndef RANKPROF_PROFILE_QUALITY_H
#define RANKPROF_PROFILE_QUALITY_H

#include "profile/launch.h"
#include "profile/overhead.h"
#include "profile/trace_size.h"

/* Which ranks have an interned text in common. */
DEFINE_MAP(ranks_by_text, const char *, struct spans);

MUST_USE struct error *rank_groups_add(struct ranks_by_text *groups, struct text_pool *texts,
                                       const char *text, uint32_t rank);
void rank_groups_deinit(struct ranks_by_text *groups);

/* Of one named region, over the ranks read. */
struct region_facts {
    uint64_t stray_ends, cut_short, traits;
    bool was_begun;
};
DEFINE_MAP(region_facts_map, const char *, struct region_facts); /* by its interned name */

/* All zeroes is the start. Samples are those of the selection; ranks are the whole launch's. */
struct quality {
    uint64_t samples, samples_with_path, complete_samples, looks, lost_samples;
    uint64_t ranks_read, ranks_present, ranks_expected;
    bool partial, shows_no_samples;
    struct text_vector warnings; /* sentences without a full stop, the gravest first */

    double thread_s, unsampled_s, unplaced_kernel_s, unfollowed_cpu_s, followed_cpu_s, helper_cpu_s;
    struct overhead overhead;
    uint64_t last_start_unix_ns, first_end_unix_ns; /* of ranks that saw MPI through; or 0 */
    struct spans unreadable, unfinished, unsampled;
    struct error *first_damage;
    struct ranks_by_text endings, notes;
    struct text_pool texts;

    /* See mpi_quality.h. */
    struct {
        struct spans counted, paused;
        struct ranks_by_text reasons; /* why ranks were not counted */
        bool missed;                  /* one of those is known to have used MPI */
        const char *bypassed;         /* a function that ran, and should have been counted */
        uint64_t uncounted_calls, unmeasured_calls;
    } mpi;

    /* See openmp_quality.h. */
    struct {
        struct ranks_by_text reasons; /* why ranks that use it were not timed */
        uint64_t unobserved;
        bool timed; /* any rank was */
    } openmp;

    /* See regions.h. */
    struct {
        struct region_facts_map names;
        struct spans without, paused; /* the first lack the selected region */
        uint64_t overflows;
        double wall_s, paused_s;      /* sums over the ranks */
        double least_s, most_s;       /* that a rank recorded */
        bool lacks_probe;             /* some rank does */
        bool misses_workers;          /* a rank has OpenMP threads that no region was handed to */
        double selected_s, unfound_s; /* in the region; the part of threads that have no record */
    } regions;

    /* See trace_quality.h. Like the overhead, it is of whole ranks. */
    struct {
        struct trace_size estimate; /* NAN if any rank's are not known */
        uint64_t ranks, bytes;      /* of the traces that are there */
        struct spans missing, cut;
        bool is_limited, is_stopped, is_unfinished;
    } trace;
};

void quality_deinit(struct quality *quality);

/* Ranks come in ascending order. The second takes the error. */
MUST_USE struct error *quality_add_rank(struct quality *quality, const struct slice *slice);
MUST_USE struct error *quality_add_unreadable(struct quality *quality, uint32_t rank,
                                              struct error *damage);

/* After the last rank: sets the ranks' counts and `partial`, and puts its warnings first. */
MUST_USE struct error *quality_conclude(struct quality *quality, const struct launch *launch,
                                        const struct code *code);

/* Adds a warning, unless it is there already. */
MUST_USE struct error *quality_warn(struct quality *quality, const char *warning);

MUST_USE struct error *quality_warn_of_events(struct quality *quality,
                                              const struct remark_list *list);

/* 0 to 1, or NAN with no samples. */
double quality_complete_stacks(const struct quality *quality);

#endif
