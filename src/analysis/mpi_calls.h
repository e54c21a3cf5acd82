/* A rank's MPI time in pieces, counted or sampled: what the tables of calls and sites add up. */
#ifndef RANKPROF_ANALYSIS_MPI_CALLS_H
#define RANKPROF_ANALYSIS_MPI_CALLS_H

#include "profile/slice.h"

/* How much of the way to a site is known. */
enum reach {
    REACH_FULL,      /* as many callers as were asked for, or all there are */
    REACH_UNSAMPLED, /* no sample told its callers */
    REACH_SPILLED,   /* the probe's table was full, so it is many sites */
};

struct call_key {
    uint32_t function;
    uint32_t site;  /* indexes the code's, or is NO_SITE */
    uint32_t route; /* a path that ends in the site's place, from the outermost caller wanted */
    uint32_t frame; /* the path of the site's frame alone, up to that place */
    uint32_t reach; /* enum reach */
};

struct call_piece {
    struct call_key key;
    struct cost cost;
    double variance;                  /* beyond what the cost's stratum gives */
    const struct rank_calls *counted; /* NULL if the time is sampled, or a share by samples */
    bool split;                       /* the latter */
};

DEFINE_VECTOR(call_pieces, struct call_piece);

/* Fills an empty list, which the slice must outlive. Without `sites`, keys have only a function. */
MUST_USE struct error *call_pieces_find(struct call_pieces *pieces, const struct slice *slice,
                                        struct code *code, bool sites, unsigned depth);

#endif
