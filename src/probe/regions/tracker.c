#include "probe/regions/tracker.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/memory.h"
#include "probe/openmp_member.h"
#include "probe/regions/state.h"

/* Before glibc 2.34 only programs with threads have these. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

#define LANE_SIZE PROBE_PART_SIZE(struct regions_lane)

/* The log must reach back half a second. It is rationed like OpenMP's: see openmp_spans.h. */
#define LOG_PERIOD_US 8
#define LOG_ADVANCE_BITS 12

struct open_region {
    uint64_t hash;
    uint32_t name, context, row, repeats;
    bool is_block;
};

/* Every index is kept here, where nobody else writes. A forked child finds zeroes. */
struct tracker {
    struct regions_lane *lane;
    uint32_t depth, hidden; /* the second counts regions beyond the limit */
    uint32_t inherited;     /* its context while it is in none of its own */
    uint32_t row, row_count;
    uint32_t span_depth, around_depth; /* of the present span, and the least of the unlogged ones */
    uint64_t log_due;
    struct open_region open[REGIONS_MAX_DEPTH];
    uint16_t rows[REGIONS_CONTEXTS]; /* by context; 0 while it has none */
};

static _Thread_local struct {
    struct tracker *tracker;
    volatile bool is_busy;
} own __attribute__((tls_model("initial-exec")));

static pthread_key_t key;
static atomic_bool has_key;

static uint64_t clock_at(uint64_t ticks)
{
    return LIKELY(!regions_switch_count()) ? ticks : switches_clock(rankprof_switches, ticks);
}

static void log_span(struct tracker *tracker, uint64_t ticks, uint64_t end)
{
    struct regions_lane *lane = tracker->lane;
    const uint64_t due = tracker->log_due > end ? tracker->log_due : end;
    if (ticks >= (due - end) >> LOG_ADVANCE_BITS) {
        const uint64_t count = atomic_load_explicit(&lane->span_count, memory_order_relaxed);
        lane->spans[count % REGIONS_SPANS] = (struct regions_span){
            end, ticks < UINT32_MAX ? (uint32_t)ticks : UINT32_MAX, lane->context, lane->around};
        atomic_store_explicit(&lane->span_count, count + 1, memory_order_release);
        tracker->log_due = due + openmp_ticks_in_us(LOG_PERIOD_US);
        tracker->around_depth = UINT32_MAX;
    } else if (tracker->span_depth <= tracker->around_depth) {
        tracker->around_depth = tracker->span_depth;
        lane->around = lane->context;
    }
}

/* Ends the present span, and begins one in the innermost region. */
static void change_span(struct tracker *tracker, uint64_t now)
{
    struct regions_lane *lane = tracker->lane;
    const uint64_t since = atomic_load_explicit(&lane->since, memory_order_relaxed);
    if (now > since) {
        const uint64_t clock = clock_at(now), ticks = clock > lane->clock ? clock - lane->clock : 0;
        log_span(tracker, now - since, now);
        lane->clock += ticks;
        atomic_store_explicit(&lane->since, now, memory_order_release);
        atomic_thread_fence(memory_order_release);
        lane->rows[tracker->row].ticks += ticks;
    }
    const struct open_region *top = tracker->depth ? &tracker->open[tracker->depth - 1] : NULL;
    rankprof_context = top ? top->context : tracker->inherited;
    lane->context = (uint16_t)rankprof_context;
    lane->row = tracker->row = top ? top->row : 0;
    tracker->span_depth = tracker->depth;
    atomic_store_explicit(&lane->depth, tracker->depth, memory_order_release);
}

static void tracker_end(void *data)
{
    struct tracker *tracker = data;
    own.tracker = NULL;
    if (tracker->lane) {
        tracker->lane->ended = probe_ticks();
        munmap(tracker->lane, LANE_SIZE);
    }
    memory_free(tracker, sizeof *tracker);
}

/* Without one of the recorder's, the thread still knows its context, for the other probes. */
static struct regions_lane *claim_lane(void)
{
    struct regions_tables *tables = regions_tables;
    const uint32_t tid = (uint32_t)syscall(SYS_gettid);
    for (size_t i = 0; i < REGIONS_MAX_LANES; i++) {
        uint32_t nobody = 0;
        if (tables->owners[i] || !atomic_compare_exchange_strong(&tables->owners[i], &nobody, tid))
            continue;
        struct regions_lane *lane = regions_map(REGIONS_LANE_AT(i), LANE_SIZE);
        if (lane)
            return lane;
        tables->owners[i] = 0;
        break;
    }
    regions_raise(&tables->overflows, REGIONS_TOO_MANY_THREADS);
    return memory_allocate(LANE_SIZE);
}

RARE static struct tracker *tracker_begin(void)
{
    static atomic_bool has_begun;
    const int saved = errno;
    if (!atomic_exchange(&has_begun, true))
        has_key = pthread_key_create && pthread_key_create(&key, tracker_end) == 0;
    struct tracker *tracker = own.tracker;
    if (!tracker && regions_tables_attach())
        tracker = own.tracker = memory_allocate_unshared(sizeof *tracker);
    struct regions_lane *lane = tracker ? claim_lane() : NULL;
    if (lane) {
        tracker->lane = lane;
        lane->row_count = tracker->row_count = 1;
        lane->since = lane->claimed = probe_ticks();
        lane->clock = clock_at(lane->claimed);
        lane->pid = (uint32_t)getpid();
        regions_tables->claims++;
        if (has_key)
            pthread_setspecific(key, tracker);
    }
    errno = saved;
    return lane ? tracker : NULL;
}

