/*
 * Boils a period's gates down to one link for each pair of hosts and direction: the least time that
 * anything took from one to the other.
 *
 * Where one host always waits for another, the link back is loose by the whole wait, and the middle
 * between the two is far from the truth. But a call that waits returns soon after its cause. That
 * gives a tight link back, as a guess.
 */
#include <math.h>

#include "base/scope.h"
#include "trace/alignment.h"

#define USUAL_LATENCY_NS 5e3
#define LONG_WAIT_NS 1e5
#define WAITING_SHARE                                                                              \
    4            /* one in so many must have waited: a call also lasts if it loses its CPU         \
                  */
#define LOOSE 10 /* a round trip, in expected delays */

struct traffic {
    double slack;
    double delay; /* the least that is expected of those that were waited for */
    uint32_t count, waited;
};

DEFINE_MAP(traffic_by_hosts, uint64_t, struct traffic);

struct gatherer {
    const struct clock_lines *lines;
    bool guesses;
    struct traffic_by_hosts traffic;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
    traffic_by_hosts_deinit(&gatherer->traffic);
}

static double time_of(const struct gatherer *gatherer, const struct crossing *crossing)
{
    const double time = (double)(int64_t)crossing->time;
    return gatherer->lines ? time + clock_line_shift(&gatherer->lines->items[crossing->host], time)
                           : time;
}

static struct error *add(struct gatherer *gatherer, const struct crossing *entry,
                         const struct crossing *exit, double delay)
{
    struct traffic_by_hosts_entry *found;
    if (entry->host == exit->host)
        return NULL;
    TRY(traffic_by_hosts_insert(&gatherer->traffic, (uint64_t)entry->host << 32 | exit->host,
                                &found));
    struct traffic *traffic = &found->value;
    const double slack = time_of(gatherer, exit) - time_of(gatherer, entry);
    if (!traffic->count++ || slack < traffic->slack)
        traffic->slack = slack;
    if (delay > 0 && exit->lasted > 2 * delay + LONG_WAIT_NS &&
        (!traffic->waited++ || delay < traffic->delay))
        traffic->delay = delay;
    return NULL;
}

/* Whatever the clocks say, the host that spent the least time in a barrier came last. An exit
 * follows its host's entry. */
static const struct crossing *quickest(const struct crossing *first, const struct crossing *end)
{
    const struct crossing *entry = NULL;
    for (const struct crossing *at = first; at < end; at += 2) {
        if (at + 1 == end || at->is_exit || at[1].host != at->host || at[1].lasted == 0)
            return NULL;
        if (!entry || at[1].lasted < entry[1].lasted)
            entry = at;
    }
    return entry;
}

static const struct crossing *latest(const struct gatherer *gatherer, const struct crossing *first,
                                     const struct crossing *end)
{
    const struct crossing *entry = NULL;
    for (const struct crossing *at = first; at < end; at++)
        if (!at->is_exit && (!entry || time_of(gatherer, at) > time_of(gatherer, entry)))
            entry = at;
    return entry;
}

/* All pairs would be too many. Those with the host that entered last are the tightest. */
static struct error *add_gate(struct gatherer *gatherer, const struct crossing *first,
                              const struct crossing *end)
{
    const struct crossing *last_in = gatherer->guesses ? quickest(first, end) : NULL, *out = NULL;
    if (!last_in)
        last_in = latest(gatherer, first, end);
    for (const struct crossing *at = first; last_in && at < end; at++)
        if (at->is_exit && (!out || at->host == last_in->host))
            out = at;
    if (!out)
        return NULL;
    /* The others leave about when that host does. */
    const double delay = out->host == last_in->host ? out->lasted : USUAL_LATENCY_NS;
    for (const struct crossing *at = first; at < end; at++)
        if (at != last_in)
            TRY(at->is_exit ? add(gatherer, last_in, at, delay) : add(gatherer, at, out, 0));
    return NULL;
}

static bool is_waited_for(const struct traffic *traffic)
{
    return traffic->waited && traffic->waited >= traffic->count / WAITING_SHARE;
}

struct error *links_gather(struct link_list *links, const struct gates *gates, struct period period,
                           const struct clock_lines *lines, bool guesses)
{
    AUTO(gatherer) struct gatherer gatherer = {.lines = lines, .guesses = guesses};
    for (size_t i = period.first; i < period.end; i++) {
        const struct crossing *first = &gates->crossings.items[gates->list.items[i].first];
        TRY(add_gate(&gatherer, first, first + gates->list.items[i].count));
    }
    links->count = 0;
    vector_for_each (entry, &gatherer.traffic) {
        const uint32_t from = (uint32_t)(entry->key >> 32), to = (uint32_t)entry->key;
        const struct traffic *forth = &entry->value;
        const struct traffic_by_hosts_entry *back =
            traffic_by_hosts_find(&gatherer.traffic, (uint64_t)to << 32 | from);
        const double round_trip = back ? forth->slack + back->value.slack : INFINITY;
        TRY(link_list_push(links,
                           (struct link){from, to, forth->slack, fabs(round_trip) / 2, false}));
        if (guesses && is_waited_for(forth) && !(back && is_waited_for(&back->value)) &&
            round_trip > LONG_WAIT_NS + LOOSE * forth->delay)
            TRY(link_list_push(links, (struct link){to, from, 2 * forth->delay - forth->slack,
                                                    forth->delay + LONG_WAIT_NS / 2, true}));
    }
    return NULL;
}
