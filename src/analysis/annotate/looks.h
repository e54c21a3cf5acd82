/* How a row of --annotate is shown to people. Each row of that table starts with one. */
#ifndef RANKPROF_ANALYSIS_ANNOTATE_LOOKS_H
#define RANKPROF_ANALYSIS_ANNOTATE_LOOKS_H

#include "analysis/table.h"

#define MOST_LANES 6

/* What a loop's bracket does in a row. */
enum lane {
    LANE_EMPTY,
    LANE_OPENS,
    LANE_RUNS,
    LANE_CLOSES,
    LANE_ALONE,
};

struct looks {
    const char *lead;          /* stands before the text, and is not indented with it; or NULL */
    const char *above, *under; /* notes, a line each; or NULL */
    uint8_t lanes[MOST_LANES];
    bool instruction;
    bool aside;     /* the source of the instructions that follow */
    bool foreign;   /* its line's number is in `lead` */
    bool after_gap; /* in the source */
    bool cold;      /* and left out */
};

static inline const struct looks *looks_of(const struct table *table, size_t row)
{
    return (const struct looks *)(table->cells.bytes + table->rows.items[row].offset);
}

#endif
