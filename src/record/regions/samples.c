#include "record/regions/samples.h"

#include "record/regions/regions.h"

/* The oldest entries may be overwritten as we look. */
#define SPANS_KEPT (REGIONS_SPANS - 64)

/* The number of the first span that ends after that time; `count` if there is none. */
static uint64_t first_span_after(const struct regions_lane *lane, uint64_t count, uint64_t ticks)
{
    /* From the end, so that old pages stay untouched. */
    const uint64_t kept = MIN(count, SPANS_KEPT);
    uint64_t back = 1;
    while (back < kept && lane->spans[(count - back) % REGIONS_SPANS].end > ticks)
        back *= 2;
    uint64_t low = count - MIN(back, kept);
    for (uint64_t high = count - back / 2; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (lane->spans[middle % REGIONS_SPANS].end > ticks)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint32_t context_at(const struct regions_lane *lane, uint64_t ticks)
{
    const uint32_t present = lane->context, around = lane->around;
    atomic_thread_fence(memory_order_acquire);
    if (ticks < lane->claimed)
        return 0;
    if (ticks >= lane->since)
        return present;
    const uint64_t count = lane->span_count, number = first_span_after(lane, count, ticks);
    if (number == count)
        return around;
    const struct regions_span span = lane->spans[number % REGIONS_SPANS];
    if (span.length == UINT32_MAX || ticks >= span.end - span.length)
        return span.context;
    return count - number < SPANS_KEPT ? span.around : 0;
}

/* With nested teams, that opener can be an idle worker too. It has its own opener's context. */
static size_t record_of_opener(const struct recording *recording, const struct thread *worker)
{
    const struct openmp_views *views = &recording->openmp.all;
    const size_t lane = views->items[worker->openmp.lane - 1].memory->ticket.lane;
    return lane < views->count ? views->items[lane].record : OPENMP_NO_RECORD;
}

uint32_t regions_context_at(struct recording *recording, const struct thread *thread,
                            struct openmp_moment moment, uint64_t time_ns)
{
    const struct regions *regions = recording->regions;
    if (!regions || !regions->lanes.count)
        return 0;
    const bool is_idle = thread->openmp.is_worker && !moment.is_tagged;
    const size_t record = is_idle ? record_of_opener(recording, thread) : thread->index;
    if (record >= regions->lanes.count || !regions->lanes.items[record])
        return 0;
    struct regions_view *view = &regions->views.items[regions->lanes.items[record] - 1];
    view->was_read = true;
    return context_at(view->memory, regions_ticks_at(recording, time_ns));
}

struct error *regions_add_path(struct recording *recording, const struct walk *walk,
                               uint32_t context, uint32_t *node)
{
    TRY(regions_number(recording, context, &context));
    return call_tree_add_in(&recording->tree, walk, context, node);
}
