/* The lines of one function, each with a fingerprint that an edit elsewhere leaves alone. */
#ifndef RANKPROF_ANALYSIS_DIFF_OUTLINE_H
#define RANKPROF_ANALYSIS_DIFF_OUTLINE_H

#include "profile/code.h"
#include "profile/sources.h"

#define OUTLINE_MOST_LINES 3000

struct outline_line {
    uint64_t print;
    uint32_t line;
    uint32_t partner; /* its line in the other outline, or 0 */
    bool edited;      /* it is paired by its place between two others */
};

/* By rising lines. */
DEFINE_VECTOR(outline, struct outline_line);

/* These fill an empty outline, or leave it empty if they cannot. */
MUST_USE struct error *outline_from_text(struct outline *outline, const struct source_file *file,
                                         uint32_t first, uint32_t last);
MUST_USE struct error *outline_from_code(struct outline *outline, const struct code *code,
                                         uint32_t function);

/* Sets `partner` wherever there is no doubt of it. */
MUST_USE struct error *outlines_align(struct outline *old, struct outline *new);

/* For any line, in the outline or not. `partner` is 0 if it has none. */
struct outline_line outline_find(const struct outline *outline, uint32_t line);

#endif
