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

/* Logged stretches of one class. Old ones stand for their neighbours too. Times are in ticks. */
struct lane_stretch {
    uint64_t begun, entered, left;
    float count, outside, inside;
    uint32_t class; /* indexes the rank's */
    bool is_merged;
};
DEFINE_VECTOR(lane_history, struct lane_stretch);

struct lane {
    const struct probe_lane *memory;
    struct u32_vector sites; /* the rank's index for each of its own */
    size_t record;           /* of the thread that its calls go to */
    bool own_record;         /* that is its thread's, and no stand-in */
    uint64_t searches;       /* for that thread */
    struct poll_watch polls;
    struct lane_samples samples;
    size_t early_samples; /* the first so many, which no stretch up to now has reached */
    struct lane_history history;
    size_t thinned_history;                 /* its length when it was last thinned */
    uint64_t stretches_read, meetings_read; /* of its logs */
};

DEFINE_VECTOR(lane_vector, struct lane);

struct site_name {
    uint32_t frame;
    char function[PROBE_NAME_SIZE];
};
DEFINE_MAP(site_names, struct site_name, bool); /* in the order of the rank's sites */

struct stretch_class {
    uint32_t thread, site, length;
};
struct stretch_hit_key {
    uint32_t class, node, metric;
};
/* Both are in the order of the rank's lists. */
DEFINE_MAP(stretch_classes, struct stretch_class, bool);
DEFINE_MAP(stretch_hit_index, struct stretch_hit_key, bool);

/* Spares most stretches the look-up of their class. */
struct class_memo {
    struct stretch_class key; /* no length is 0 */
    uint32_t class;
};

/* One moment on both clocks. */
struct tick_mark {
    uint64_t ticks, ns;
};

struct tick_mark tick_mark_now(void);

/* All zeroes is no probe. */
struct lanes {
    const struct probe_header *header;
    int fd; /* borrowed */
    size_t most;
    struct lane_vector all;
    struct site_names names;
    struct tick_mark first, last;
    struct stretch_classes classes;
    struct class_memo memos[2048];
    struct stretch_hit_index hits;
    unsigned hit_halvings; /* a sample is kept one time in 2^this */
    uint64_t random;
};

MUST_USE struct error *lanes_init(struct lanes *lanes, int fd);
void lanes_deinit(struct lanes *lanes);

/* Maps those that are new, and sets the clock. */
MUST_USE struct error *lanes_refresh(struct lanes *lanes);

/* Keeps it if the thread with that record calls MPI. */
MUST_USE struct error *lanes_add_sample(struct lanes *lanes, size_t record,
                                        struct lane_sample sample);

double lanes_tick_ns(const struct lanes *lanes);

/* A number of ticks as nanoseconds. */
uint64_t lanes_duration(const struct lanes *lanes, uint64_t ticks);

/* What the clock read then. It is the more exact the nearer that is to the last refresh. */
uint64_t lanes_ticks_at(const struct lanes *lanes, uint64_t monotonic_ns);

/* How long before the last refresh the clock read so. */
static inline uint64_t lanes_age(const struct lanes *lanes, uint64_t ticks)
{
    return lanes_duration(lanes, subtract_or_zero(lanes->last.ticks, ticks));
}

/* A copy that is not torn, unless the thread never keeps still. */
void lane_position(const struct lane *lane, struct probe_position *position);

#endif
