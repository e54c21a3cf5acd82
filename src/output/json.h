/*
 * A report as one JSON object. Rows are written as they come, one a line, so they precede "run" and
 * "quality", which are known only after the last rank.
 */
#ifndef RANKPROF_OUTPUT_JSON_H
#define RANKPROF_OUTPUT_JSON_H

#include <jansson.h>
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

/* For two launches: "run" and "quality" are the new one's. `comparison` has one row. */
MUST_USE struct error *json_report_finish_diff(struct json_report *report,
                                               const struct profile *profile,
                                               const struct profile *old,
                                               const struct table *comparison);

/* For a list of launches, which is about no one run. */
MUST_USE struct error *json_report_finish_list(struct json_report *report,
                                               const struct text_vector *warnings);

/* The pieces of a report, which the page is made of too. Each gives NULL for lack of memory, as
 * Jansson's functions do. */
json_t *text_value(const char *text);
json_t *real_value(double number);
json_t *integer_value(double number);
json_t *cell_value(const struct table *table, size_t row, const struct column *column);
json_t *run_value(const struct profile *profile);
json_t *quality_value(const struct profile *profile);

/* These take the value, and pass such a NULL on. */
void value_set(json_t **object, const char *key, json_t *value);
void value_set_cell(json_t **object, const struct column *column, json_t *value);
void value_append(json_t **array, json_t *value);

#endif
