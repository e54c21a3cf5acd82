/*
 * What the user asks to have counted. An event, such as "flops", is a weighted sum of counters, and
 * a counter is one thing that the kernel counts. Events share their counters.
 */
#ifndef RANKPROF_EVENTS_EVENTS_H
#define RANKPROF_EVENTS_EVENTS_H

#include <linux/perf_event.h>

#include "events/machine.h"
#include "format/rank.h"

#define COUNTER_MAX_ENCODINGS MACHINE_MAX_PMUS

/* The fields of a perf_event_attr that say what to count, on one kind of core. */
struct encoding {
    uint32_t type;
    uint64_t config, config1, config2;
    unsigned precise; /* the best precise_ip that opens; set by event_set_probe */
};

struct counter {
    char *name;
    struct encoding encodings[COUNTER_MAX_ENCODINGS]; /* several where the cores differ */
    size_t encoding_count;
    bool user, kernel; /* the modes in which it counts */
    bool software;     /* it needs no PMU, is never multiplexed, and its 0 can be believed */
    double peak_rate;  /* about the most that one thread can cause in a second */
    uint32_t family;   /* not 0 and equal in counters that are unit masks of one hardware event */

    /* Set by event_set_probe. */
    bool wanted;  /* it opens, and so do the other counters of an event that needs it */
    bool sampled; /* it can overflow, and not only be read */
    /* Some kind of core cannot count it. The binding keeps off that kind, but a thread that leaves
     * the binding is not seen there, and its count must not be scaled up to that time. */
    bool partial;
};

DEFINE_VECTOR(counters, struct counter);

/* All zeroes is an empty set. It holds at most RANK_MAX_EVENTS and RANK_MAX_COUNTERS. */
struct event_set {
    struct rank_events events; /* in the order asked for; their terms index `counters` */
    struct counters counters;
    uint8_t modes[RANK_MAX_EVENTS]; /* of each event */
    struct machine machine;         /* this one, unless it is set before the first event */
};

void event_set_deinit(struct event_set *set);

/* Adds the events of one -e argument. A misspelt one is an error that offers near matches. One that
 * this CPU lacks is added with its `problem`. Not thread-safe. */
MUST_USE struct error *event_set_add(struct event_set *set, const char *list);

/* Tries each counter on the calling thread, and gives a `problem` to the events that cannot be
 * counted. `sampling` has the fields that a sampling event will have besides. */
MUST_USE struct error *event_set_probe(struct event_set *set,
                                       const struct perf_event_attr *sampling);

/* Writes the counter's n-th encoding, modes and precision into `attr`, and leaves the rest. */
void counter_fill(const struct counter *counter, size_t n, struct perf_event_attr *attr);

#endif
