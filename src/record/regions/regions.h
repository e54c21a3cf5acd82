/* The memory of named regions and pauses, as the recorder sees it. */
#ifndef RANKPROF_RECORD_REGIONS_REGIONS_H
#define RANKPROF_RECORD_REGIONS_REGIONS_H

#include "probe/regions/shared.h"
#include "record/job.h"
#include "record/recording.h"

DEFINE_MAP(region_numbers, uint32_t, uint32_t); /* the rank's, by the probe's */

struct regions_view {
    const struct regions_lane *memory; /* NULL until it is first claimed */
    enum {
        LANE_FREE,
        LANE_UNBOUND,
        LANE_BOUND,
        LANE_RETIRED
    } state;
    uint32_t record;      /* of its thread, once it is bound */
    uint64_t alive_ticks; /* when its process was last known to live */
    bool was_read;        /* its log, since that was last unmapped */
};
DEFINE_VECTOR(regions_views, struct regions_view);

struct region_key {
    uint32_t record, context;
};
struct region_sum {
    uint64_t calls, open, ticks, prelude_ticks;
};
DEFINE_MAP(region_sums, struct region_key, struct region_sum);

struct regions {
    int fd;                        /* borrowed */
    struct switches *switches;     /* ours alone if there is no probe */
    struct regions_tables *tables; /* NULL if there is no probe */
    struct tick_clock clock;
    struct region_numbers names, contexts;

    size_t most; /* lanes */
    uint32_t claims_seen;
    struct regions_views views;
    struct u32_vector lanes;    /* by record, plus 1; or 0 */
    struct region_sums retired; /* of the lanes that were freed */
    uint64_t unmapped_ns;

    const struct job *job;
    struct sieve_mark start;
    uint64_t switches_seen;
    uint64_t readings_due_ns; /* when those made for switches would have been earned */
    uint64_t ends_ns;         /* by --duration, once the recording has begun; else 0 */
    double paused_cpu_ns;
};

/* Just before the program's start. The job must outlive the recording. */
MUST_USE struct error *regions_begin_recording(struct recording *recording, const struct job *job);
void regions_end_recording(struct recording *recording);

/* Sets the clock, and finds new threads' lanes. Before samples are looked up. */
MUST_USE struct error *regions_refresh(struct recording *recording);

/* After a drain: frees the lanes of ended threads. */
MUST_USE struct error *regions_catch_up(struct recording *recording);

/* Once its record has its end. */
MUST_USE struct error *regions_end_thread(struct recording *recording, const struct thread *thread);

/* Before each save. */
MUST_USE struct error *regions_settle(struct recording *recording);

/* The rank's number for one of the probe's contexts. Junk is outside all regions. */
MUST_USE struct error *regions_number(struct recording *recording, uint32_t context,
                                      uint32_t *number);

/* Copies the names, and what is known of each. */
MUST_USE struct error *regions_settle_names(struct recording *recording);

/* The probes' clock at a time of the recording's. */
static inline uint64_t regions_ticks_at(const struct recording *recording, uint64_t time_ns)
{
    return tick_clock_at(&recording->regions->clock, recording->epoch.monotonic_ns + time_ns);
}

#endif
