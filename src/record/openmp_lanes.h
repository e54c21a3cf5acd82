/* The OpenMP probe's memory, as the recorder sees it. The program can write anything there. */
#ifndef RANKPROF_RECORD_OPENMP_LANES_H
#define RANKPROF_RECORD_OPENMP_LANES_H

#include "format/rank_trace.h"
#include "probe/openmp_shared.h"
#include "record/tick_clock.h"
#include "unwind/walk.h"

#define OPENMP_NO_RECORD SIZE_MAX

/* How far a lane's ring has been put into the trace. */
struct openmp_trail {
    struct openmp_ring *ring; /* NULL until it is needed, and after its end */
    bool has_ended;
    uint32_t thread;            /* of the trace, plus 1 */
    uint64_t ticks;             /* the last time in it */
    struct traced_regions open; /* outermost first */
};

struct openmp_view {
    const struct openmp_lane *memory;
    struct u32_vector constructs; /* the rank's index for each of its rows */
    size_t record;                /* of its thread, or OPENMP_NO_RECORD */
    uint64_t alive_ticks;         /* when its process was last known to live */
    uint64_t needed_ns;           /* when a sample could last have needed its log */
    uint64_t dropped_spans;       /* its count when the log was last dropped */
    bool was_read;                /* its log, since that was last unmapped */
    struct openmp_trail trail;
};
DEFINE_VECTOR(openmp_views, struct openmp_view);

/* One thread's way to its lane. All zeroes is a thread that has none so far. */
struct openmp_seat {
    uint32_t claims_seen;
    uint32_t lane; /* plus 1 */
    bool is_worker, has_had_lane;
    uint64_t since_ticks;
    uint32_t blocked_path; /* below which its last look was put */
};

struct construct_key {
    uint32_t kind, frame, body, region;
};
DEFINE_MAP(construct_keys, struct construct_key, bool); /* in the order of the rank's constructs */
DEFINE_MAP(lock_numbers, uint64_t, bool);

/* A path that opened a region, as a part of `sites`, innermost first. */
struct opener_path {
    uint32_t first, count;
    bool complete;
    uint32_t node; /* the root until a trace has asked for it */
};
DEFINE_MAP(opener_paths, uint32_t, struct opener_path);
DEFINE_VECTOR(site_vector, struct site);

struct tag_key {
    uint32_t record, node, metric, state, construct, barrier, lateness;
    uint32_t lane, stretch; /* 0 once its stretch has ended */
};
struct tag_sum {
    uint64_t samples, value;
};
DEFINE_MAP(tag_sums, struct tag_key, struct tag_sum);

/* All zeroes is no probe. */
struct openmp_lanes {
    const struct openmp_header *header;
    int fd; /* borrowed */
    size_t most;
    struct openmp_views all;
    struct tick_clock clock;
    uint64_t unmapped_ns;

    struct construct_keys constructs;
    struct lock_numbers locks;
    struct opener_paths paths;
    struct site_vector sites;
    struct tag_sums tags, pending;
};

MUST_USE struct error *openmp_lanes_init(struct openmp_lanes *lanes, int fd);
void openmp_lanes_deinit(struct openmp_lanes *lanes);

/* Maps those that are new, and sets the clock. */
MUST_USE struct error *openmp_lanes_refresh(struct openmp_lanes *lanes);

/* Frees the logs that have not been needed for a while. Threads that come and go would pile them
 * up.
 */
void openmp_lanes_drop_logs(struct openmp_lanes *lanes);

/* The logs are the program's memory. A page that we have read would count as ours too, and batch
 * systems add up resident sizes. */
void openmp_lanes_unmap_logs(struct openmp_lanes *lanes);

/* The span that a lane's thread is in, as far as it knows. */
struct openmp_present {
    uint64_t since;
    struct openmp_place place;
    /* A worker that was at a closing barrier, and is now idle: */
    bool is_over;
    struct openmp_ticket ticket;
    struct openmp_closing closing;
};

struct openmp_present openmp_lanes_present(const struct openmp_lanes *lanes,
                                           const struct openmp_lane *lane);

/* Of the stretch before a present that is over. */
struct openmp_outcome openmp_present_outcome(const struct openmp_present *present);

/* False if the log does not have that moment. */
bool openmp_lanes_place_at(const struct openmp_lanes *lanes, const struct openmp_lane *lane,
                           uint64_t ticks, struct openmp_place *place);

#endif
