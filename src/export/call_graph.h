/* A strand as calls from one function to another, for formats that keep no whole paths. */
#ifndef RANKPROF_EXPORT_CALL_GRAPH_H
#define RANKPROF_EXPORT_CALL_GRAPH_H

#include "export/sheet.h"

struct arc_key {
    uint32_t caller; /* a place if the graph is `by_line`, and else a function; or PATH_ROOT */
    uint32_t callee;
};

struct arc {
    uint64_t calls; /* 0 if they were not counted */
    size_t last_visit;
};

/* An arc's share of one metric. A recursion takes an arc several times, and counts once. */
struct flow_sums {
    double self;    /* in the callee itself */
    double through; /* in the callee and below it */
    /* The part of that where the callee was not on the path yet. These add up to its total. */
    double entering;
};

DEFINE_MAP(arcs, struct arc_key, struct arc);
DEFINE_VECTOR(flow_table, struct flow_sums);

/* Start with `by_line`, and zeroes. */
struct call_graph {
    bool by_line;
    struct arcs arcs;
    size_t columns;
    struct flow_table flows; /* for each arc, one for each of the sheet's metrics */
};

MUST_USE struct error *call_graph_fill(struct call_graph *graph, const struct code *code,
                                       const struct sheet *sheet, const struct strand *strand);
void call_graph_deinit(struct call_graph *graph);

static inline struct flow_sums *call_graph_flows(const struct call_graph *graph,
                                                 const struct arcs_entry *arc)
{
    return &graph->flows.items[(size_t)(arc - graph->arcs.items) * graph->columns];
}

#endif
