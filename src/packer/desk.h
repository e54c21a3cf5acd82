/*
 * The folder beside a packed file in which the ranks of a launcher meet. Rank 0 makes it, and posts
 * a plan there. Whoever first creates a share's claim packs that share, into its part.
 *
 * The names of claims and parts hold the plan's attempt, so none of an earlier one is ever read.
 */
#ifndef RANKPROF_PACKER_DESK_H
#define RANKPROF_PACKER_DESK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct plan {
    uint64_t job;     /* the same in all ranks that want to pack the same rank files */
    uint64_t attempt; /* never the same twice */
};

/* All zeroes is one that was never started. */
struct desk {
    char *path;
    struct plan plan;
    bool posted; /* by us */
};

MUST_USE struct error *desk_init(struct desk *desk, const char *packed_path, uint64_t job);

/* Removes the folder, unless another process's plan is still up. */
void desk_deinit(struct desk *desk);

/* Clears away what was left there, and posts a new plan. */
MUST_USE struct error *desk_post(struct desk *desk);

/* Whether a plan for our job is up. The first that was found stays the only one that counts. */
bool desk_find_plan(struct desk *desk);

/* Sets `*fd` to the new claim, or to -1 if another process has made it. */
MUST_USE struct error *desk_claim(const struct desk *desk, unsigned share, int *fd);
void desk_release(const struct desk *desk, unsigned share);

/* When a claim was last touched, by the file system's clock; 0 if there is none. */
uint64_t desk_last_sign(const struct desk *desk, unsigned share);

/* Sets `*path` as text_set does. */
MUST_USE struct error *desk_name_part(const struct desk *desk, unsigned share, char **path);
bool desk_has_part(const struct desk *desk, const char *path);

#endif
