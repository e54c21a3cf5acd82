/* The place in the program that an I/O call, or an allocation, is charged to. */
#ifndef RANKPROF_ANALYSIS_REQUESTERS_H
#define RANKPROF_ANALYSIS_REQUESTERS_H

#include "analysis/finding.h"
#include "profile/code.h"

/* All zeroes is an empty one. It remembers its answers. */
struct requesters {
    struct u32_vector by_path; /* the answer, plus 1 */
};

void requesters_deinit(struct requesters *callers);

/* The start of a path up to the user's innermost line or, without one, up to the innermost function
 * outside the libraries that only pass I/O on. Of a stack that has neither, the C library's
 * outermost step after the start-up, such as `exit`; or PATH_UNKNOWN. */
MUST_USE struct error *requester_find(struct requesters *callers, const struct code *code,
                                      uint32_t path, uint32_t *caller);

/* Equal for callers that are one row: a line of the user's, or else a function. */
struct place requester_key(const struct code *code, uint32_t caller);

struct finding_place requester_cells(const struct code *code, uint32_t caller);

/* "save (out.c:40)", or "save". */
MUST_USE struct error *requester_describe(struct table *table, const struct code *code,
                                          uint32_t caller, const char **cell);

#endif
