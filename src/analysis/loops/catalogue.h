/* Loops of the source, and the loops of machine code that the compiler made of each. */
#ifndef RANKPROF_ANALYSIS_LOOPS_CATALOGUE_H
#define RANKPROF_ANALYSIS_LOOPS_CATALOGUE_H

#include "analysis/loops/span.h"
#include "analysis/table.h"
#include "analysis/tally.h"

enum pace {
    PACE_NEITHER, /* set-up, or not decoded */
    PACE_SCALAR,
    PACE_VECTOR,
    PACE_COUNT,
};

/* A loop of machine code: a vector body, a remainder, a fallback, an inlined copy. */
struct version {
    const struct routine *routine;
    const struct loop *shape;
    struct loop_span span;
    uint32_t loop;   /* of the source */
    uint32_t outer;  /* the version around it, or NO_LOOP */
    double seconds;  /* charged to it */
    double inside_s; /* the same without set-up and unrolled remainders */
};

struct source_loop {
    uint32_t function;         /* of the code */
    struct tally time, scalar; /* the second is of its own scalar instructions */
    double self_s, calls_s, pace_s[PACE_COUNT];
    double driven_s; /* of the current rank, in the loops of the functions that it calls */

    /* Set by catalogue_conclude. */
    const struct version *hottest; /* of the pace that took most time, if it has such a version */
    const struct version *widest;
    uint32_t first_line, last_line, versions;
    double total_s; /* with the loops inside it */
};

enum line_role {
    LINE_FIRST,
    LINE_BORROWED, /* the first, and also that of a loop inside it */
    LINE_MAIN,
};

/* Versions are of one loop if they start at one line, or are innermost and work at one line. */
struct loop_key {
    const struct symbol_function *function;
    const char *file;
    uint32_t line;
    enum line_role role;
};

struct charted {
    struct loop_map map;
    uint32_t first_version;
};

DEFINE_VECTOR(versions, struct version);
DEFINE_VECTOR(source_loops, struct source_loop);
DEFINE_MAP(loops_by_key, struct loop_key, uint32_t);
DEFINE_MAP(charted_routines, const void *, struct charted); /* by struct routine */

/* All zeroes is an empty one. */
struct catalogue {
    struct source_loops loops;
    struct versions versions;
    struct loops_by_key keys;
    struct charted_routines routines;
};

void catalogue_deinit(struct catalogue *catalogue);

struct placing {
    uint32_t version; /* or NO_LOOP */
    bool remainder;   /* the address works for that loop, but lies outside it */
    enum pace pace;
};

/* Adds all loops of a routine that is new. */
MUST_USE struct error *catalogue_place(struct catalogue *catalogue, struct code *code,
                                       uint32_t module, const struct routine *routine,
                                       uint64_t address, struct placing *placing);

/* Once, after the last cost. */
MUST_USE struct error *catalogue_conclude(struct catalogue *catalogue);

/* The number of loops of the source around a version in its routine, with its own. */
uint32_t catalogue_depth(const struct catalogue *catalogue, const struct version *version);

/* "solver.c:12-18", or NULL without lines. */
MUST_USE struct error *source_loop_locate(const struct source_loop *loop, struct table *table,
                                          const char **cell);

static inline enum pace pace_of(const struct mix *mix)
{
    return mix->unknown                        ? PACE_NEITHER
           : mix->vector_bits || mix->scalable ? PACE_VECTOR
                                               : PACE_SCALAR;
}

/* Scalar for the most part, though the compiler may well call it vectorised: sums that are kept in
 * order are added one by one. */
static inline bool is_mixed(const struct mix *mix)
{
    return pace_of(mix) == PACE_SCALAR && mix->flops && 3 * mix->vector_flops >= mix->flops;
}

/* How most of a loop's time was spent. */
static inline enum pace source_loop_pace(const struct source_loop *loop)
{
    if (loop->pace_s[PACE_SCALAR] == loop->pace_s[PACE_VECTOR])
        return pace_of(&loop->hottest->shape->mix);
    return loop->pace_s[PACE_SCALAR] > loop->pace_s[PACE_VECTOR] ? PACE_SCALAR : PACE_VECTOR;
}

#endif
