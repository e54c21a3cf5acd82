/* What the probe and rank files say alike of named regions. Its numbers are stored. */
#ifndef RANKPROF_FORMAT_REGION_KINDS_H
#define RANKPROF_FORMAT_REGION_KINDS_H

#define RANK_REGION_NAME_SIZE 256 /* longer names are cut */
#define RANK_OTHER_REGION "[other]"

enum rank_region_trait {
    REGION_IN_TEAM = 1,       /* it was begun inside an OpenMP region */
    REGION_OUTSIDE_TEAMS = 2, /* and outside any */
    REGION_NAME_CUT = 4,
};

/* What the tables had no room for. */
enum rank_region_overflow {
    REGIONS_TOO_MANY_NAMES = 1,
    REGIONS_TOO_MANY_NESTS = 2,
    REGIONS_TOO_DEEP = 4,
    REGIONS_TOO_MANY_THREADS = 8,
    REGIONS_TOO_MANY_SITES = 16,      /* some MPI calls are not told apart by region */
    REGIONS_TOO_MANY_CONSTRUCTS = 32, /* nor some OpenMP regions */
};

#endif
