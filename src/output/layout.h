/* Which of a table's columns fit a screen, and how wide each is. */
#ifndef RANKPROF_OUTPUT_LAYOUT_H
#define RANKPROF_OUTPUT_LAYOUT_H

#include "analysis/table.h"
#include "output/screen.h"

#define BAR_WIDTH 8
#define UNDER_MARK " < "

struct slot {
    const struct column *column;
    size_t width;
    unsigned spare; /* as the column's, but with those of some priority below all others */
};

DEFINE_VECTOR(slots, struct slot);

/* Set the first three; the rest start as zeroes. */
struct layout {
    const struct screen *screen;
    const struct table *table;
    int decimals; /* of seconds */
    struct slots slots;
    size_t gap;
    bool figures;          /* some column has a priority */
    bool lines_under;      /* some row has them */
    struct slots left_out; /* those of them that did not fit */
};

/* Columns that are more spare than `most_spare` are left out however much room there is. */
MUST_USE struct error *layout_choose(struct layout *layout, unsigned most_spare);
void layout_deinit(struct layout *layout);

/* A cell as people see it, no wider than `width` if it is a text. Sets `*text` as text_set does. */
MUST_USE struct error *layout_cell(const struct layout *layout, size_t row,
                                   const struct column *column, size_t width, char **text);

/* Adds the lines of a column's heading to a list. A long event's name takes several. */
MUST_USE struct error *layout_heading(const struct layout *layout, const struct column *column,
                                      struct text_vector *lines);

/* The decimals that suit a table's seconds. */
int layout_decimals(const struct table *table);

#endif
