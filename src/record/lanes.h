/* The probe's memory, as the recorder sees it. The program can write anything there. */
#ifndef RANKPROF_RECORD_LANES_H
#define RANKPROF_RECORD_LANES_H

#include <stdbool.h>

#include "base/map.h"
#include "probe/shared.h"

/* A thread's totals at the last look, if its tests were finding nothing then. */
struct poll_watch {
    uint64_t since; /* as in its position */
    uint64_t calls, ticks, user_ns;
    bool only; /* it had done little else since the look before */
};

/* One whose stretch has not been logged yet. */
struct lane_sample {
    uint64_t monotonic_ns, value_ns;
    uint32_t node, metric;
};
DEFINE_VECTOR(lane_samples, struct lane_sample);

struct lane {
    const struct probe_lane *memory;
    struct u32_vector sites; /* the rank's index for each of its own */
    size_t record;           /* of the thread that its calls go to */
    bool own_record;         /* that is its thread's, and no stand-in */
    uint64_t searches;       /* for that thread */
    struct poll_watch polls;
    struct lane_samples samples;
};

DEFINE_VECTOR(lane_vector, struct lane);

struct site_name {
    uint32_t frame;
    char function[PROBE_NAME_SIZE];
};
DEFINE_MAP(site_names, struct site_name, bool); /* in the order of the rank's sites */

/* One moment on both clocks. */
struct tick_mark {
    uint64_t ticks, ns;
};

/* All zeroes is no probe. */
struct lanes {
    const struct probe_header *header;
    int fd; /* borrowed */
    size_t most;
    struct lane_vector all;
    struct site_names names;
    struct tick_mark first, last;
};

MUST_USE struct error *lanes_init(struct lanes *lanes, int fd);
void lanes_deinit(struct lanes *lanes);

/* Maps those that are new, and sets the clock. */
MUST_USE struct error *lanes_refresh(struct lanes *lanes);

/* Keeps it if the thread with that record calls MPI. */
MUST_USE struct error *lanes_add_sample(struct lanes *lanes, size_t record,
                                        struct lane_sample sample);

/* A number of ticks as nanoseconds. */
uint64_t lanes_duration(const struct lanes *lanes, uint64_t ticks);

/* How long before the last refresh the clock read so. */
static inline uint64_t lanes_age(const struct lanes *lanes, uint64_t ticks)
{
    return lanes_duration(lanes, subtract_or_zero(lanes->last.ticks, ticks));
}

/* A copy that is not torn, unless the thread never keeps still. */
void lane_position(const struct lane *lane, struct probe_position *position);

#endif
