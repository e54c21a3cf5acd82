/* The OpenMP waits of one kind at one line, over all ranks, and the evidence of their cause. */
#ifndef RANKPROF_ANALYSIS_OPENMP_CASE_H
#define RANKPROF_ANALYSIS_OPENMP_CASE_H

#include "analysis/delay.h"
#include "analysis/excess.h"
#include "analysis/openmp_scene.h"
#include "analysis/rank_seconds.h"

struct late_ones {
    struct seconds_by_rank ranks, threads;
};

struct openmp_case {
    struct delay delay; /* all that its rows have in common, and their whole `wait_s` */
    struct excess excess;
    struct unseen unseen; /* the parts of the wait that such time of the late ones caused */
    double starved_s;     /* how much of it the ranks' want of CPUs could explain */
    struct late_ones late, hidden; /* the second are those of `unseen` */
    /* A line that is known to be the cause, even if samples show nothing in it; or PATH_ROOT. */
    uint32_t holder;
    double holder_s;
};

struct openmp_case_key {
    uint32_t kind, place, cause_call, cause;
};

DEFINE_MAP(openmp_cases, struct openmp_case_key, struct openmp_case);

void openmp_case_list_deinit(struct openmp_cases *cases);

/* Adds a rank's wait, which has no spans, to its case. That moves when the next is added. */
MUST_USE struct error *openmp_case_open(struct openmp_cases *cases,
                                        const struct openmp_scene *scene, struct delay wait,
                                        struct openmp_case **found);

/* Any measure will do for `weight`, if it is the same throughout a case. */
MUST_USE struct error *openmp_case_add_late(struct openmp_case *found, uint32_t thread,
                                            double weight);
MUST_USE struct error *openmp_case_add_hidden(struct openmp_case *found,
                                              const struct openmp_scene *scene, uint32_t thread,
                                              double seconds);

/* A clue for which nothing on the side of those that waited makes up. */
MUST_USE struct error *openmp_case_add_clue(struct openmp_case *found, const struct clue *clue,
                                            double factor);

/* Appends rows that add up to the case's wait. */
MUST_USE struct error *openmp_case_close(const struct openmp_case *found, const struct code *code,
                                         struct delays *delays);

/* Each kind of wait has evidence of its own. */
MUST_USE struct error *openmp_cases_add_barrier(struct openmp_cases *cases,
                                                const struct openmp_scene *scene,
                                                uint32_t construct);
MUST_USE struct error *openmp_cases_add_lock(struct openmp_cases *cases,
                                             const struct openmp_scene *scene, uint32_t construct);
MUST_USE struct error *openmp_cases_add_idle(struct openmp_cases *cases,
                                             const struct openmp_scene *scene,
                                             const struct crew *crew);

#endif
