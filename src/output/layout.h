/* Which of a table's columns fit a screen, and how wide each is. */
#ifndef RANKPROF_OUTPUT_LAYOUT_H
#define RANKPROF_OUTPUT_LAYOUT_H

#include "analysis/table.h"
#include "output/screen.h"

#define BAR_WIDTH 8

struct slot {
    const struct column *column;
    size_t width;
    unsigned spare;
};

DEFINE_VECTOR(slots, struct slot);

/* Set the first three; the rest start as zeroes. */
struct layout {
    const struct screen *screen;
    const struct table *table;
    int decimals; /* of seconds */
    struct slots slots;
    size_t gap;
};

/* Columns that are more spare than `most_spare` are left out however much room there is. */
MUST_USE struct error *layout_choose(struct layout *layout, unsigned most_spare);
void layout_deinit(struct layout *layout);

/* A cell as people see it, no wider than `width` if it is a text. Sets `*text` as text_set does. */
MUST_USE struct error *layout_cell(const struct layout *layout, size_t row,
                                   const struct column *column, size_t width, char **text);

/* The decimals that suit a table's seconds. */
int layout_decimals(const struct table *table);

#endif
