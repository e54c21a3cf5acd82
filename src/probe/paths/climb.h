/* Goes up the calling thread's stack, by the steps that the recorder has published. */
#ifndef RANKPROF_PROBE_PATHS_CLIMB_H
#define RANKPROF_PROBE_PATHS_CLIMB_H

#include "probe/paths/sites.h"

struct climb {
    struct known_sites *known;
    uint32_t edition;
    uint32_t most;   /* frames */
    uint16_t *sites; /* gets them, innermost first, unless it is NULL */

    /* Its outcome. */
    uint32_t count;
    enum path_ending ending;
    uint64_t hash; /* of the sites */
};

/* Leaves out the innermost frames that are the probes'. Keeps errno. */
void climb_stack(struct climb *climb);

#endif
