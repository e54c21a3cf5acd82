/* The place in the program that an I/O call, or an allocation, is charged to. */
#ifndef RANKPROF_ANALYSIS_IO_CALLERS_H
#define RANKPROF_ANALYSIS_IO_CALLERS_H

#include "analysis/finding.h"
#include "profile/code.h"

/* All zeroes is an empty one. It remembers its answers. */
struct io_callers {
    struct u32_vector by_path; /* the answer, plus 1 */
};

void io_callers_deinit(struct io_callers *callers);

/* The start of a path up to the user's innermost line or, without one, up to the innermost function
 * outside the libraries that only pass I/O on. Of a stack that has neither, the C library's
 * outermost step after the start-up, such as `exit`; or PATH_UNKNOWN. */
MUST_USE struct error *io_caller_find(struct io_callers *callers, const struct code *code,
                                      uint32_t path, uint32_t *caller);

/* Equal for callers that are one row: a line of the user's, or else a function. */
struct place io_caller_key(const struct code *code, uint32_t caller);

struct finding_place io_caller_cells(const struct code *code, uint32_t caller);

/* "save (out.c:40)", or "save". */
MUST_USE struct error *io_caller_describe(struct table *table, const struct code *code,
                                          uint32_t caller, const char **cell);

#endif
