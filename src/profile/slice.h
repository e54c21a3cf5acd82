/* One rank's selected time, in seconds by thread and by call path: what a view folds in. */
#ifndef RANKPROF_PROFILE_SLICE_H
#define RANKPROF_PROFILE_SLICE_H

#include "profile/crews.h"
#include "profile/openmp_time.h"
#include "profile/readings.h"
#include "profile/selection.h"
#include "profile/tagged.h"

/* Disjoint kinds of thread time. */
enum part {
    PART_COMPUTE,
    PART_MPI,
    PART_OPENMP,
    PART_KERNEL,
    PART_BLOCKED,
    PART_RUNQUEUE,
    PART_IO,
    PART_COUNT,
};

double parts_sum(const double parts[PART_COUNT]);

/* Takes up to `wanted` seconds, from each part in proportion, and returns what it got. */
double parts_take(double parts[PART_COUNT], double wanted);

/* One entry of one thread's ledger: its length is exact, and its samples share it out. */
struct stratum {
    uint64_t id; /* differs between any two in a run; never 0 */
    double seconds;
    double samples; /* 0 for time with no call path */
};

/* The costs of a stratum lie next to each other. A path can occur several times. */
struct cost {
    uint32_t path;
    uint32_t thread;      /* indexes the slice's */
    uint32_t node;        /* the rank's */
    enum part part;       /* by its stack; where calls were counted, the sums in `parts` differ */
    enum part plain_part; /* by the ledger alone */
    bool timer;           /* from timer samples */
    bool uncounted;       /* in an MPI call that the probe did not time */
    const struct rank_openmp_tag *tag; /* NULL outside OpenMP regions, or if they were not timed */
    double seconds;
    struct stratum stratum;
};

static inline double cost_samples(const struct cost *cost)
{
    return cost->stratum.samples > 0 ? cost->stratum.samples * cost->seconds / cost->stratum.seconds
                                     : 0;
}

struct slice_thread {
    const struct rank_thread *recorded;
    uint32_t number;
    enum role role;
    double wall_s, thread_s;
    double parts[PART_COUNT];
    double mpi_runqueue_s; /* the wait for a CPU that is in PART_MPI */
    double mpi_io_s;       /* the part of PART_IO that is in MPI's calls on files */
    struct openmp_time openmp;
    struct readings readings;
};

DEFINE_VECTOR(costs, struct cost);
DEFINE_VECTOR(slice_threads, struct slice_thread);

/* Helpers are in `threads` and `helper_cpu_s`, and in nothing else. All zeroes is empty. */
struct slice {
    struct rank rank;
    uint32_t number;
    bool sampled;
    bool counted;   /* its MPI calls were, and the counts are those of the selected time */
    bool mpi_exact; /* and PART_MPI is the probe's time, plus the costs that are `uncounted` */
    const char *mpi_bypassed; /* a function that was called past the probe, or NULL */
    bool uses_openmp;
    bool openmp_timed; /* by the probe, and the totals are those of the selected time */
    bool io_timed;     /* by the probe; otherwise PART_IO is 0, and means nothing */
    bool unfold_mpi;
    /* With --region, `rank` has been narrowed to that: ledgers, samples, counts and totals. */
    const char *region;
    struct u32_vector in_region; /* by context, 1 if it has that name in it */
    /* If it has meetings: each thread's ledger, weights and MPI calls before that. */
    struct rank_threads whole_threads;
    /* The rank's time in the ledgers, and their threads' CPU time that is not. They differ from
     * its wall time and from 0 with a region, or if recording was paused. */
    double covered_s, uncovered_cpu_s;
    struct u32_vector paths;    /* of each node, not folded */
    struct cast cast;           /* all threads by their numbers, selected or not */
    struct tagged_lists tagged; /* for each of those, whatever time is selected */
    struct crews crews;         /* empty unless `openmp_timed` */
    double offset_s; /* of its start from the launch's; 0 unless the profile has a timeline */
    double wall_s, thread_s, helper_cpu_s;
    double parts[PART_COUNT];
    double mpi_runqueue_s;
    struct openmp_time openmp;
    double max_rss_bytes; /* NAN if not known for the selection */
    uint32_t thread_count;
    uint64_t samples, samples_with_path, complete_samples, looks;
    struct slice_threads threads;
    struct costs costs;
    struct readings readings;
    struct hits hits;
    struct factors factors;
};

/* Works out the rest from `rank`, `paths` and `offset_s`. With NULL for `measures` it leaves out
 * events. */
MUST_USE struct error *slice_fill(struct slice *slice, struct code *code, struct measures *measures,
                                  const struct selection *selection);
void slice_deinit(struct slice *slice);

/* Steps of slice_fill. The first is for a slice with a `region`, the second for one that is
 * `counted`. */
MUST_USE struct error *slice_narrow(struct slice *slice);
MUST_USE struct error *slice_time_mpi(struct slice *slice, struct code *code);
MUST_USE struct error *slice_time_io(struct slice *slice, struct code *code,
                                     const struct selection *selection);
MUST_USE struct error *slice_time_openmp(struct slice *slice, const struct code *code);

/* Of a node's path. False until slice_time_io. */
bool slice_path_is_io(const struct slice *slice, const struct code *code, uint32_t path);

/* The ledger at a time of the rank's, on a straight line between the marks around it. `*passed`
 * counts the marks before that: start with 0, and keep it while the time rises. */
void thread_ledger_at(const struct rank_thread *thread, double time, size_t *passed,
                      double seconds[RANK_STATE_COUNT]);

/* The stand-in for a state's time that has no sample. */
uint32_t state_pathless(int state);

/* Gives a cost in that state its parts, and turns its path from a node's into the one shown. */
void slice_place_cost(const struct slice *slice, const struct code *code, enum role role, int state,
                      struct cost *cost);

/* The highest resident size in a window of the launch's time, or NAN if none was seen. */
double slice_peak_rss(const struct slice *slice, struct window window);

/* Whether a context, or a node, belongs to the selected region, or there is none. */
static inline bool slice_selects_context(const struct slice *slice, uint32_t context)
{
    return !slice->region || (context < slice->in_region.count && slice->in_region.items[context]);
}

static inline bool slice_selects_node(const struct slice *slice, uint32_t node)
{
    return slice_selects_context(slice, rank_node_context(&slice->rank.regions, node));
}

/* For finding the causes of waits, which can lie outside the region. */
static inline const struct rank_threads *slice_whole_threads(const struct slice *slice)
{
    return slice->whole_threads.count ? &slice->whole_threads : &slice->rank.threads;
}

/* Whether its ledgers cover only a part of each thread's life. */
static inline bool slice_is_partial(const struct slice *slice)
{
    return slice->region || slice->rank.pauses.count;
}

/* A counter's factor in each measure. */
static inline const struct factor *slice_factors(const struct slice *slice, uint32_t counter)
{
    return &slice->factors.items[counter * slice->readings.list.count];
}

static inline uint32_t path_or_idle(const struct code *code, uint32_t path, enum role role)
{
    const struct path_traits *traits = code_traits(code, path);
    return traits->runtime_only && traits->in_openmp && role != ROLE_MAIN ? PATH_IDLE : path;
}

static inline uint32_t slice_shown_path(const struct slice *slice, const struct code *code,
                                        uint32_t path, enum role role)
{
    return path_or_idle(code, slice->unfold_mpi ? path : code_traits(code, path)->folded, role);
}

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / (double)SECOND;
}

#endif
