/*
 * Charges samples to loops of the source: each to the innermost loop on its stack. Code is
 * disassembled as ranks come, once it has enough of one rank's time.
 */
#ifndef RANKPROF_ANALYSIS_LOOPS_CENSUS_H
#define RANKPROF_ANALYSIS_LOOPS_CENSUS_H

#include "analysis/loops/catalogue.h"
#include "analysis/tally.h"

/* What an address or a call path is charged to, if not to a loop of the catalogue. */
enum {
    CHARGE_NONE = INT32_MAX - 1, /* it is in no loop */
    CHARGE_UNKNOWN,              /* its code was not examined */
};

/* An address of a frame. */
struct spot {
    uint32_t loop;     /* of the catalogue, or one of the above */
    uint32_t function; /* an index of `functions` */
    struct placing placing;
    bool settled;
    bool leaf_only; /* the C library's loops do not answer for what they call, such as main */
};

struct charge {
    const struct placing *placing; /* NULL unless it has a loop */
    uint32_t loop;
    bool in_call; /* the sample is in a function that the loop called */
};

struct demand {
    double rank_s; /* of the current rank, that waits for it */
    bool examined;
};

DEFINE_MAP(spots, struct site_key, struct spot);
DEFINE_MAP(demands, const void *, struct demand); /* by struct symbol_function */

/* Start with the settings, and zeroes. */
struct census {
    double least_share; /* of a rank's time, for a function to be examined */
    size_t most_bytes;  /* after which no further function is */
    bool user_only;     /* all other code counts as calls */

    struct catalogue catalogue;
    struct spots spots;
    struct demands functions;
    size_t bytes;
    const char *problem; /* that of the costliest code that could not be read, or NULL */
    double problem_s;

    /* For the current rank. */
    double computing_s;
    struct u32_vector modules, frames; /* an index in the code's modules, or in `spots`, plus 1 */
    struct u32_vector guesses;         /* `frames` of earlier ranks */
};

void census_deinit(struct census *census);

/* Whether a cost can belong to a loop: a thread was running, outside MPI, OpenMP and I/O. */
static inline bool cost_computes(const struct cost *cost)
{
    return cost->timer && cost->part != PART_MPI && cost->part != PART_OPENMP &&
           cost->part != PART_IO;
}

/* Starts a rank, and examines the code that the costs need. Each must have its sample's own node.
 */
MUST_USE struct error *census_prepare(struct census *census, struct code *code,
                                      const struct slice *slice, const struct costs *costs);

/* After that: lets no calls be charged to a loop around most of the rank's other loops. A time-step
 * loop would otherwise get all the odds and ends of a program. */
MUST_USE struct error *census_find_drivers(struct census *census, struct code *code,
                                           const struct slice *slice);

/* For a node of that rank. The charge is valid until the next call. */
MUST_USE struct error *census_charge(struct census *census, struct code *code,
                                     const struct slice *slice, uint32_t node,
                                     struct charge *charge);

/* Adds a cost of that rank to its loop, if it has one. */
MUST_USE struct error *census_add(struct census *census, struct code *code,
                                  const struct slice *slice, const struct cost *cost,
                                  struct charge *charge);

#endif
