#include "record/gauge.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/scope.h"
#include "record/clock.h"

/* The clock runs near its peak from the start, and page faults do not. */
#define HARDWARE_HEAD_START 4
#define RESERVED_DESCRIPTORS 1024
#define LONGEST_TICK (10 * MILLISECOND)

void gauges_deinit(struct gauges *gauges)
{
    ring_deinit(&gauges->ring);
    vector_for_each (gauge, &gauges->all)
        scope_close(&gauge->fd);
    gauge_vector_deinit(&gauges->all);
    u64_vector_deinit(&gauges->retired);
}

static struct pace first_pace(const struct counter *counter, const struct sampling *sampling)
{
    /* Even at their peaks and with the recorder stopped, the counters stay below the top rate.
     * Software events need not share it: they raise no interrupt, and stop when the ring is full.
     */
    double counters = sampling->counters, sharing = counter->software ? 1 : counters;
    uint64_t least = (uint64_t)(counter->peak_rate * sharing / sampling->max_rate);
    return pace_start(counter->software ? least : HARDWARE_HEAD_START * least, least,
                      sampling_counter_rate(sampling) / MAX(counters, 1),
                      scramble(clock_read(CLOCK_MONOTONIC)));
}

static struct error *gauges_plan(struct gauges *gauges, const struct event_set *set,
                                 const struct sampling *sampling)
{
    for (uint32_t i = 0; i < set->counters.count; i++) {
        const struct counter *counter = &set->counters.items[i];
        for (uint32_t n = 0; counter->wanted && n < counter->encoding_count; n++)
            TRY(gauge_vector_push(&gauges->all,
                                  (struct gauge){i, n, counter->sampled, .fd = -1,
                                                 .pace = first_pace(counter, sampling)}));
    }
    return NULL;
}

static bool gauge_read(struct gauge *gauge)
{
    struct event_reading reading;
    if (!event_read(gauge->fd, &reading))
        return false;
    gauge->total = (struct rank_count){gauge->replaced.value + reading.count,
                                       gauge->replaced.enabled_ns + reading.enabled_ns,
                                       gauge->replaced.running_ns + reading.running_ns};
    return true;
}

/* Timers and the program's files need descriptors more. The lowest free one is always taken. */
static bool leaves_room(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) ||
           (rlim_t)fd < limit.rlim_cur - MIN(limit.rlim_cur / 2, RESERVED_DESCRIPTORS);
}

/* A sample's size is fixed when its event is opened. The new one waits disabled, so that the two
 * change places within microseconds and never need two hardware counters. */
static struct error *gauge_open(struct gauges *gauges, struct gauge *gauge,
                                struct perf_event_attr attr, pid_t tid)
{
    const bool replaces = gauge->fd >= 0;
    attr.disabled |= replaces;
    AUTO_CLOSE int fd = event_open(attr, tid);
    uint64_t id;
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id))
        return error_from_errno("perf_event_open");
    if (!replaces && !leaves_room(fd)) {
        errno = EMFILE;
        return error_from_errno("perf_event_open");
    }
    if (replaces) {
        TRY(u64_vector_push(&gauges->retired, gauge->id));
        ioctl(gauge->fd, PERF_EVENT_IOC_DISABLE, 0);
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
        gauge_read(gauge);
        gauge->replaced = gauge->total;
        gauge->slack += gauge->pace.period;
        close(gauge->fd);
    }
    gauge->fd = take_fd(&fd);
    gauge->id = id;
    return NULL;
}

static struct error *gauge_connect(struct gauges *gauges, const struct gauge *gauge, bool software,
                                   const struct sampler *sampler)
{
    if (!software && !gauges->ring.control) {
        gauges->ring_fd = gauge->fd;
        return ring_init(&gauges->ring, gauge->fd, sampler->plan.pages, true);
    }
    if (ioctl(gauge->fd, PERF_EVENT_IOC_SET_OUTPUT, software ? sampler->fd : gauges->ring_fd))
        return error_from_errno("cannot collect a counter's samples");
    return NULL;
}

