/* For people, among very many ranks, threads or hosts: which are alike, and which stand out? */
#ifndef RANKPROF_ANALYSIS_LIKENESS_H
#define RANKPROF_ANALYSIS_LIKENESS_H

#include "analysis/usage.h"

struct member {
    const struct usage *usage;
    const struct spans *ranks; /* a host's; or NULL for the usage's one */
    const char *role;          /* a thread's, or NULL. Only those of one role are compared. */
    double thread;             /* its number */
};

DEFINE_VECTOR(members, struct member);

/* Whether a view with that many rows should call likeness_tabulate instead. */
bool likeness_is_wanted(const struct analysis *analysis, size_t rows);

/* Gives the table columns of its own, and a row for each group. `noun` is plural. */
MUST_USE struct error *likeness_tabulate(const struct members *members, const char *noun,
                                         struct table *table);

#endif
