/*
 * Mends what is left with a controlled logical clock (Rabenseifner, 1997). The crossings are gone
 * through in causal order. An exit that comes too early is shifted forward, and so is all that
 * follows on its host, by an amount that fades. A whole host is shifted, and not one thread, so the
 * order of everything on it is kept.
 */
#include "base/scope.h"
#include "base/sort.h"
#include "trace/alignment.h"

#define FADE 1000 /* a shift loses one part in so many of the time that passes */

struct stop {
    uint64_t time;
    uint32_t gate;
    bool is_exit;
};

struct walker {
    size_t next, end;         /* stops */
    uint64_t time, shift;     /* at the last one */
    uint64_t peak_time, peak; /* where it was last shifted, and how far */
    uint32_t next_waiting;    /* at the same gate, or ready to go on; plus 1 */
};

struct latch {
    uint64_t opens;   /* the last entry so far */
    uint32_t missing; /* entries */
    uint32_t waiting; /* a walker, plus 1 */
};

DEFINE_VECTOR(stops, struct stop);
DEFINE_VECTOR(walkers, struct walker);
DEFINE_VECTOR(latches, struct latch);

struct march {
    struct stops stops;
    struct walkers walkers;
    struct latches latches;
    uint32_t ready; /* a walker, plus 1 */
};

static void march_deinit(struct march *march)
{
    stops_deinit(&march->stops);
    walkers_deinit(&march->walkers);
    latches_deinit(&march->latches);
}

/* At one time exits come first, so that entries get the shift that this time ends up with. */
static uint64_t stop_key(const void *item)
{
    const struct stop *stop = item;
    return stop->time << 1 | !stop->is_exit;
}

static struct error *march_start(struct march *march, const struct gates *gates)
{
    TRY(stops_resize(&march->stops, gates->crossings.count));
    TRY(walkers_resize(&march->walkers, gates->hosts));
    TRY(latches_resize(&march->latches, gates->list.count));
    vector_for_each (crossing, &gates->crossings)
        march->walkers.items[crossing->host].end++;
    size_t sum = 0;
    vector_for_each (walker, &march->walkers) {
        walker->next = sum;
        sum += walker->end;
        walker->end = walker->next;
        walker->next_waiting = march->ready++;
    }
    for (uint32_t gate = 0; gate < gates->list.count; gate++) {
        const struct crossing *crossing = &gates->crossings.items[gates->list.items[gate].first];
        for (uint32_t left = gates->list.items[gate].count; left--; crossing++) {
            march->latches.items[gate].missing += !crossing->is_exit;
            march->stops.items[march->walkers.items[crossing->host].end++] =
                (struct stop){crossing->time, gate, crossing->is_exit};
        }
    }
    vector_for_each (walker, &march->walkers)
        TRY(sort_by_key(march->stops.items + walker->next, walker->end - walker->next,
                        sizeof(struct stop), stop_key));
    return NULL;
}

static void open_latch(struct march *march, struct latch *latch)
{
    latch->missing = 0;
    while (latch->waiting) {
        const uint32_t woken = latch->waiting;
        latch->waiting = march->walkers.items[woken - 1].next_waiting;
        march->walkers.items[woken - 1].next_waiting = march->ready;
        march->ready = woken;
    }
}

/* A new shift builds up from the host's stop before, which no other host can notice. */
static struct error *pass(struct walker *walker, struct knots *warp, uint64_t time, uint64_t needed)
{
    uint64_t shift = subtract_or_zero(walker->peak, (time - walker->peak_time) / FADE);
    if (needed > shift) {
        shift = walker->peak = needed;
        walker->peak_time = time;
    }
    if (shift && !walker->shift)
        TRY(warp_add(warp, walker->time, 0));
    if (shift || walker->shift)
        TRY(warp_add(warp, time, (int64_t)shift));
    walker->time = time;
    walker->shift = shift;
    return NULL;
}

/* Up to its end, or to a gate that is not open yet. */
static struct error *walk(struct march *march, uint32_t host, struct knots *warp)
{
    struct walker *walker = &march->walkers.items[host];
    for (; walker->next < walker->end; walker->next++) {
        const struct stop *stop = &march->stops.items[walker->next];
        struct latch *latch = &march->latches.items[stop->gate];
        if (stop->is_exit && latch->missing) {
            walker->next_waiting = latch->waiting;
            latch->waiting = host + 1;
            return NULL;
        }
        TRY(pass(walker, warp, stop->time,
                 stop->is_exit ? subtract_or_zero(latch->opens, stop->time) : 0));
        if (stop->is_exit || !latch->missing)
            continue;
        latch->opens = MAX(latch->opens, stop->time + walker->shift);
        if (!--latch->missing)
            open_latch(march, latch);
    }
    return NULL;
}

/* Hosts can only wait for each other in a circle if a pairing is wrong. The gate with the earliest
 * exit is then passed over, and its meeting is given up later. */
static bool break_circle(struct march *march)
{
    const struct stop *earliest = NULL;
    vector_for_each (walker, &march->walkers)
        if (walker->next < walker->end &&
            (!earliest || march->stops.items[walker->next].time < earliest->time))
            earliest = &march->stops.items[walker->next];
    if (earliest)
        open_latch(march, &march->latches.items[earliest->gate]);
    return earliest;
}

struct error *shift_forward(struct gates *gates, struct warps *warps)
{
    AUTO(march) struct march march = {0};
    TRY(march_start(&march, gates));
    while (march.ready || break_circle(&march)) {
        const uint32_t host = march.ready - 1;
        march.ready = march.walkers.items[host].next_waiting;
        TRY(walk(&march, host, &warps->items[host]));
    }
    return NULL;
}
