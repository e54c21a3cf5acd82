/*
 * What each selected thread spent at each call path. Exporters gather it first, since the names of
 * functions and the list of events are final only after the last rank.
 */
#ifndef RANKPROF_EXPORT_SHEET_H
#define RANKPROF_EXPORT_SHEET_H

#include "profile/profile.h"

/* Time is in seconds. Any other metric is an event: the profile's measure of that index, less 1. */
#define METRIC_TIME 0

struct amount {
    uint32_t path, metric;
    double value; /* an event that is a difference of counters can be below 0 */
};

/* What the probe counted: calls of an MPI function, or entries into an OpenMP region's body. It
 * knows the frame that called, but not that one's callers. */
struct counted {
    uint32_t frame; /* a path, of that frame alone */
    uint32_t function;
    uint64_t calls, ns, bytes_sent, bytes_received; /* all but the first are 0 for a region */
};

DEFINE_VECTOR(amounts, struct amount);
DEFINE_VECTOR(counted_list, struct counted);

/* In `amounts` a key occurs once. */
struct strand {
    uint32_t rank, thread;
    const char *host, *name;
    struct amounts amounts;
    struct counted_list counted;
    struct rank_traffic_list sizes;
    struct openmp_time openmp;
};

struct sheet_key {
    uint32_t path, what; /* a metric, or a counted function */
};

DEFINE_VECTOR(strands, struct strand);
DEFINE_MAP(sheet_index, struct sheet_key, uint32_t);

/* All zeroes is empty. */
struct sheet {
    bool is_merged;            /* set it to sum all threads in one strand */
    struct strands strands;    /* by rank and thread */
    struct u32_vector metrics; /* those that were measured anywhere, time first */
    const char *program;       /* the path of the first rank's main one */
    bool counts_mpi, counts_regions, times_openmp;
    size_t ranks, size;
    struct sheet_index amount_index, counted_index; /* into the last strand's lists, plus 1 */
};

/* Refuses a launch that is too large, as soon as that can be foreseen. */
MUST_USE struct error *sheet_add(struct sheet *sheet, struct profile *profile,
                                 const struct slice *slice);
void sheet_deinit(struct sheet *sheet);

/* Where a metric is in `metrics`. */
static inline size_t sheet_column(const struct sheet *sheet, uint32_t metric)
{
    size_t column = 0;
    while (sheet->metrics.items[column] != metric)
        column++;
    return column;
}

static inline const char *metric_name(const struct profile *profile, uint32_t metric)
{
    return metric == METRIC_TIME ? "time" : profile->measures.list.items[metric - 1].name;
}

/* Fails if `used` is over `limit`, or far on the way there after `ranks` of the selected ones. */
MUST_USE struct error *export_check_size(const struct profile *profile, size_t ranks, double used,
                                         double limit, const char *unit);

#endif
