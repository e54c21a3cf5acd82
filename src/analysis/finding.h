/* A row of the summary: a cost, its place, its cause and what to do about it. */
#ifndef RANKPROF_ANALYSIS_FINDING_H
#define RANKPROF_ANALYSIS_FINDING_H

#include "analysis/table.h"
#include "analysis/tally.h"

/* A fault that costs less of the thread time is not worth the reader's attention. */
#define FAULT_SHARE 0.05
/* Nor is time that every parallel program spends some of. */
#define NOTABLE_PART_SHARE 0.1

/* The order of the rows. Within a tier they go by cost. */
enum tier {
    TIER_BACKGROUND, /* not in the verdict; people see it in the tables */
    TIER_GENERAL,    /* only names a kind of time */
    TIER_SPECIFIC,
    TIER_URGENT, /* explains why the run ended, and so comes first whatever its cost */
};

struct finding_place {
    const char *function, *file;
    double line;
};

/* Its texts live as long as the table. Start from finding_of. */
struct finding {
    const char *kind, *text, *advice;
    double cost_s, share, share_error;
    enum tier tier;
    const char *explained_by; /* the kind of a finding that says more about the same seconds */
    const char *wait_kind, *call;
    struct finding_place place, cause;
    double from_trace; /* 1 for a wait whose every instance was measured */
    double last_line;  /* of a place that is a loop */
    const char *ranks, *cause_ranks, *cause_threads, *host;

    /* Set by finding_add. */
    const char *sentences; /* for people */
    double in_verdict, order;
};

extern const struct column finding_columns[];

/* A specific one, so far with no place and no cause. */
struct finding finding_of(const char *kind, double cost_s, const struct whole *whole);

/* "12.4 s (31%)", in seconds per rank. Sets `*text` as text_set does. */
MUST_USE struct error *cost_describe(double seconds, const struct whole *whole, char **text);

/* A cell of ranks or threads. */
MUST_USE struct error *finding_list(struct table *table, const struct spans *spans,
                                    const char **cell);

/* A function's name as in the source: for a region's body, the function that holds it. */
MUST_USE struct error *finding_name(struct table *table, const char *name, const char **cell);

/* Adds a row whose `text` is set. `cause` is a clause that continues it, or NULL. */
MUST_USE struct error *finding_add(struct table *table, struct finding finding, const char *cause);

/* The same for one that reads "12.4 s (31%) WHAT". */
MUST_USE struct error *finding_add_loss(struct table *table, const struct whole *whole,
                                        struct finding finding, const char *what,
                                        const char *cause);

MUST_USE struct error *findings_sort(struct table *table);

#endif
