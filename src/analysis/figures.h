/* The cells and columns that a view gains for a run's measures. */
#ifndef RANKPROF_ANALYSIS_FIGURES_H
#define RANKPROF_ANALYSIS_FIGURES_H

#include "analysis/table.h"
#include "profile/readings.h"

/* For the columns of a file whose rows are `struct row`, where people should see the figures. */
/* clang-format off */
#define FIGURE_COLUMNS                                                                             \
    {"events", .type = COLUMN_GROUP, .offset = sizeof(struct row)},                                \
    {"derived", .type = COLUMN_GROUP}
/* clang-format on */

enum figures {
    FIGURES_NONE,
    FIGURES_EXACT,   /* from readings; people get them in a grid of their own */
    FIGURES_SAMPLED, /* from portions */
    FIGURES_OWN,     /* the view uses the measures in a way of its own */
};

/* Gives a table with FIGURE_COLUMNS the columns of each measure. Each row that is added must then
 * be followed by a figure for each. `whole` is the sum of all that the table is about. */
MUST_USE struct error *figures_add_columns(struct table *table, const struct measures *measures,
                                           const struct readings *whole, enum figures kind);

struct figure figure_of_reading(const struct measures *measures, const struct readings *readings,
                                size_t index);

/* Completes the row that was added last. */
MUST_USE struct error *figures_add_exact(struct table *table, const struct measures *measures,
                                         const struct readings *readings);

/* A count is whole and not negative, and a share is at most 1. NAN if `below` is no divisor. */
double measure_value(const struct measure *measure, double above, double below);

#endif
