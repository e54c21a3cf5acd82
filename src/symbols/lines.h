/*
 * One unit's table from address to line.
 *
 * libdw has such a table, but sorts the rows of all sequences into one list. A function that the
 * linker dropped keeps its sequence, at address 0, and if it is long its rows then mingle with
 * those of real code. So the line program is run here, where sequences can be left out.
 */
#ifndef RANKPROF_SYMBOLS_LINES_H
#define RANKPROF_SYMBOLS_LINES_H

#include "base/cursor.h"
#include "symbols/ranges.h"

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

DEFINE_VECTOR(line_rows, struct line_row);

/* All zeroes is an empty table. */
struct line_table {
    struct line_rows rows;    /* each sequence is followed by a row for its end */
    struct ranges sequences;  /* the value is an index into `bounds` */
    struct u32_vector bounds; /* pairs: a sequence's first row and its end row */
};

/* Runs the program at the start of `in`, and keeps the sequences that start in `code`. A damaged
 * program clears `*intact` and leaves the table empty. */
MUST_USE struct error *line_table_init(struct line_table *table, struct cursor in,
                                       const struct ranges *code, bool *intact);
void line_table_deinit(struct line_table *table);

/* NULL if the table does not cover `address`. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

#endif
