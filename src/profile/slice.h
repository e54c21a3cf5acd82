/* One rank's selected time, in seconds by thread and by call path: what a view folds in. */
#ifndef RANKPROF_PROFILE_SLICE_H
#define RANKPROF_PROFILE_SLICE_H

#include "profile/roles.h"
#include "profile/selection.h"

/* Disjoint kinds of thread time. */
enum part {
    PART_COMPUTE,
    PART_MPI,
    PART_OPENMP,
    PART_KERNEL,
    PART_BLOCKED,
    PART_RUNQUEUE,
    PART_COUNT,
};

/* One entry of one thread's ledger: its length is exact, and its samples share it out. */
struct stratum {
    uint64_t id; /* differs between any two in a run; never 0 */
    double seconds;
    double samples; /* 0 for time with no call path */
};

/* The costs of a stratum lie next to each other. A path can occur several times. */
struct cost {
    uint32_t path;
    enum part part;
    bool timer; /* from timer samples */
    double seconds;
    struct stratum stratum;
};

struct slice_thread {
    const struct rank_thread *recorded;
    uint32_t number;
    enum role role;
    double wall_s, thread_s;
    double parts[PART_COUNT];
};

DEFINE_VECTOR(costs, struct cost);
DEFINE_VECTOR(slice_threads, struct slice_thread);

/* Helpers are in `threads` and `helper_cpu_s`, and in nothing else. All zeroes is empty. */
struct slice {
    struct rank rank;
    uint32_t number;
    bool sampled;
    double offset_s; /* of its start from the launch's; 0 unless the profile has a timeline */
    double wall_s, thread_s, helper_cpu_s;
    double parts[PART_COUNT];
    double max_rss_bytes; /* NAN if not known for the selection */
    uint32_t thread_count;
    uint64_t samples, samples_with_path, complete_samples, looks;
    struct slice_threads threads;
    struct costs costs;
};

/* Works out the rest from `rank` and `offset_s`. */
MUST_USE struct error *slice_fill(struct slice *slice, struct code *code,
                                  const struct selection *selection);
void slice_deinit(struct slice *slice);

/* The highest resident size in a window of the launch's time, or NAN if none was seen. */
double slice_peak_rss(const struct slice *slice, struct window window);

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / (double)SECOND;
}

#endif
