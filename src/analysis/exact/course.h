/*
 * The course of a traced run: who stood still when, and for whom. It is a fold like a view.
 *
 *     late     ──────────── work ────────────┤ MPI_Send ├───
 *     waiter   ── work ──┤ MPI_Recv ░░░░░░░░░░░░░░ ├─────────
 *                      from       stall     to  transfer
 */
#ifndef RANKPROF_ANALYSIS_EXACT_COURSE_H
#define RANKPROF_ANALYSIS_EXACT_COURSE_H

#include "analysis/delay.h"
#include "analysis/openmp_scene.h"
#include "trace/trace.h"

/* A line that calls an MPI function or holds a construct, on whichever rank. */
struct station_key {
    uint32_t place, call; /* the second is an MPI function, or 0 */
    uint32_t construct;   /* enum construct_kind */
};

enum call_habit {
    HABIT_NONE,
    HABIT_WAITS,  /* MPI_Wait and its kin */
    HABIT_TESTS,  /* MPI_Test and its kin, and MPI_Improbe */
    HABIT_PROBES, /* MPI_Probe */
    HABIT_PEEKS,  /* MPI_Iprobe */
};

struct station {
    uint32_t path;
    const char *name; /* as a delay's `call` */
    bool communicates;
    enum call_habit habit;
};

#define STATION_IDLE 0 /* where workers are between regions */

struct stall {
    uint64_t from, to;
    uint64_t since; /* a time before, at which the two are known to have been level; or 0 */
    uint32_t late;  /* the strand that arrived at `to`; TRACE_NONE if that is not known */
    uint32_t station;
    enum wait_kind kind;
};

DEFINE_VECTOR(stalls, struct stall);

/* A call starts or ends an operation of its rank. */
struct link {
    uint32_t moment; /* twice the call's index, plus 1 for an end */
    uint32_t operation;
};

DEFINE_VECTOR(links, struct link);

/* One thread of one rank. */
struct strand {
    const struct trace_rank *rank;
    const struct trace_thread *thread;
    uint32_t first; /* the strand of its rank's first thread */
    bool is_selected;
    struct unseen unseen;       /* in all its life */
    struct links links;         /* by moment */
    struct stalls stalls;       /* in order; they do not overlap */
    struct traced_samples work; /* the samples outside its calls and stalls */
};

struct thread_key {
    uint32_t rank, thread;
};

DEFINE_MAP(stations, struct station_key, struct station);
DEFINE_MAP(unseen_by_thread, struct thread_key, struct unseen);
DEFINE_VECTOR(strands, struct strand);

/* All zeroes is ready for the first rank. */
struct course {
    struct trace trace;
    struct unseen_by_thread unseen;

    /* Set by course_chart. */
    uint64_t from, to; /* the time to look at */
    struct stations stations;
    struct u32_vector site_stations, construct_stations;
    struct strands strands;
    struct u32_vector first_strands; /* by the trace's index of a rank */
    struct u64_vector levels;        /* the times at which all ranks had come together, rising */
    bool has_regions;
};

MUST_USE struct error *course_add(struct course *course, struct profile *profile,
                                  const struct slice *slice);

/* After trace_conclude: whether the trace has all that happened in the selected time. */
static inline bool course_is_whole(const struct course *course)
{
    return !course->trace.shortfall || course->trace.to <= course->trace.whole_until;
}

/* Finds the stalls, for a look at as much of that time as the trace has. */
MUST_USE struct error *course_chart(struct course *course, const struct code *code);
void course_deinit(struct course *course);

/* Steps of course_chart. Those that find stalls append them to the strands' in no order. */
void course_join_polls(const struct course *course, struct strand *strand);
MUST_USE struct error *course_find_mpi_stalls(struct course *course);
MUST_USE struct error *course_find_openmp_stalls(struct course *course);
MUST_USE struct error *course_unstall(const struct course *course, struct strand *strand);

/* Each gives the index of the first that ends after `time`, or the count. */
size_t calls_after(const struct traced_calls *all, uint64_t time);
size_t stalls_after(const struct stalls *all, uint64_t time);
size_t samples_after(const struct traced_samples *all, uint64_t time);

static inline uint64_t time_shared(uint64_t from, uint64_t to, uint64_t other_from,
                                   uint64_t other_to)
{
    return subtract_or_zero(MIN(to, other_to), MAX(from, other_from));
}

static inline double sample_seconds(const struct traced_sample *sample)
{
    return seconds_of(sample->value_us * MICROSECOND);
}

static inline const struct station *course_station(const struct course *course, uint32_t index)
{
    return &course->stations.items[index].value;
}

static inline enum call_habit course_habit(const struct course *course,
                                           const struct traced_call *call)
{
    return course_station(course, course->site_stations.items[call->site])->habit;
}

static inline uint32_t course_strand(const struct course *course, uint32_t rank, uint32_t thread)
{
    return course->first_strands.items[rank] + thread;
}

#endif
