/* The stalls of one kind at one station, and what the late strands did for longer before them. */
#ifndef RANKPROF_ANALYSIS_EXACT_INQUEST_H
#define RANKPROF_ANALYSIS_EXACT_INQUEST_H

#include "analysis/exact/course.h"
#include "analysis/rank_seconds.h"

/* In place of a kind: strands were late because their calls at the station took long. */
#define INQUEST_OF_CALL WAIT_KIND_COUNT
#define INQUEST_OF_SERIAL_CALL (WAIT_KIND_COUNT + 1) /* and kept their own workers idle */

struct inquest_key {
    uint32_t station, kind;
    uint32_t is_selected; /* by rank, thread and time */
};

struct sample_key {
    uint32_t strand, index; /* in its `work` */
};

/* How often something counts on either side. */
struct weights {
    double late, early;
};

DEFINE_MAP(weights_by_sample, struct sample_key, struct weights);

struct inquest {
    struct seconds_by_rank waiters; /* by strand: their waits, in the selected time */
    struct seconds_by_rank late;    /* by strand: the waiting that has its root here */
    double rooted_s;                /* all of that, also where no strand is known */
    struct weights_by_sample samples;
    struct weights work_s;     /* by the clock */
    struct unseen early_share; /* of the early ones' work, if it is spread evenly */
    size_t most_waiters;       /* that one late strand can have held up at once */
    struct delays causes;      /* set by inquest_close; `wait_s` is a share, and they add up to 1 */
};

DEFINE_MAP(inquests, struct inquest_key, struct inquest);

void inquest_list_deinit(struct inquests *inquests);

/* A strand's work between two times, which lasted `work_s`, counts `weights` times. */
MUST_USE struct error *inquest_hear(struct inquest *inquest, const struct course *course,
                                    uint32_t strand, uint64_t from, uint64_t to, double work_s,
                                    struct weights weights);

MUST_USE struct error *inquest_close(struct inquests_entry *entry, const struct course *course,
                                     const struct code *code);

/* Fills empty spans with the strands that have `share` of the most. `threads` can be NULL. */
MUST_USE struct error *strands_name(const struct course *course,
                                    const struct seconds_by_rank *strands, double share,
                                    struct spans *ranks, struct spans *threads);

#endif
