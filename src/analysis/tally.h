/* The seconds of one row, with their sampling error and their spread over ranks, in fixed space. */
#ifndef RANKPROF_ANALYSIS_TALLY_H
#define RANKPROF_ANALYSIS_TALLY_H

#include "profile/slice.h"

/* All zeroes is an empty one. */
struct tally {
    double seconds, variance;

    uint64_t stratum; /* the last one seen, and the row's seconds in it */
    double stratum_s;
    uint32_t rank, ranks; /* the last one seen, and how many were */
    double rank_s;
    double min_s, max_s; /* of the ranks before the last */
    uint32_t max_rank;
};

/* A rank's costs come together, in their slice's order. */
void tally_add(struct tally *tally, uint32_t rank, const struct cost *cost);

/* What a set of ranks adds up to, for shares and means. */
struct whole {
    size_t ranks;
    double thread_s, mpi_runqueue_s;
    bool sampled; /* any of them */
    bool probed;  /* any had its MPI calls counted */
};

/* The cells that most rows of time have. */
struct tally_cells {
    double seconds, share, share_error;
    double min_s, mean_s, max_s, max_rank;
};

struct tally_cells tally_cells(struct tally tally, const struct whole *whole);

/* For a `struct row` with a `struct tally_cells time`. */
/* clang-format off */
#define SHARE_COLUMNS                                                                              \
    {"share", "share", CELL(SHARE, time.share)},                                                   \
    {NULL, "", CELL(BAR, time.share), .spare = 2},                                                 \
    {"share_error", "+/-", CELL(SHARE, time.share_error), .spare = 6}
#define SPREAD_COLUMNS                                                                             \
    {"min_s", "min", CELL(SECONDS, time.min_s), .spare = 3, .across_ranks = true},                 \
    {"mean_s", NULL, CELL(SECONDS, time.mean_s)},                                                  \
    {"max_s", "max", CELL(SECONDS, time.max_s), .spare = 3, .across_ranks = true},                 \
    {"max_rank", "at", CELL(ID, time.max_rank), .spare = 5, .across_ranks = true}
/* clang-format on */

#endif
