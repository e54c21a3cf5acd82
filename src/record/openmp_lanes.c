#include "record/openmp_lanes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/clock.h"
#include "record/turns.h"

#define LOG_KEPT (500 * MILLISECOND)
#define MOST_LOGS_MAPPED 4
#define UNMAP_GAP (100 * MILLISECOND)

static struct error *map_part(int fd, size_t offset, size_t size, const void **part)
{
    *part = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)offset);
    return *part == MAP_FAILED ? error_from_errno("cannot map the OpenMP probe's memory") : NULL;
}

struct error *openmp_lanes_init(struct openmp_lanes *lanes, int fd)
{
    struct stat status;
    const void *header;
    if (fstat(fd, &status))
        return error_from_errno("cannot read the OpenMP probe's memory");
    TRY(map_part(fd, 0, sizeof(struct openmp_header), &header));
    *lanes = (struct openmp_lanes){
        header, fd, .most = ((size_t)status.st_size - OPENMP_LANE_AT(0)) / OPENMP_LANE_STEP};
    tick_clock_init(&lanes->clock);
    return NULL;
}

void openmp_lanes_deinit(struct openmp_lanes *lanes)
{
    vector_for_each (view, &lanes->all) {
        munmap((void *)view->memory, sizeof *view->memory);
        if (view->trail.ring)
            munmap(view->trail.ring, OPENMP_RING_PART);
        traced_regions_deinit(&view->trail.open);
        u32_vector_deinit(&view->constructs);
    }
    openmp_views_deinit(&lanes->all);
    construct_keys_deinit(&lanes->constructs);
    lock_numbers_deinit(&lanes->locks);
    opener_paths_deinit(&lanes->paths);
    site_vector_deinit(&lanes->sites);
    tag_sums_deinit(&lanes->tags);
    tag_sums_deinit(&lanes->pending);
    if (lanes->header)
        munmap((void *)lanes->header, sizeof *lanes->header);
}

struct error *openmp_lanes_refresh(struct openmp_lanes *lanes)
{
    const size_t claimed = lanes->header ? lanes->header->lanes : 0;
    while (lanes->all.count < MIN(claimed, lanes->most)) {
        const void *memory;
        TRY(openmp_views_reserve(&lanes->all, lanes->all.count + 1));
        TRY(map_part(lanes->fd, OPENMP_LANE_AT(lanes->all.count), sizeof(struct openmp_lane),
                     &memory));
        lanes->all.items[lanes->all.count++] = (struct openmp_view){
            .memory = memory, .record = OPENMP_NO_RECORD, .needed_ns = clock_read(CLOCK_MONOTONIC)};
    }
    if (claimed)
        tick_clock_refresh(&lanes->clock);
    return NULL;
}

void openmp_lanes_drop_logs(struct openmp_lanes *lanes)
{
    const size_t start = offsetof(struct openmp_lane, outcomes);
    for (size_t i = 0; i < lanes->all.count; i++) {
        struct openmp_view *view = &lanes->all.items[i];
        if (lanes->clock.last.ns < view->needed_ns + LOG_KEPT ||
            view->memory->span_count == view->dropped_spans)
            continue;
        view->needed_ns = lanes->clock.last.ns;
        view->dropped_spans = view->memory->span_count;
        fallocate(lanes->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)(OPENMP_LANE_AT(i) + start), (off_t)(sizeof *view->memory - start));
    }
}

void openmp_lanes_unmap_logs(struct openmp_lanes *lanes)
{
    if (lanes->all.count <= MOST_LOGS_MAPPED ||
        lanes->clock.last.ns < lanes->unmapped_ns + UNMAP_GAP)
        return;
    lanes->unmapped_ns = lanes->clock.last.ns;
    const size_t start = roundup(offsetof(struct openmp_lane, outcomes), (size_t)getpagesize());
    vector_for_each (view, &lanes->all) {
        turns_check();
        if (view->was_read)
            madvise((char *)view->memory + start, sizeof *view->memory - start, MADV_DONTNEED);
        view->was_read = false;
    }
}

struct openmp_present openmp_lanes_present(const struct openmp_lanes *lanes,
                                           const struct openmp_lane *lane)
{
    struct openmp_present present = {.place = lane->place, .ticket = lane->ticket};
    atomic_thread_fence(memory_order_acquire);
    present.since = lane->since;
    const struct openmp_ticket *ticket = &present.ticket;
    if (!ticket->size || present.place.state != OPENMP_WAIT || ticket->lane >= lanes->all.count ||
        ticket->depth >= OPENMP_MAX_DEPTH)
        return present;
    const struct openmp_team *team = &lanes->all.items[ticket->lane].memory->teams[ticket->depth];
    const bool is_open = openmp_is_open(team, ticket);
    struct openmp_closing *closing = &present.closing;
    present.is_over = openmp_find_closing(team, ticket, closing);
    if (!present.is_over && !is_open) {
        *closing = (struct openmp_closing){0};
        present.is_over = true;
    }
    closing->latest = MAX(closing->latest, present.since);
    closing->ended = MAX(closing->ended, closing->latest);
    return present;
}

struct openmp_outcome openmp_present_outcome(const struct openmp_present *present)
{
    struct openmp_outcome outcome =
        openmp_judge(present->ticket.stretch_begun, present->since, present->closing.earliest,
                     present->closing.latest);
    outcome.stretch = present->place.stretch;
    outcome.row = present->place.row;
    return outcome;
}

static bool search_log(const struct openmp_lane *lane, uint64_t ticks, struct openmp_place *place)
{
    const uint64_t count = lane->span_count;
    /* The oldest entries may be overwritten as we look. */
    const uint64_t kept = MIN(count, OPENMP_SPANS - 64);
    /* From the end, so that old pages stay untouched. */
    uint64_t back = 1;
    while (back < kept && lane->spans[(count - back) % OPENMP_SPANS].end > ticks)
        back *= 2;
    uint64_t low = count - MIN(back, kept);
    for (uint64_t high = count - back / 2; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (lane->spans[middle % OPENMP_SPANS].end > ticks)
            high = middle;
        else
            low = middle + 1;
    }
    const struct openmp_span span = lane->spans[low % OPENMP_SPANS];
    atomic_thread_fence(memory_order_acquire);
    *place = span.place;
    return low < count && span.begin <= ticks && ticks < span.end &&
           lane->span_count - low < OPENMP_SPANS;
}

bool openmp_lanes_place_at(const struct openmp_lanes *lanes, const struct openmp_lane *lane,
                           uint64_t ticks, struct openmp_place *place)
{
    const struct openmp_present present = openmp_lanes_present(lanes, lane);
    if (ticks < present.since)
        return search_log(lane, ticks, place);
    *place = present.place;
    if (present.is_over && ticks >= present.closing.ended)
        *place = (struct openmp_place){.state = OPENMP_OUTSIDE};
    else if (present.is_over && ticks >= present.closing.latest)
        place->state = OPENMP_OVERHEAD;
    return true;
}
