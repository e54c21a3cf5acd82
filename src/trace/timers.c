/* Turns ticks into the launch's time, as far as one host can tell it. All ranks of a host go
 * through the same straight line, so their order is exactly that of their ticks. */
#include <math.h>

#include "trace/builder.h"

/* Ranks whose beacons disagree by more have different clocks, whatever their hosts are called. */
#define SAME_CLOCK_NS 2e6
#define SAME_CLOCK_RATE 1e-3

static double difference(uint64_t a, uint64_t b)
{
    return (double)(int64_t)(a - b);
}

static bool agrees(const struct host_timer *timer, struct trace_beacon beacon)
{
    double by_ticks = difference(beacon.ticks, timer->origin.ticks) * timer->tick_ns;
    double by_calendar = difference(beacon.unix_ns, timer->origin.unix_ns);
    return fabs(by_ticks - by_calendar) < SAME_CLOCK_NS + SAME_CLOCK_RATE * fabs(by_calendar);
}

/* The calendar can be stepped during a run, so it gives only the origin. */
static void calibrate(struct host_timer *timer, const struct trace_beacons *beacons)
{
    struct trace_beacon first = beacons->items[0], last = beacons->items[beacons->count - 1];
    double rate =
        difference(last.monotonic_ns, first.monotonic_ns) / difference(last.ticks, first.ticks);
    timer->origin = first;
    timer->tick_ns = isfinite(rate) && rate > 0 ? rate : 1;
}

struct error *timers_join(struct trace_builder *builder, const char *host,
                          const struct rank_trace *file, uint32_t *timer)
{
    struct timers_by_host_entry *last = timers_by_host_find(&builder->timers_by_host, host);
    const uint32_t namesake = last ? last->value : TRACE_NONE;
    for (*timer = namesake; *timer != TRACE_NONE;) {
        const struct host_timer *known = &builder->timers.items[*timer];
        if (!file || known->tick_ns == 0 || agrees(known, file->beacons.items[0]))
            break;
        *timer = known->namesake;
    }
    if (*timer == TRACE_NONE) {
        TRY(timers_by_host_insert(&builder->timers_by_host, host, &last));
        *timer = last->value = (uint32_t)builder->timers.count;
        TRY(host_timers_push(&builder->timers,
                             (struct host_timer){.host = host, .namesake = namesake}));
    }
    if (file && builder->timers.items[*timer].tick_ns == 0)
        calibrate(&builder->timers.items[*timer], &file->beacons);
    return NULL;
}

#define RETIME_SPANS(list)                                                                         \
    vector_for_each (span, list) {                                                                 \
        span->entered = map(context, span->entered);                                               \
        span->left = map(context, span->left);                                                     \
    }

void rank_retime(struct trace_rank *rank, uint64_t (*map)(void *context, uint64_t time),
                 void *context)
{
    rank->began = map(context, rank->began);
    rank->until = map(context, rank->until);
    vector_for_each (thread, &rank->threads) {
        thread->began = map(context, thread->began);
        thread->ended = map(context, thread->ended);
        RETIME_SPANS(&thread->events.calls)
        RETIME_SPANS(&thread->events.regions)
        RETIME_SPANS(&thread->events.waits)
        vector_for_each (sample, &thread->events.samples)
            sample->time = map(context, sample->time);
    }
}

struct line {
    uint64_t ticks;
    double time, tick_ns;
};

static uint64_t along_line(void *context, uint64_t ticks)
{
    const struct line *line = context;
    double time = line->time + difference(ticks, line->ticks) * line->tick_ns + 0.5;
    return time <= 0 ? 0 : time < (double)TRACE_LATEST ? (uint64_t)(int64_t)time : TRACE_LATEST;
}

void timer_convert(const struct host_timer *timer, uint64_t started_unix_ns,
                   struct trace_rank *rank)
{
    struct line line = {timer->origin.ticks, difference(timer->origin.unix_ns, started_unix_ns),
                        timer->tick_ns};
    rank_retime(rank, along_line, &line);
}
