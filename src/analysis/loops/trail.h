/* The source line of each instruction of a routine, in each of the functions inlined there. */
#ifndef RANKPROF_ANALYSIS_LOOPS_TRAIL_H
#define RANKPROF_ANALYSIS_LOOPS_TRAIL_H

#include "machine/routine.h"
#include "symbols/symbols.h"

#define NO_COPY UINT32_MAX

/* A line in one copy of a function. */
struct mark {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
    uint32_t copy;    /* an index, or NO_COPY for no place at all */
};

/* The routine's own function, or one inlined call. */
struct copy {
    const struct symbol_function *function;
    struct mark call;
};

DEFINE_MAP(copies, struct copy, uint32_t); /* the value is the depth of inlining */
DEFINE_VECTOR(marks, struct mark);

/* All zeroes is an empty one. */
struct trail {
    struct copies copies;
    struct marks marks; /* by instruction: the innermost */
};

MUST_USE struct error *trail_init(struct trail *trail, struct symbolizer *symbolizer,
                                  struct symbol_module *module, const struct listing *listing);
void trail_deinit(struct trail *trail);

/* The line that an instruction runs for in that copy, itself or through inlined calls. */
static inline struct mark trail_mark_in(const struct trail *trail, uint32_t instruction,
                                        uint32_t copy)
{
    struct mark mark = trail->marks.items[instruction];
    while (mark.copy != NO_COPY && mark.copy != copy)
        mark = trail->copies.items[mark.copy].key.call;
    return mark;
}

#endif
