/* Finds shifts of the hosts' clocks that meet all links. These are shortest paths, by Bellman and
 * Ford with a queue, and links that contradict each other are a cycle of negative length. */
#include <math.h>

#include "trace/alignment.h"

#define GRAIN_NS 0.25 /* less is rounding */
#define NO_LINK UINT32_MAX

enum way {
    RAISE,
    LOWER
};

void shifter_deinit(struct shifter *shifter)
{
    link_list_deinit(&shifter->links);
    for (int way = RAISE; way <= LOWER; way++) {
        u32_vector_deinit(&shifter->starts[way]);
        u32_vector_deinit(&shifter->order[way]);
    }
    u32_vector_deinit(&shifter->queue);
    u32_vector_deinit(&shifter->cause);
    u32_vector_deinit(&shifter->marks);
    doubles_deinit(&shifter->scratch);
}

static uint32_t source(const struct link *link, enum way way)
{
    return way == RAISE ? link->from : link->to;
}

static struct error *index_links(struct shifter *shifter, enum way way, size_t hosts)
{
    struct u32_vector *starts = &shifter->starts[way];
    starts->count = 0;
    TRY(u32_vector_resize(starts, hosts + 2));
    TRY(u32_vector_resize(&shifter->order[way], shifter->links.count));
    vector_for_each (link, &shifter->links)
        starts->items[source(link, way) + 2]++;
    for (size_t host = 0; host < hosts; host++)
        starts->items[host + 2] += starts->items[host + 1];
    for (uint32_t i = 0; i < shifter->links.count; i++)
        shifter->order[way].items[starts->items[source(&shifter->links.items[i], way) + 1]++] = i;
    return NULL;
}

/* A host that was raised because of itself, or TRACE_NONE. Bit 0 of its mark is left alone. */
static uint32_t find_cycle(struct shifter *shifter)
{
    uint32_t *marks = shifter->marks.items;
    vector_for_each (mark, &shifter->marks)
        *mark &= 1;
    for (uint32_t start = 0; start < shifter->marks.count; start++) {
        uint32_t host = start;
        while (marks[host] <= 1 && shifter->cause.items[host] != NO_LINK) {
            marks[host] |= (start + 1) << 1;
            host = shifter->links.items[shifter->cause.items[host]].from;
        }
        if (marks[host] >> 1 == start + 1)
            return host;
    }
    return TRACE_NONE;
}

/* Returns a host on a cycle, or TRACE_NONE. A mark's bit 0 says that its host is in the queue. */
static uint32_t spread(struct shifter *shifter, enum way way, double *shifts, bool seeks_cycle)
{
    const size_t hosts = shifter->queue.count;
    const double sign = way == RAISE ? 1 : -1;
    /* Rounding could make a cycle of links that just fit. */
    const double grain = seeks_cycle ? GRAIN_NS : 4 * GRAIN_NS;
    const uint32_t *starts = shifter->starts[way].items;
    uint32_t *queue = shifter->queue.items, *marks = shifter->marks.items;
    size_t head = 0, tail = 0;
    for (uint32_t host = 0; host < hosts; host++) {
        shifter->cause.items[host] = NO_LINK;
        if ((marks[host] = isfinite(shifts[host]) != 0))
            queue[tail++] = host;
    }
    while (head < tail && head / hosts <= hosts) {
        const uint32_t host = queue[head++ % hosts];
        marks[host] &= ~1U;
        for (uint32_t at = starts[host]; at < starts[host + 1]; at++) {
            const struct link *link = &shifter->links.items[shifter->order[way].items[at]];
            const uint32_t other = way == RAISE ? link->to : link->from;
            const double needed = shifts[host] - sign * link->slack;
            if (sign * (needed - shifts[other]) <= grain)
                continue;
            shifts[other] = needed;
            shifter->cause.items[other] = shifter->order[way].items[at];
            if (!(marks[other] & 1))
                queue[tail++ % hosts] = other;
            marks[other] |= 1;
        }
        const uint32_t cycle = seeks_cycle && head % hosts == 0 ? find_cycle(shifter) : TRACE_NONE;
        if (cycle != TRACE_NONE)
            return cycle;
    }
    return TRACE_NONE;
}

/* Guesses give way first. `given` is what each kind has had, so that few rounds are needed. */
static void loosen(struct shifter *shifter, uint32_t start, double given[2])
{
    double slack = 0, counts[2] = {0};
    uint32_t host = start;
    do {
        const struct link *link = &shifter->links.items[shifter->cause.items[host]];
        slack += link->slack;
        counts[link->is_guess]++;
        host = link->from;
    } while (host != start);
    const bool guesses = counts[true] > 0;
    const double more = fmax(-slack / counts[guesses], given[guesses] / 4) + 1;
    given[guesses] += more;
    vector_for_each (link, &shifter->links)
        if (link->is_guess || !guesses)
            link->slack += more;
}

struct error *shifter_settle(struct shifter *shifter, size_t hosts)
{
    TRY(index_links(shifter, RAISE, hosts));
    TRY(index_links(shifter, LOWER, hosts));
    TRY(u32_vector_resize(&shifter->queue, hosts));
    TRY(u32_vector_resize(&shifter->cause, hosts));
    TRY(u32_vector_resize(&shifter->marks, hosts));
    for (double given[2] = {0};;) {
        shifter->scratch.count = 0;
        TRY(doubles_resize(&shifter->scratch, hosts));
        const uint32_t cycle = spread(shifter, RAISE, shifter->scratch.items, true);
        if (cycle == TRACE_NONE)
            return NULL;
        loosen(shifter, cycle, given);
    }
}

void shifter_raise(struct shifter *shifter, struct doubles *shifts)
{
    spread(shifter, RAISE, shifts->items, false);
}

void shifter_lower(struct shifter *shifter, struct doubles *shifts)
{
    spread(shifter, LOWER, shifts->items, false);
}
