/*
 * The call paths of a page, with their functions and lines. Those too small for its room are folded
 * into a stand-in under the caller that stays, so whatever stays keeps its own time and its total.
 */
#ifndef RANKPROF_PAGE_PATHS_H
#define RANKPROF_PAGE_PATHS_H

#include "page/cube.h"
#include "page/excerpts.h"

DEFINE_VECTOR(weights, double);

/* All by the code's paths. Start with zeroes. */
struct paths {
    struct weights weights;    /* about its share, with all that it calls */
    struct u32_vector kept;    /* a flag */
    struct u32_vector numbers; /* in the page: its own, or that of its stand-in */
};

void paths_deinit(struct paths *paths);

/* Keeps what fits about that many bytes. Sets the page's paths and functions, and wishes for their
 * source. */
MUST_USE struct error *paths_write(struct paths *paths, const struct cube *cube, double bytes,
                                   struct excerpts *excerpts, json_t **page);

/* The first step of that, which sets `weights` and `kept`. */
MUST_USE struct error *paths_choose(struct paths *paths, const struct cube *cube, double bytes);

#endif
