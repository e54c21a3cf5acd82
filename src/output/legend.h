/* Figures for people: how they are written, and what their marks mean. */
#ifndef RANKPROF_OUTPUT_LEGEND_H
#define RANKPROF_OUTPUT_LEGEND_H

#include "analysis/table.h"
#include "output/screen.h"

/* "1.23G", "0.85" or "12.5%", after "~" if it is scaled, before "?" if it is rough and "*" if it is
 * partial; "-" if it is not known. */
void figure_format(const struct figure *figure, char text[AMOUNT_SIZE]);

/* What some figures need to have explained. All zeroes is nothing. */
struct legend {
    bool scaled, rough, partial, unknown;
    double least_counted, most_counted;
};

/* Of a plain number that has a standard error. */
bool cell_is_rough(const struct table *table, size_t row, const struct column *column);

void legend_add(struct legend *legend, const struct figure *figure);

/* Sets `*text` as text_set does; to "" if there is nothing to explain. */
MUST_USE struct error *legend_format(const struct legend *legend, bool sampled, char **text);

/* A table of counters_view in at most two lines. Adds those taken to `*lines`. */
MUST_USE struct error *legend_print_counters(const struct screen *screen,
                                             const struct table *counters, size_t *lines);

#endif
