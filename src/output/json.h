/*
 * A report as one JSON object. Rows are written as they come, one a line, so they precede "run" and
 * "quality", which are known only after the last rank.
 */
#ifndef RANKPROF_OUTPUT_JSON_H
#define RANKPROF_OUTPUT_JSON_H

#include <stdio.h>

#include "analysis/table.h"
#include "profile/profile.h"

/* Start with the stream and zeroes. */
struct json_report {
    FILE *out;
    size_t rows;
};

/* Unless `rank` is NULL, each row gains it. */
MUST_USE struct error *json_report_add(struct json_report *report, const struct table *table,
                                       const uint32_t *rank);

MUST_USE struct error *json_report_finish(struct json_report *report,
                                          const struct profile *profile);

/* For a list of launches, which is about no one run. */
MUST_USE struct error *json_report_finish_list(struct json_report *report,
                                               const struct text_vector *warnings);

#endif
