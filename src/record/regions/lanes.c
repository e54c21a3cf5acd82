/* Binds lanes to threads, and copies their totals into the rank. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "record/follow.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"

#define MOST_LOGS_MAPPED 4
#define UNMAP_GAP (100 * MILLISECOND)

static struct error *map_part(int fd, size_t offset, size_t size, void **part)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);
    if (mapped == MAP_FAILED)
        return error_from_errno("cannot map the memory of named regions");
    *part = mapped;
    return NULL;
}

struct error *regions_begin_recording(struct recording *recording, const struct job *job)
{
    const struct preload_memory *memory = &job->preload.regions;
    struct regions *regions = recording->regions = calloc(1, sizeof *regions);
    struct stat status = {0};
    void *part = NULL;
    if (!regions)
        return error_no_memory();
    regions->job = job;
    regions->fd = memory->variable && !fstat(memory->fd, &status) ? memory->fd : -1;
    tick_clock_init(&regions->clock);
    TRY(map_part(regions->fd, 0, SWITCHES_SIZE, &part));
    regions->switches = part;
    pauses_begin(recording);
    if (regions->fd < 0)
        return NULL;
    TRY(map_part(regions->fd, REGIONS_TABLES_AT, sizeof *regions->tables, &part));
    regions->tables = part;
    regions->most =
        MIN(((size_t)status.st_size - REGIONS_LANE_AT(0)) / PROBE_PART_SIZE(struct regions_lane),
            REGIONS_MAX_LANES);
    return NULL;
}

void regions_end_recording(struct recording *recording)
{
    AUTO_FREE struct regions *regions = TAKE(recording->regions);
    if (!regions)
        return;
    vector_for_each (view, &regions->views)
        if (view->memory)
            munmap((void *)view->memory, sizeof *view->memory);
    if (regions->switches)
        munmap(regions->switches, SWITCHES_SIZE);
    if (regions->tables)
        munmap(regions->tables, sizeof *regions->tables);
    regions_views_deinit(&regions->views);
    u32_vector_deinit(&regions->lanes);
    region_sums_deinit(&regions->retired);
    region_numbers_deinit(&regions->names);
    region_numbers_deinit(&regions->contexts);
}

static struct error *add_sum(struct region_sums *sums, struct region_key key,
                             struct region_sum more)
{
    struct region_sums_entry *entry;
    TRY(region_sums_insert(sums, key, &entry));
    entry->value.calls += more.calls;
    entry->value.open += more.open;
    entry->value.ticks += more.ticks;
    entry->value.prelude_ticks += more.prelude_ticks;
    return NULL;
}

/* What is under way counts up to `until`, unless the thread has ended before. */
static struct error *add_lane(const struct regions *regions, const struct regions_view *view,
                              uint64_t until, struct region_sums *sums)
{
    const struct regions_lane *lane = view->memory;
    const size_t claimed = lane->row_count, rows = MIN(claimed, REGIONS_CONTEXTS);
    const uint64_t ended = lane->ended;
    const uint64_t clock = switches_clock(regions->switches, ended ? ended : until);
    struct region_key key = {view->state == LANE_BOUND ? view->record : RANK_NO_THREAD, 0};
    for (size_t i = 1; i < rows; i++) {
        const struct regions_row row = lane->rows[i];
        key.context = row.context;
        TRY(add_sum(sums, key, (struct region_sum){row.calls, 0, row.ticks, row.prelude_ticks}));
    }
    /* After the rows, so that nothing counts twice. */
    atomic_thread_fence(memory_order_acquire);
    const uint32_t present = lane->row, depth = lane->depth;
    if (present && present < rows) {
        key.context = lane->rows[present].context;
        TRY(add_sum(sums, key, (struct region_sum){.ticks = subtract_or_zero(clock, lane->clock)}));
    }
    for (size_t i = 0; i < MIN(depth, REGIONS_MAX_DEPTH); i++) {
        const struct regions_open open = lane->open[i];
        if (open.row >= rows || clock < open.paused_at)
            continue;
        key.context = lane->rows[open.row].context;
        TRY(add_sum(
            sums, key,
            (struct region_sum){.calls = open.paused_at != 0, .open = 1ULL + open.repeats}));
    }
    return NULL;
}

static struct error *retire(struct regions *regions, struct regions_view *view, uint64_t until)
{
    TRY(add_lane(regions, view, until, &regions->retired));
    if (view->state == LANE_BOUND)
        regions->lanes.items[view->record] = 0;
    view->state = LANE_RETIRED;
    return NULL;
}

static struct regions_view *view_of(const struct regions *regions, size_t record)
{
    const uint32_t lane = record < regions->lanes.count ? regions->lanes.items[record] : 0;
    return lane ? &regions->views.items[lane - 1] : NULL;
}

