#include "analysis/clocks.h"

#include <math.h>

#define NEAR_ANCHORS 7
#define FEWEST_ANCHORS 3
#define LEAST_ERROR_S 2e-6
#define WANDER 1e-6 /* of a clock's rate, about its mean over the run */

void clocks_deinit(struct clocks *clocks)
{
    vector_for_each (host, &clocks->hosts)
        anchors_deinit(&host->value.anchors);
    host_clocks_deinit(&clocks->hosts);
}

struct error *clocks_add_host(struct clocks *clocks, const char *name, const struct rank *rank,
                              uint32_t *host)
{
    struct host_clocks_entry *entry;
    TRY(host_clocks_insert(&clocks->hosts, name, &entry));
    *host = (uint32_t)(entry - clocks->hosts.items);
    if (entry->value.beat_s == 0) {
        entry->value.origin = rank->meetings.started;
        entry->value.beat_s = 1e3 / (double)rank->meetings.beats_per_ks;
    }
    return NULL;
}

double clocks_read(const struct clocks *clocks, uint32_t host, uint64_t beats)
{
    const struct host_clock *clock = &clocks->hosts.items[host].value;
    return (double)(int64_t)(beats - clock->origin) * clock->beat_s;
}

struct error *clocks_add_anchor(struct clocks *clocks, uint32_t host, struct anchor anchor)
{
    return anchors_push(&clocks->hosts.items[host].value.anchors, anchor);
}

static int compare_times(const void *one, const void *other)
{
    return COMPARE(((const struct anchor *)one)->time, ((const struct anchor *)other)->time);
}

static int compare_offsets(const void *one, const void *other)
{
    return COMPARE(((const struct anchor *)one)->offset, ((const struct anchor *)other)->offset);
}

void clocks_settle(struct clocks *clocks)
{
    vector_for_each (host, &clocks->hosts)
        anchors_sort(&host->value.anchors, compare_times);
}

struct alignment clocks_align(const struct clocks *clocks, uint32_t host, double time)
{
    const struct anchors *anchors = &clocks->hosts.items[host].value.anchors;
    if (!host || anchors->count < FEWEST_ANCHORS)
        return (struct alignment){0, host ? INFINITY : 0};
    size_t low = 0;
    for (size_t high = anchors->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (anchors->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    /* The median, since a rank that has lost its CPU leaves a collective late. */
    struct anchor near[NEAR_ANCHORS];
    const size_t count = MIN(anchors->count, NEAR_ANCHORS);
    const size_t first = MIN(subtract_or_zero(low, count / 2), anchors->count - count);
    memcpy(near, anchors->items + first, count * sizeof *near);
    qsort(near, count, sizeof *near, compare_offsets);
    const struct anchor median = near[count / 2];
    const double spread = near[count - 1 - count / 3].offset - near[(count - 1) / 3].offset;
    return (struct alignment){median.offset,
                              LEAST_ERROR_S + spread + WANDER * fabs(time - median.time)};
}