/* Unless it returns NULL, tracker_release must follow. */
static struct tracker *tracker_take(void)
{
    if (UNLIKELY(own.is_busy))
        return NULL;
    own.is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    struct tracker *tracker = own.tracker;
    if (UNLIKELY(!tracker || !tracker->lane) && !(tracker = tracker_begin()))
        own.is_busy = false;
    return tracker;
}

static void tracker_release(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    own.is_busy = false;
}

static uint32_t row_of(struct tracker *tracker, uint32_t context)
{
    if (UNLIKELY(!tracker->rows[context]) && context) {
        tracker->lane->rows[tracker->row_count].context = context;
        tracker->rows[context] = (uint16_t)tracker->row_count;
        tracker->lane->row_count = ++tracker->row_count;
    }
    return tracker->rows[context];
}

static void begin(struct tracker *tracker, const struct region_name *name)
{
    struct regions_lane *lane = tracker->lane;
    struct open_region *top = tracker->depth ? &tracker->open[tracker->depth - 1] : NULL;
    const uint32_t outer = top ? top->context : tracker->inherited;
    const bool is_paused = regions_are_paused();
    if (top && top->hash == name->hash && top->is_block == name->is_block && !tracker->hidden) {
        lane->open[tracker->depth - 1].repeats = ++top->repeats;
        lane->rows[top->row].calls += !is_paused;
        return;
    }
    if (UNLIKELY(tracker->depth == REGIONS_MAX_DEPTH)) {
        regions_raise(&regions_tables->overflows, REGIONS_TOO_DEEP);
        lane->rows[row_of(tracker, regions_find_context(outer, REGIONS_OTHER_NAME))].calls +=
            !is_paused;
        tracker->hidden++;
        return;
    }
    const uint32_t number = regions_find_name(name), context = regions_find_context(outer, number);
    const uint32_t row = row_of(tracker, context);
    regions_raise(&regions_tables->names[number].traits,
                  (this_member && this_member->level ? REGION_IN_TEAM : REGION_OUTSIDE_TEAMS) |
                      (name->is_cut ? REGION_NAME_CUT : 0));
    const uint64_t now = probe_ticks();
    lane->rows[row].calls += !is_paused;
    lane->open[tracker->depth] = (struct regions_open){row, 0, is_paused ? clock_at(now) + 1 : 0};
    tracker->open[tracker->depth++] =
        (struct open_region){name->hash, number, context, row, 0, name->is_block};
    change_span(tracker, now);
}

/* One that began in a pause counts if any of it was recorded. */
static void pop(struct tracker *tracker, uint64_t now)
{
    const uint64_t paused_at = tracker->lane->open[--tracker->depth].paused_at;
    change_span(tracker, now);
    if (UNLIKELY(paused_at) && clock_at(now) >= paused_at)
        tracker->lane->rows[tracker->open[tracker->depth].row].calls++;
}

static bool is_ended_by(const struct open_region *region, const struct region_name *name)
{
    return name->is_block ? region->is_block : !name->length || region->hash == name->hash;
}

static void end(struct tracker *tracker, const struct region_name *name)
{
    const uint64_t now = probe_ticks();
    if (UNLIKELY(tracker->hidden)) {
        tracker->hidden--;
        return;
    }
    uint32_t depth = tracker->depth;
    while (depth && !is_ended_by(&tracker->open[depth - 1], name))
        depth--;
    if (UNLIKELY(!depth)) {
        regions_tables->names[regions_find_name(name)].stray_ends++;
        return;
    }
    while (UNLIKELY(tracker->depth > depth)) {
        const struct open_region *inner = &tracker->open[tracker->depth - 1];
        regions_tables->names[inner->name].cut_short += 1 + (uint64_t)inner->repeats;
        pop(tracker, now);
    }
    if (tracker->open[depth - 1].repeats)
        tracker->lane->open[depth - 1].repeats = --tracker->open[depth - 1].repeats;
    else
        pop(tracker, now);
}

void regions_begin(const struct region_name *name)
{
    struct tracker *tracker = tracker_take();
    if (!tracker)
        return;
    begin(tracker, name);
    tracker_release();
}

void regions_end(const struct region_name *name)
{
    struct tracker *tracker = tracker_take();
    if (!tracker)
        return;
    end(tracker, name);
    tracker_release();
}

void regions_adopt(uint32_t context, uint64_t ticks)
{
    if (context == (own.tracker ? own.tracker->inherited : 0))
        return;
    struct tracker *tracker = tracker_take();
    if (!tracker)
        return;
    tracker->inherited = context;
    change_span(tracker, ticks);
    tracker_release();
}

void regions_end_prelude(void)
{
    struct tracker *tracker = own.tracker ? tracker_take() : NULL;
    if (!tracker)
        return;
    change_span(tracker, probe_ticks());
    for (uint32_t i = 1; i < tracker->row_count; i++)
        tracker->lane->rows[i].prelude_ticks = tracker->lane->rows[i].ticks;
    tracker_release();
}
