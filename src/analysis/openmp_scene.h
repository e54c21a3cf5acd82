/* One rank's OpenMP evidence, by construct. It covers all threads, since any can be a cause. */
#ifndef RANKPROF_ANALYSIS_OPENMP_SCENE_H
#define RANKPROF_ANALYSIS_OPENMP_SCENE_H

#include "profile/slice.h"

/* Time that samples do not show. */
struct unseen {
    double no_cpu_s, kernel_s, other_s;
};

struct unseen thread_unseen(const struct rank_thread *thread);

static inline double unseen_sum(struct unseen unseen)
{
    return unseen.no_cpu_s + unseen.kernel_s + unseen.other_s;
}

static inline void unseen_add(struct unseen *sum, struct unseen more, double factor)
{
    sum->no_cpu_s += factor * more.no_cpu_s;
    sum->kernel_s += factor * more.kernel_s;
    sum->other_s += factor * more.other_s;
}

struct sampled {
    double seconds, variance;
};

static inline void sampled_add(struct sampled *sum, struct sampled more)
{
    sum->seconds += more.seconds;
    sum->variance += more.variance;
}

/* Samples of work. */
struct clue {
    uint32_t path;
    enum lateness lateness;
    struct sampled time;
};

DEFINE_VECTOR(clues, struct clue);

/* One thread at one construct. */
struct visit {
    uint32_t thread; /* its number */
    const struct rank_openmp_total *total;
    struct clues clues; /* of the stretches that ended at a barrier, or while it held a lock */
};

DEFINE_VECTOR(visits, struct visit);
DEFINE_VECTOR(visits_by_construct, struct visits);

struct teammate {
    bool selected;
    struct unseen unseen; /* in all its life */
};

DEFINE_VECTOR(teammates, struct teammate);

struct openmp_scene {
    const struct slice *slice;
    struct code *code;
    struct teammates threads; /* by number */
    struct visits_by_construct visits;
    /* If the rank was short of CPUs: how much of each second of waiting that can explain. */
    double starvation;
};

/* For a slice that is `openmp_timed`. Call openmp_scene_deinit after a failure too. */
MUST_USE struct error *openmp_scene_init(struct openmp_scene *scene, const struct slice *slice,
                                         struct code *code);
void openmp_scene_deinit(struct openmp_scene *scene);

struct clue openmp_scene_clue(const struct openmp_scene *scene, const struct tagged *tagged);

/* The time that the selected threads waited at a construct, and that all did. */
double openmp_scene_wait(const struct openmp_scene *scene, uint32_t construct, double *all_s);

/* What a thread was doing in the part of `clock_s` for which its samples fall short. */
struct unseen openmp_scene_gap(const struct openmp_scene *scene, uint32_t thread, double clock_s,
                               struct sampled sampled);

/* The `call` of a delay there. */
const char *construct_wait_name(enum construct_kind kind);

/* A path that ends at the construct's line; PATH_UNKNOWN for those beyond the probe's table. */
MUST_USE struct error *construct_site(struct code *code, const struct rank *rank,
                                      uint32_t construct, uint32_t *path);

#endif
