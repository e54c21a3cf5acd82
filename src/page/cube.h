/*
 * Metric by call path by place, and places over time. Ranks are summed in groups and threads in
 * lanes. A group is thinned when its last rank is in, so memory grows with the paths alone.
 */
#ifndef RANKPROF_PAGE_CUBE_H
#define RANKPROF_PAGE_CUBE_H

#include "page/axis.h"
#include "page/memory.h"

#define MOST_LANES 256

/* That a page holds of `cells`, and of `moments`. */
#define MOST_CELLS 150000

/* It is not in use if it has no threads. */
struct lane {
    uint32_t first, last;
    double threads, thread_s, samples;
    double parts[PART_COUNT];
    bool unsampled; /* any of its ranks */
    struct readings readings;
    struct track track;
};

/* It is not in use if `time` has no ranks. */
struct group {
    uint32_t first, last;
    size_t hosts;
    size_t lane_threads; /* of a rank, in each lane after the first */
    double wall_s, max_rss_bytes;
    struct extremes time, parts[PART_COUNT];
    struct outliers outliers;
};

DEFINE_VECTOR(lanes, struct lane);
DEFINE_MAP(host_set, const char *, bool);

/*
 * Start with the profile, which needs a timeline and hosts, and zeroes. A cell's bucket is a part,
 * or PART_COUNT plus a measure. Its row is a lane, or MOST_LANES plus the group for no thread's.
 */
struct cube {
    const struct profile *profile;
    struct spans blocks;
    struct group groups[MOST_BLOCKS];
    struct lanes lanes; /* `group_lanes` for each group */
    size_t group_lanes;
    struct bins bins;
    struct memory memory;
    struct cells whole, cells, moments;
    struct uneven uneven;

    struct cell_sums open_whole;
    size_t open; /* the group that these are of */
    struct cell_sums open_cells, open_moments;
    struct host_set open_hosts;
    struct u32_vector thread_lanes; /* of the current slice's threads */
};

void cube_deinit(struct cube *cube);

/* Ranks come in ascending order. */
MUST_USE struct error *cube_add(struct cube *cube, const struct slice *slice);

/* After the last, of at least one. */
MUST_USE struct error *cube_close(struct cube *cube);

/* Sets the page's events, cells, groups, lanes, edges and memory. `numbers` has the page's number
 * for each path, and `kept` tells those that are not folded. `scale` is up to 1. */
MUST_USE struct error *cube_write(const struct cube *cube, const struct u32_vector *numbers,
                                  const struct u32_vector *kept, double scale, json_t **page);

#endif
