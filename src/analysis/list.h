/* Which launches are there? The one question that is not about a single launch. */
#ifndef RANKPROF_ANALYSIS_LIST_H
#define RANKPROF_ANALYSIS_LIST_H

#include "analysis/table.h"
#include "profile/launch.h"

extern const struct column list_columns[];

/* Fills an empty table, which the launches must outlive, and warns of those that are unreadable. */
MUST_USE struct error *list_tabulate(const struct launches *launches, struct table *table,
                                     struct text_vector *warnings);

#endif
