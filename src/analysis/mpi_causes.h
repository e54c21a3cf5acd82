/* The direct causes of the waits of one kind at one site: what the late ranks did for longer. */
#ifndef RANKPROF_ANALYSIS_MPI_CAUSES_H
#define RANKPROF_ANALYSIS_MPI_CAUSES_H

#include "analysis/meetings.h"
#include "analysis/rank_seconds.h"

#define NO_SPOT UINT32_MAX

struct cause {
    double share; /* of the wait */
    enum verdict verdict;
    uint32_t path;
    uint32_t spot;   /* if they were in MPI there, or NO_SPOT */
    bool is_link;    /* they were waiting there themselves */
    bool is_carried; /* as in a delay */
    bool is_team;    /* they were in the OpenMP runtime at `path` */
    struct spans ranks;
};

DEFINE_VECTOR(causes, struct cause);

void cause_list_deinit(struct causes *causes);

struct rank_pair {
    uint32_t one, other;
};

DEFINE_MAP(seconds_by_pair, struct rank_pair, double);

/* What all the calls of causes_find share. Start with the first two, and zeroes. */
struct inquiry {
    const struct meetings *meetings;
    const struct code *code;
    struct seconds_by_pair waited_for; /* by post, and late rank */
};

MUST_USE struct error *inquiry_prepare(struct inquiry *inquiry, const struct holdups *holdups);
void inquiry_deinit(struct inquiry *inquiry);

/* Fills an empty list, whose shares add up to 1. Unless `looks`, it has only an unclear one. */
MUST_USE struct error *causes_find(const struct inquiry *inquiry, const struct holdup *holdups,
                                   size_t count, bool looks, struct causes *causes);

#endif
