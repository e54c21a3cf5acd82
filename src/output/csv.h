/* Tables as CSV: RFC 4180 with LF line ends, in UTF-8. An unknown cell is empty. */
#ifndef RANKPROF_OUTPUT_CSV_H
#define RANKPROF_OUTPUT_CSV_H

#include <stdio.h>

#include "analysis/table.h"

/* With `per_rank`, a first column holds the rank. */
MUST_USE struct error *csv_print_header(FILE *out, const struct column *columns, bool per_rank);

/* `rank` is NULL unless the header had that column. */
MUST_USE struct error *csv_print_rows(FILE *out, const struct table *table, const uint32_t *rank);

#endif
