/* Folded stacks, as flame graph tools read them: "main;solve;relax MICROSECONDS". */
#ifndef RANKPROF_OUTPUT_FOLDED_H
#define RANKPROF_OUTPUT_FOLDED_H

#include <stdio.h>

#include "analysis/table.h"

/* Takes the table of stacks_view. Unless `rank` is NULL, "rank N" is the root of every stack. */
MUST_USE struct error *folded_print(FILE *out, const struct table *stacks, const uint32_t *rank);

#endif
