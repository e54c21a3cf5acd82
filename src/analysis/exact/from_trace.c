#include "analysis/exact/from_trace.h"

#include <math.h>

#include "analysis/exact/lineage.h"
#include "analysis/exact/replay.h"
#include "base/scope.h"

#define QUICK_BYTES (32 * MIB) /* some seconds' work */
#define NOTABLE_DOUBT 0.25     /* of the waiting */

struct wait_key {
    uint32_t station, kind;
};

DEFINE_MAP(waits_by_key, struct wait_key, double);

void waiting_drop_trace(struct waiting *waiting)
{
    if (waiting->course)
        course_deinit(waiting->course);
    free(TAKE(waiting->course));
}

static struct error *start(struct waiting *waiting, const struct profile *profile)
{
    const struct launch *launch = profile->launch;
    if (waiting->trace_use == TRACE_UNUSED || !launch->traced.count || !profile->timeline ||
        profile->wanted.count < launch->ranks.count)
        return NULL;
    if (profile->selection->region)
        return NULL;
    if (waiting->trace_use == TRACE_USED_IF_QUICK && trace_size(launch) > QUICK_BYTES)
        return text_set(&waiting->trace_unused, "it is large, and only --waits, --efficiency and "
                                                "--critical-path take the time to read it");
    waiting->course = calloc(1, sizeof *waiting->course);
    return waiting->course ? NULL : error_no_memory();
}

/* Takes the error, which can be NULL. */
static struct error *give_up_on(struct waiting *waiting, struct error *error)
{
    AUTO_ERROR struct error *taken = error;
    if (!taken)
        return NULL;
    waiting_drop_trace(waiting);
    return text_set(&waiting->trace_unused, "%s", taken->message);
}

struct error *waiting_add_trace(struct waiting *waiting, struct profile *profile,
                                const struct slice *slice)
{
    if (!waiting->ranks++)
        TRY(start(waiting, profile));
    return waiting->course ? give_up_on(waiting, course_add(waiting->course, profile, slice))
                           : NULL;
}

static struct error *add_strand(struct waiting *waiting, const struct strand *strand, size_t *count)
{
    const struct course *course = waiting->course;
    AUTO(waits_by_key) struct waits_by_key waits = {0};
    vector_for_each (call, &strand->thread->events.calls)
        if (course_station(course, course->site_stations.items[call->site])->communicates)
            waiting->mpi_transfer_s +=
                seconds_of(time_shared(call->entered, call->left, course->from, course->to));
    vector_for_each (stall, &strand->stalls) {
        const uint64_t time = time_shared(stall->from, stall->to, course->from, course->to);
        struct waits_by_key_entry *entry;
        if (!time || !wait_is_mpi(stall->kind))
            continue;
        TRY(waits_by_key_insert(&waits, (struct wait_key){stall->station, stall->kind}, &entry));
        entry->value += seconds_of(time);
        *count += strand->rank->host != course->strands.items[stall->late].rank->host;
    }
    vector_for_each (entry, &waits) {
        const struct stations_entry *station = &course->stations.items[entry->key.station];
        waiting->mpi_wait_s += entry->value;
        waiting->mpi_transfer_s -= station->value.communicates ? entry->value : 0;
        TRY(thread_waits_push(&waiting->by_thread,
                              (struct thread_wait){strand->rank->number, strand->thread->number,
                                                   station->key.call, station->value.path,
                                                   entry->key.kind, entry->value}));
    }
    return NULL;
}

static struct error *measure(struct waiting *waiting, const struct profile *profile,
                             struct delays *delays)
{
    struct course *course = waiting->course;
    size_t between_hosts = 0;
    TRY(course_chart(course, &profile->code));
    TRY(course_explain(course, &profile->code, delays));
    TRY(course_replay(course, &waiting->network_s));
    vector_for_each (strand, &course->strands)
        if (strand->is_selected)
            TRY(add_strand(waiting, strand, &between_hosts));
    waiting->mpi_transfer_s = fmax(waiting->mpi_transfer_s, 0);
    waiting->mpi_is_estimate =
        course->trace.clock_error_s * (double)between_hosts > NOTABLE_DOUBT * waiting->mpi_wait_s;
    return NULL;
}

static struct error *check(struct course *course, struct profile *profile)
{
    const struct trace *trace = &course->trace;
    TRY(trace_conclude(&course->trace, profile));
    if (course_is_whole(course))
        return NULL;
    const double whole_s = floor(100 * seconds_of(trace->whole_until)) / 100;
    if (whole_s <= seconds_of(trace->from))
        return error_new("%s", trace->shortfall);
    return error_new("%s; with --time :%.2f it is", trace->shortfall, whole_s);
}

/* The probe's own totals know who held a lock, but have no timeline. */
static unsigned kinds_of(const struct course *course, const struct profile *profile)
{
    const unsigned mpi = (1U << WAIT_OPENMP_BARRIER) - 1, all = (1U << WAIT_KIND_COUNT) - 1;
    if (!course->has_regions)
        return mpi;
    return profile->selection->timed ? all : all & ~(1U << WAIT_OPENMP_LOCK);
}

struct error *waiting_conclude_trace(struct waiting *waiting, struct profile *profile,
                                     unsigned *kinds)
{
    AUTO(delay_list) struct delays delays = {0};
    AUTO_FREE char *warning = NULL;
    if (waiting->course)
        TRY(give_up_on(waiting, check(waiting->course, profile)));
    if (waiting->course)
        TRY(give_up_on(waiting, measure(waiting, profile, &delays)));
    if (!waiting->course) {
        waiting->by_thread.count = 0;
        waiting->mpi_wait_s = waiting->mpi_transfer_s = 0;
        waiting->network_s = NAN;
        if (!waiting->trace_unused)
            return NULL;
        TRY(text_set(&warning, "the trace is not used for waits: %s", waiting->trace_unused));
        return quality_warn(&profile->quality, warning);
    }
    waiting->from_trace = true;
    *kinds = kinds_of(waiting->course, profile);
    waiting_drop_trace(waiting);
    vector_for_each (delay, &delays)
        if (*kinds >> delay->kind & 1)
            TRY(delays_add_copy(&waiting->delays, delay));
    return NULL;
}
