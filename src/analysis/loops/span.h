/* Which loop of the source is a loop of the machine code? */
#ifndef RANKPROF_ANALYSIS_LOOPS_SPAN_H
#define RANKPROF_ANALYSIS_LOOPS_SPAN_H

#include "analysis/loops/trail.h"

/* Without a line table, only `function` is set. */
struct loop_span {
    const struct symbol_function *function; /* that holds the loop's statement; can be inlined */
    const char *file;
    uint32_t first_line, last_line;
    uint32_t main_line; /* the one that does most of its own work */
    uint32_t copy;      /* of the trail */
};

DEFINE_VECTOR(loop_spans, struct loop_span);

/* All zeroes is an empty one. */
struct loop_map {
    const struct routine *routine;
    struct loop_spans spans; /* by loop */
    struct trail trail;      /* empty without loops or lines */
};

/* Call loop_map_deinit after a failure too. */
MUST_USE struct error *loop_map_init(struct loop_map *map, struct symbolizer *symbolizer,
                                     struct symbol_module *module, const struct routine *routine);
void loop_map_deinit(struct loop_map *map);

/* The innermost loop that an instruction works for, or NO_LOOP. By its line that can be one that it
 * lies outside of, as set-up code and an unrolled remainder do. */
uint32_t loop_map_owner(const struct loop_map *map, uint32_t instruction);

#endif
