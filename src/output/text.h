/* Reports for people. */
#ifndef RANKPROF_OUTPUT_TEXT_H
#define RANKPROF_OUTPUT_TEXT_H

#include "output/layout.h"
#include "profile/profile.h"

/* Just the headings and rows. `decimals` and `most_spare` are the layout's. */
MUST_USE struct error *text_print_grid(const struct screen *screen, const struct table *table,
                                       int decimals, unsigned most_spare);

/* What the marks on a grid's figures mean, and which had no room. */
MUST_USE struct error *text_print_legend(const struct layout *layout);

/* In place of the grid, for a table that is a `listing`. */
MUST_USE struct error *text_print_annotated(const struct screen *screen, const struct table *table);

/* A row's COLUMN_UNDER: its first line in `style`, and the others indented. A screen with no stream
 * prints nothing. Adds the lines taken to `*lines`. */
MUST_USE struct error *text_print_sentences(const struct screen *screen, const char *style,
                                            const struct table *table, size_t row, size_t *lines);

/* A table with no other column for people than a COLUMN_UNDER has sentences in place of a grid.
 * This prints the caption, the grid, and a line on the rows that were cut. */
MUST_USE struct error *text_print_table(const struct screen *screen, const struct table *table);

/* Cuts a ranked table to what is worth showing when the user gave no number. */
MUST_USE struct error *text_keep_notable(const struct screen *screen, struct table *table);

/* Two lines on what ran. */
MUST_USE struct error *text_print_run(const struct screen *screen, const struct profile *profile);

/* Adds the lines taken to `*lines`. */
MUST_USE struct error *text_print_warnings(const struct screen *screen,
                                           const struct text_vector *warnings, size_t *lines);

/* The whole of summary_view, on one screen. Cuts its lists to `top` rows, or if that is 0 to fit.
 */
MUST_USE struct error *text_print_summary(const struct screen *screen, struct table *summary,
                                          const struct profile *profile, size_t top);

#endif
