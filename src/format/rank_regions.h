/*
 * The regions that the program named, and the pauses in its recording. Parts of `struct rank`.
 *
 * A context is a nest of regions: `solve`, or `halo` within `solve`. Each moment of a thread is in
 * one, so a region's time is the sum over the contexts that have its name anywhere in them. A
 * region that is begun within itself moves to the inside of the nest.
 *
 * One call path in two contexts is two nodes of the rank's tree, from the root's children down.
 */
#ifndef RANKPROF_FORMAT_RANK_REGIONS_H
#define RANKPROF_FORMAT_RANK_REGIONS_H

#include "format/rank_mpi.h"
#include "format/rank_openmp.h"
#include "format/region_kinds.h"

#define RANK_OUTSIDE_REGIONS 0 /* a context. Its parent and name mean nothing. */
#define RANK_NO_THREAD UINT32_MAX

struct rank_region {
    char *name;
    uint64_t traits;
    uint64_t stray_ends; /* while it was not open */
    uint64_t cut_short;  /* by the end of a region around it */
};

struct rank_context {
    uint32_t parent; /* less than this context's index */
    uint32_t region; /* the innermost */
};

/* Each of these three is one thread's, or RANK_NO_THREAD for all that were never followed. A key
 * can occur several times. */

/* OpenMP workers have these only for the regions that they begin themselves. */
struct rank_region_total {
    uint32_t thread, context;
    uint64_t calls;      /* of its innermost region, open ones too */
    uint64_t open;       /* at the thread's recorded end */
    uint64_t ns;         /* in no context further in */
    uint64_t prelude_ns; /* of those, before the thread opened its first OpenMP region */
};

/* The parts of the thread's MPI calls, and of its OpenMP totals, that were in a context. */
struct rank_region_calls {
    uint32_t thread, context;
    struct rank_calls calls;
};

struct rank_region_openmp {
    uint32_t thread, context; /* that in which the OpenMP region was opened */
    struct rank_openmp_total total;
};

DEFINE_VECTOR(rank_region_list, struct rank_region);
DEFINE_VECTOR(rank_contexts, struct rank_context);
DEFINE_VECTOR(rank_region_totals, struct rank_region_total);
DEFINE_VECTOR(rank_region_call_list, struct rank_region_calls);
DEFINE_VECTOR(rank_region_openmp_list, struct rank_region_openmp);

/* All zeroes if the program named none. */
struct rank_regions {
    uint64_t overflows;
    struct rank_region_list list;
    struct rank_contexts contexts;
    struct u32_vector node_contexts; /* the nodes beyond its end are outside */
    struct rank_region_totals totals;
    struct rank_region_call_list calls;
    struct rank_region_openmp_list openmp;
};

/* All zeroes unless recording was paused at some time. Then ledgers, samples, counts and totals are
 * of the rest only, while times from the program's start and `info` stay those of the whole run. */
struct rank_pauses {
    uint64_t count;
    uint64_t ns;           /* of `info.wall_ns` */
    uint64_t cpu_ns;       /* that the threads' ledgers leave out */
    uint64_t split_mpi_ns; /* recorded, in MPI calls that were paused in part */
    uint64_t started_paused, delay_ns, duration_ns; /* as prof-run was told; 0 if it was not */
};

void rank_regions_deinit(struct rank_regions *regions);

static inline uint32_t rank_node_context(const struct rank_regions *regions, uint32_t node)
{
    return node < regions->node_contexts.count ? regions->node_contexts.items[node]
                                               : RANK_OUTSIDE_REGIONS;
}

#endif
