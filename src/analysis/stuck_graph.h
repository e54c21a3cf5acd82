/* Who waits for whom, and which waits can end. All of it takes linear time. */
#ifndef RANKPROF_ANALYSIS_STUCK_GRAPH_H
#define RANKPROF_ANALYSIS_STUCK_GRAPH_H

#include <stdbool.h>

#include "base/vector.h"

enum outlook {
    OUTLOOK_FREE,     /* the wait leads to something that does not wait */
    OUTLOOK_DOUBTFUL, /* the evidence cannot tell */
    OUTLOOK_STUCK,
};

enum direction {
    TO_AWAITED,
    TO_WAITERS,
};

struct wait_node {
    bool needs_all;       /* of those that it waits for; otherwise any one may release it */
    enum outlook outlook; /* the worst that it can be, until the graph is solved */
    bool on_cycle;        /* of nodes with its outlook, or between two such cycles */
    uint32_t edges[2];    /* its first in each direction, plus 1 */
    uint32_t visit;
};

struct wait_edge {
    uint32_t end[2], next[2]; /* by direction */
};

DEFINE_VECTOR(wait_nodes, struct wait_node);
DEFINE_VECTOR(wait_edges, struct wait_edge);

/* All zeroes is an empty one. */
struct wait_graph {
    struct wait_nodes nodes;
    struct wait_edges edges;
    uint32_t visits;
};

void wait_graph_deinit(struct wait_graph *graph);

MUST_USE struct error *wait_graph_add(struct wait_graph *graph, bool needs_all, enum outlook worst,
                                      uint32_t *node);
MUST_USE struct error *wait_graph_link(struct wait_graph *graph, uint32_t waiter, uint32_t awaited);

/* Once. Settles each node's `outlook` and `on_cycle`. */
MUST_USE struct error *wait_graph_solve(struct wait_graph *graph);

/* Fills `found`, in ascending order, with the nodes below `limit` that are an edge or more from one
 * of `starts`. Unless `onwards` is set, the search does not go on past them. */
MUST_USE struct error *wait_graph_reach(struct wait_graph *graph, const struct u32_vector *starts,
                                        enum direction direction, uint32_t limit, bool onwards,
                                        struct u32_vector *found);

#endif
