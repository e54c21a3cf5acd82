/*
 * What was counted in a run: its events, matched across ranks by name, and the metrics that can be
 * derived from them. Each is a measure, known by its index. The list grows as ranks are read.
 */
#ifndef RANKPROF_PROFILE_MEASURES_H
#define RANKPROF_PROFILE_MEASURES_H

#include "events/derived.h"
#include "format/rank.h"
#include "profile/selection.h"

#define MOST_MEASURES 256

struct measure {
    const char *name;
    const struct derived_metric *metric; /* NULL for an event */
    bool feeds_metric;

    /* Of the selected threads, for warnings. */
    struct spans ranks;     /* that measured it */
    double cpu_s;           /* in ranks that could count it */
    double late_s;          /* of that, before the counters were attached */
    double starved_s;       /* of that, in threads where it never had a turn */
    size_t starved_threads; /* how many those are */
};

DEFINE_VECTOR(measure_list, struct measure);

/* All zeroes is an empty list. */
struct measures {
    struct measure_list list;
    struct text_pool texts;
    size_t ranks;         /* with a selected thread */
    bool closed;          /* set it to keep later ranks from adding measures */
    const char *left_out; /* the first event that found the list closed or full */
};

void measures_deinit(struct measures *measures);

/* How one rank makes a measure. `above` is NULL if it cannot, and `below` unless it is a ratio. */
struct recipe {
    const struct rank_event *above, *below;
};

DEFINE_VECTOR(recipes, struct recipe);

/* Adds the rank's new measures, and fills empty `recipes` with one for each in the list. */
MUST_USE struct error *measures_add_rank(struct measures *measures, const struct rank *rank,
                                         struct recipes *recipes);

/* Collects events of which the same can be said, so that it is said once. */
DEFINE_MAP(remarks, const char *, char *);
struct remark_list {
    struct remarks remarks; /* what is said, and the names of those it is said of */
    struct text_pool texts;
};

MUST_USE PRINTF_LIKE(3, 4) struct error *remark_list_add(struct remark_list *list, const char *name,
                                                         const char *format, ...);
void remark_list_deinit(struct remark_list *list);

/* After the last rank: adds what makes sums of events incomplete. */
MUST_USE struct error *measures_remark(const struct measures *measures, struct remark_list *list);

static inline bool measure_is_rate(const struct measure *measure)
{
    return measure->metric && !measure->metric->denominator;
}

#endif