static struct error *bind_lane(struct recording *recording, uint32_t lane)
{
    struct regions *regions = recording->regions;
    struct regions_view *view = &regions->views.items[lane];
    const uint32_t tid = regions->tables->owners[lane];
    vector_for_each (thread, &recording->threads) {
        if ((uint32_t)(*thread)->tid != tid)
            continue;
        /* It has had another before an exec. */
        struct regions_view *other = view_of(regions, (*thread)->index);
        if (other && other->memory->claimed > view->memory->claimed)
            return retire(regions, view, other->memory->claimed);
        if (other)
            TRY(retire(regions, other, view->memory->claimed));
        TRY(u32_vector_resize(&regions->lanes, MAX(regions->lanes.count, (*thread)->index + 1)));
        regions->lanes.items[(*thread)->index] = lane + 1;
        view->record = (uint32_t)(*thread)->index;
        view->state = LANE_BOUND;
        break;
    }
    return NULL;
}

static struct error *find_claims(struct regions *regions)
{
    for (size_t i = 0; i < regions->most; i++) {
        if (!regions->tables->owners[i])
            continue;
        TRY(regions_views_resize(&regions->views, MAX(regions->views.count, i + 1)));
        struct regions_view *view = &regions->views.items[i];
        if (!view->memory) {
            void *part = NULL;
            TRY(map_part(regions->fd, REGIONS_LANE_AT(i), sizeof *view->memory, &part));
            view->memory = part;
        }
        if (view->state == LANE_FREE && view->memory && view->memory->pid)
            *view = (struct regions_view){view->memory, LANE_UNBOUND,
                                          .alive_ticks = view->memory->since};
    }
    return NULL;
}

struct error *regions_refresh(struct recording *recording)
{
    struct regions *regions = recording->regions;
    if (!regions)
        return NULL;
    tick_clock_refresh(&regions->clock);
    if (!regions->tables)
        return NULL;
    const uint32_t claims = regions->tables->claims;
    if (claims != regions->claims_seen)
        TRY(find_claims(regions));
    regions->claims_seen = claims;
    for (uint32_t i = 0; i < regions->views.count; i++)
        if (regions->views.items[i].state == LANE_UNBOUND)
            TRY(bind_lane(recording, i));
    return NULL;
}

static void free_lane(struct regions *regions, struct regions_view *view)
{
    const size_t lane = (size_t)(view - regions->views.items);
    if (fallocate(regions->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)REGIONS_LANE_AT(lane), (off_t)PROBE_PART_SIZE(struct regions_lane)))
        return;
    view->state = LANE_FREE;
    regions->tables->owners[lane] = 0;
}

struct error *regions_catch_up(struct recording *recording)
{
    struct regions *regions = recording->regions;
    const struct tick_mark now = regions->clock.last;
    /* A page that we have read counts in our resident size too, and batch systems add those up. */
    const bool unmaps =
        regions->views.count > MOST_LOGS_MAPPED && now.ns >= regions->unmapped_ns + UNMAP_GAP;
    regions->unmapped_ns = unmaps ? now.ns : regions->unmapped_ns;
    vector_for_each (view, &regions->views) {
        if (view->state == LANE_UNBOUND && follow_process(recording, (pid_t)view->memory->pid))
            view->alive_ticks = now.ticks;
        if (view->state == LANE_UNBOUND && view->memory->ended)
            TRY(retire(regions, view, view->alive_ticks));
        if (view->state == LANE_RETIRED)
            free_lane(regions, view);
        if (unmaps && view->was_read) {
            madvise((void *)view->memory, sizeof *view->memory, MADV_DONTNEED);
            view->was_read = false;
        }
    }
    return NULL;
}

static uint64_t end_of(const struct recording *recording, size_t record)
{
    return regions_ticks_at(recording, recording->rank.threads.items[record].end_ns);
}

struct error *regions_end_thread(struct recording *recording, const struct thread *thread)
{
    struct regions *regions = recording->regions;
    struct regions_view *view = regions ? view_of(regions, thread->index) : NULL;
    return view ? retire(regions, view, end_of(recording, thread->index)) : NULL;
}

static struct error *store_sums(struct recording *recording, const struct region_sums *sums)
{
    const struct tick_clock *clock = &recording->regions->clock;
    struct rank *rank = &recording->rank;
    vector_for_each (entry, sums) {
        const struct region_sum *sum = &entry->value;
        struct rank_region_total total = {
            .thread = entry->key.record < rank->threads.count ? entry->key.record : RANK_NO_THREAD,
            .calls = sum->calls,
            .open = sum->open,
            .ns = tick_clock_duration(clock, sum->ticks),
            .prelude_ns = tick_clock_duration(clock, sum->prelude_ticks)};
        TRY(regions_number(recording, entry->key.context, &total.context));
        if (total.context != RANK_OUTSIDE_REGIONS)
            TRY(rank_region_totals_push(&rank->regions.totals, total));
    }
    return NULL;
}

struct error *regions_settle(struct recording *recording)
{
    struct regions *regions = recording->regions;
    AUTO(region_sums) struct region_sums live = {0};
    TRY(regions_refresh(recording));
    pauses_settle(recording);
    if (!regions->claims_seen)
        return NULL;
    vector_for_each (view, &regions->views) {
        if (view->state == LANE_BOUND)
            TRY(add_lane(regions, view, end_of(recording, view->record), &live));
        else if (view->state == LANE_UNBOUND)
            TRY(add_lane(regions, view, view->alive_ticks, &live));
    }
    recording->rank.regions.totals.count = 0;
    TRY(store_sums(recording, &regions->retired));
    TRY(store_sums(recording, &live));
    return regions_settle_names(recording);
}
