/* Which line of the old launch is which of the new one, after an edit has moved them. */
#ifndef RANKPROF_ANALYSIS_DIFF_LINE_PAIRS_H
#define RANKPROF_ANALYSIS_DIFF_LINE_PAIRS_H

#include "analysis/diff/comparison.h"

enum match {
    MATCH_FUNCTION,  /* time with no line of the user's */
    MATCH_SAME,      /* the line can have moved */
    MATCH_EDITED,    /* another text or other code in the same place */
    MATCH_UNMATCHED, /* the sum of a function's lines that have no sure partner */
};

struct line_key {
    const char *file; /* in the launch of pair_side; NULL for a sum */
    uint32_t pair, line;
};

struct line_pair {
    struct change change;
    enum match match;
    const char *files[SIDES];           /* or NULL */
    uint32_t first[SIDES], last[SIDES]; /* lines; 0 if not known */
};

DEFINE_MAP(line_pairs, struct line_key, struct line_pair);

/* Fills an empty map with all the time of both launches. */
MUST_USE struct error *line_pairs_match(struct comparison *comparison, struct line_pairs *pairs);

/* NULL unless a file's text is known to be what a function was built from. */
MUST_USE struct error *source_as_built(struct side *side, uint32_t function, const char *path,
                                       const struct source_file **file);

#endif
