/*
 * The OpenMP constructs of one rank, as the probe saw them. A part of `struct rank`.
 *
 * Totals say how long, by the clock. Tags say where, by samples. A thread's time in no total, and
 * its weights in no tag, were outside all regions.
 *
 * The rank's call tree already has a worker's paths below the call that opened its region, in place
 * of the C library's frames that start a thread. The runtime's and the probe's frames remain. If
 * that call is not known, they hang below the unknown frame. An idle worker keeps its own path.
 */
#ifndef RANKPROF_FORMAT_RANK_OPENMP_H
#define RANKPROF_FORMAT_RANK_OPENMP_H

#include "base/text.h"
#include "format/openmp_kinds.h"

/* A reader takes a value that it does not know for RANK_OPENMP_ABSENT. */
enum rank_openmp_probe {
    RANK_OPENMP_ABSENT,     /* recorded by a release that had none */
    RANK_OPENMP_OFF,        /* --no-openmp */
    RANK_OPENMP_FAILED,     /* could not be set up; `detail` says why, and the fix */
    RANK_OPENMP_NOT_LOADED, /* a static program, or a script that drops LD_PRELOAD */
    RANK_OPENMP_IDLE,       /* no region came to it: there was none, or the runtime is static */
    RANK_OPENMP_DECLINED,   /* a runtime was there but closed to it; `detail` says why */
    RANK_OPENMP_OBSERVED,   /* `detail` is the runtime's file name */
    RANK_OPENMP_PROBE_COUNT,
};

#define RANK_NO_CONSTRUCT UINT32_MAX

/* A place in the code. A barrier or lock that several regions reach is one construct in each. */
struct rank_construct {
    uint32_t kind; /* enum construct_kind */
    /* The frame of the call into the runtime; its region's if that was a jump. The unknown frame
     * stands for all beyond a full table. */
    uint32_t frame;
    uint32_t body; /* the frame of a region's first byte, with libgomp; else the unknown one */
    uint32_t least_team, largest_team; /* of a region; 0 while none has begun its body */
    uint32_t region; /* the innermost one around it, which comes earlier; a region's own index */
    uint32_t lock;   /* from 1; equal for constructs whose first lock was the same. Or 0. */
};

/* The stretches that ended one way, and the work in them, that under locks included. */
struct rank_arrivals {
    uint64_t count, work_ns;
};

/*
 * One thread at one construct, summed over instances; one under way counts with its time so far.
 * Each moment is in one `ns` of one total only, so a thread's time in a region is the sum over the
 * constructs of that `region`, and leaves out the regions nested in it. All work that holds no lock
 * is the region's.
 */
struct rank_openmp_total {
    uint32_t construct;
    uint64_t entries;
    uint64_t ns[OPENMP_STATE_COUNT]; /* 0 unless openmp_state_is_timed */
    /* Of a region: the calls by this thread, their time from start to end, their teams' sizes. */
    uint64_t opened, opened_ns, opened_threads;
    /* Those that ended at this barrier, or this region's closing one. A team of one has none. */
    struct rank_arrivals stretches[LATENESS_COUNT];
};

/*
 * The part of the thread's weight with this node and metric that fell in one state.
 *
 * A sample stalls its thread for some microseconds, which can change how its stretch ends. So take
 * only the make-up of each lateness from tags, and its amount from the totals' stretches.
 */
struct rank_openmp_tag {
    uint32_t node, metric;
    uint32_t state;     /* enum openmp_state */
    uint32_t construct; /* whose total has that moment; none unless openmp_state_is_timed */
    uint32_t barrier;   /* where its stretch ended; none unless it is work, and that is known */
    uint32_t lateness;  /* enum lateness, if there is a barrier */
    uint64_t samples, value;
};

DEFINE_VECTOR(rank_constructs, struct rank_construct);
DEFINE_VECTOR(rank_openmp_totals, struct rank_openmp_total);
DEFINE_VECTOR(rank_openmp_tags, struct rank_openmp_tag);

/* In each list a key occurs once. Tags are in the order of their nodes. */
struct rank_thread_openmp {
    uint64_t is_worker; /* 1 if the runtime started it, so that outside regions it is idle */
    struct rank_openmp_totals totals;
    struct rank_openmp_tags tags;
};

struct rank_openmp {
    uint64_t probe;      /* enum rank_openmp_probe */
    uint64_t unobserved; /* entries to regions beyond the limits of nesting and of threads */
    char *detail;        /* can be NULL with RANK_OPENMP_ABSENT */
    struct rank_constructs constructs;
    /* Of the threads that ended before they were found, and those after the first 512. libgomp
     * starts new ones for every nested region and whenever a team grows. These can have tags. */
    struct rank_openmp_totals others;
};

void rank_openmp_deinit(struct rank_openmp *openmp);
void rank_thread_openmp_deinit(struct rank_thread_openmp *openmp);

/* These sort the list, and add up the rows that have one key. */
void rank_openmp_totals_merge(struct rank_openmp_totals *totals);
void rank_openmp_tags_merge(struct rank_openmp_tags *tags);

#endif
