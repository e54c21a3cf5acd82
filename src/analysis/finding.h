/* A row of the summary: a cost, its place, its cause and what to do about it. */
#ifndef RANKPROF_ANALYSIS_FINDING_H
#define RANKPROF_ANALYSIS_FINDING_H

#include "analysis/table.h"
#include "analysis/tally.h"

/* A fault that costs less of the thread time is not worth the reader's attention. */
#define FAULT_SHARE 0.05
/* Nor is time that every parallel program spends some of. */
#define NOTABLE_PART_SHARE 0.1

struct finding_place {
    const char *function, *file;
    double line;
};

/* Its texts live as long as the table. Start from finding_of. */
struct finding {
    const char *kind, *text, *advice;
    double cost_s, share, share_error;
    double in_verdict;        /* 1, or 0 for background that people see in the tables */
    const char *explained_by; /* the kind of a finding that says more about the same seconds */
    const char *wait_kind, *call;
    struct finding_place place, cause;
    const char *ranks, *cause_ranks, *cause_threads, *host;
    const char *sentences; /* for people */
    double order;
};

extern const struct column finding_columns[];

/* One of the verdict, with no place and no cause. */
struct finding finding_of(const char *kind, double cost_s, const struct whole *whole);

/* "12.4 s (31%)", in seconds per rank. Sets `*text` as text_set does. */
MUST_USE struct error *cost_describe(double seconds, const struct whole *whole, char **text);

/* A cell of ranks or threads. */
MUST_USE struct error *finding_list(struct table *table, const struct spans *spans,
                                    const char **cell);

/* Adds a row whose `text` is set. `cause` is a clause that continues it, or NULL. */
MUST_USE struct error *finding_add(struct table *table, struct finding finding, const char *cause);

/* The same for one that reads "12.4 s (31%) WHAT". */
MUST_USE struct error *finding_add_loss(struct table *table, const struct whole *whole,
                                        struct finding finding, const char *what,
                                        const char *cause);

/* The verdict before the background, each by cost. That a run is balanced comes first of all. */
MUST_USE struct error *findings_sort(struct table *table);

#define KIND_BALANCED "balanced"

#endif