struct error *gauges_attach(struct gauges *gauges, const struct event_set *set,
                            const struct sampling *sampling, const struct sampler *sampler,
                            pid_t tid, bool at_exec)
{
    const bool first = !gauges->all.count;
    const bool resized = sampler->fd >= 0 && sampler->plan.copy_size != gauges->copy_size;
    if (first)
        TRY(gauges_plan(gauges, set, sampling));
    if (first || resized)
        gauges->copy_size = sampler->plan.copy_size;

    ring_deinit(&gauges->ring);
    struct error *failure = NULL;
    vector_for_each (gauge, &gauges->all) {
        const struct counter *counter = &set->counters.items[gauge->counter];
        if (first || (resized && counter->sampled && gauge->fd >= 0)) {
            struct perf_event_attr attr =
                counter->sampled ? sample_event(gauge->pace.period, gauges->copy_size, at_exec)
                                 : count_event(at_exec);
            counter_fill(counter, gauge->encoding, &attr);
            struct error *error = gauge_open(gauges, gauge, attr, tid);
            if (first && !failure)
                failure = TAKE(error);
            error_free(error); /* the old event counts on */
        }
        if (counter->sampled && gauge->fd >= 0 && sampler->fd >= 0) {
            AUTO_ERROR struct error *error =
                gauge_connect(gauges, gauge, counter->software, sampler);
            if (!failure)
                failure = TAKE(error);
        }
    }
    return failure;
}

bool gauges_find(const struct gauges *gauges, uint64_t id, struct gauge **gauge)
{
    *gauge = NULL;
    vector_for_each (candidate, &gauges->all)
        if (candidate->id == id)
            *gauge = candidate;
    vector_for_each (retired, &gauges->retired)
        if (*retired == id)
            return true;
    return *gauge != NULL;
}

/* Up to a period is skid, or the part of one that is still under way. */
static uint64_t lost_among(const struct gauge *gauge, uint64_t events)
{
    return events > gauge->pace.period + gauge->slack ? events : 0;
}

uint64_t gauge_add_sample(struct gauge *gauge, uint64_t count, uint64_t enabled_ns,
                          uint64_t *unseen)
{
    /* The count in the sample, and not the period, since the kernel starts a new period early. */
    count += gauge->replaced.value;
    uint64_t events = subtract_or_zero(count, gauge->sampled_count);
    uint64_t own = MIN(events, gauge->pace.period);
    *unseen = lost_among(gauge, events - own);
    gauge->sampled_count = count;
    gauge->slack = 0;
    pace_add_sample(&gauge->pace, count, gauge->replaced.enabled_ns + enabled_ns);
    return own;
}

uint64_t gauge_unseen_tail(const struct gauge *gauge)
{
    uint64_t events = subtract_or_zero(gauge->total.value, gauge->sampled_count);
    return gauge->sampled ? lost_among(gauge, subtract_or_zero(events, gauge->pace.period)) : 0;
}

void gauge_throttle(struct gauge *gauge, bool begins, uint64_t time_ns)
{
    if (!begins && gauge->stopped_since)
        gauge->stopped_ns += MIN(subtract_or_zero(time_ns, gauge->stopped_since), LONGEST_TICK);
    gauge->stopped_since = begins ? time_ns : 0;
    gauge->pace.credit = MIN(gauge->pace.credit, -1);
}

static void change_period(struct gauge *gauge, uint64_t before)
{
    if (ioctl(gauge->fd, PERF_EVENT_IOC_PERIOD, &gauge->pace.period))
        gauge->pace.period = before;
    else
        gauge->slack += before;
}

void gauges_drained(struct gauges *gauges)
{
    gauges->retired.count = 0;
    vector_for_each (gauge, &gauges->all) {
        uint64_t before = gauge->pace.period;
        if (pace_review(&gauge->pace, gauge->sampled_count))
            change_period(gauge, before);
    }
}

void gauges_read(struct gauges *gauges)
{
    vector_for_each (gauge, &gauges->all) {
        uint64_t before = gauge->pace.period;
        if (gauge_read(gauge) &&
            pace_speed_up(&gauge->pace, gauge->total.value, gauge->total.enabled_ns))
            change_period(gauge, before);
    }
}

struct rank_count gauges_total(const struct gauges *gauges, uint32_t counter)
{
    /* Each kind of core's event is enabled all along, but runs on its own cores only. Scaling each
     * by itself would count the thread's time once for every kind. */
    struct rank_count sum = {0};
    vector_for_each (gauge, &gauges->all) {
        if (gauge->counter != counter)
            continue;
        if (gauge->fd < 0)
            return (struct rank_count){0};
        sum.value += gauge->total.value;
        sum.running_ns += subtract_or_zero(gauge->total.running_ns, gauge->stopped_ns);
        sum.enabled_ns = MAX(sum.enabled_ns, gauge->total.enabled_ns);
    }
    sum.running_ns = MIN(sum.running_ns, sum.enabled_ns);
    return sum;
}
