#include "analysis/stuck_graph.h"

#include "base/numbers.h"
#include "base/scope.h"

static const struct wait_edge *edge_at(const struct wait_graph *graph, uint32_t link)
{
    return link ? &graph->edges.items[link - 1] : NULL;
}

static const struct wait_edge *first_edge(const struct wait_graph *graph, uint32_t node,
                                          enum direction direction)
{
    return edge_at(graph, graph->nodes.items[node].edges[direction]);
}

void wait_graph_deinit(struct wait_graph *graph)
{
    wait_nodes_deinit(&graph->nodes);
    wait_edges_deinit(&graph->edges);
}

struct error *wait_graph_add(struct wait_graph *graph, bool needs_all, enum outlook worst,
                             uint32_t *node)
{
    *node = (uint32_t)graph->nodes.count;
    return wait_nodes_push(&graph->nodes,
                           (struct wait_node){.needs_all = needs_all, .outlook = worst});
}

struct error *wait_graph_link(struct wait_graph *graph, uint32_t waiter, uint32_t awaited)
{
    uint32_t *out = &graph->nodes.items[waiter].edges[TO_AWAITED];
    uint32_t *in = &graph->nodes.items[awaited].edges[TO_WAITERS];
    TRY(wait_edges_push(&graph->edges, (struct wait_edge){{awaited, waiter}, {*out, *in}}));
    *out = *in = (uint32_t)graph->edges.count;
    return NULL;
}

/* Hope spreads from the free nodes to their waiters, and then from the doubtful ones. What neither
 * reaches is stuck. `pending` holds the releases that a node still needs. */
static struct error *spread_hope(struct wait_graph *graph)
{
    struct wait_node *nodes = graph->nodes.items;
    AUTO(u32_vector) struct u32_vector pending = {0};
    AUTO(u32_vector) struct u32_vector open = {0};
    TRY(u32_vector_resize(&pending, graph->nodes.count));
    vector_for_each (edge, &graph->edges) {
        uint32_t waiter = edge->end[TO_WAITERS];
        pending.items[waiter] = nodes[waiter].needs_all ? pending.items[waiter] + 1 : 1;
    }
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!pending.items[node])
            nodes[node].outlook = MIN(nodes[node].outlook, OUTLOOK_DOUBTFUL);

    for (enum outlook hope = OUTLOOK_FREE; hope < OUTLOOK_STUCK; hope++) {
        for (uint32_t node = 0; node < graph->nodes.count; node++)
            if (nodes[node].outlook == hope)
                TRY(u32_vector_push(&open, node));
        while (open.count) {
            uint32_t node = open.items[--open.count];
            for (const struct wait_edge *edge = first_edge(graph, node, TO_WAITERS); edge;
                 edge = edge_at(graph, edge->next[TO_WAITERS])) {
                uint32_t waiter = edge->end[TO_WAITERS];
                if (nodes[waiter].outlook <= hope || --pending.items[waiter])
                    continue;
                nodes[waiter].outlook = hope;
                TRY(u32_vector_push(&open, waiter));
            }
        }
    }
    return NULL;
}

static bool joins_equals(const struct wait_graph *graph, const struct wait_edge *edge)
{
    return graph->nodes.items[edge->end[0]].outlook == graph->nodes.items[edge->end[1]].outlook;
}

/* Peels off the nodes that no edge in this direction leads to, and then those that this bares. */
static struct error *peel(struct wait_graph *graph, enum direction direction)
{
    AUTO(u32_vector) struct u32_vector arrivals = {0};
    AUTO(u32_vector) struct u32_vector open = {0};
    TRY(u32_vector_resize(&arrivals, graph->nodes.count));
    vector_for_each (edge, &graph->edges)
        arrivals.items[edge->end[direction]] += joins_equals(graph, edge);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!arrivals.items[node])
            TRY(u32_vector_push(&open, node));
    while (open.count) {
        uint32_t node = open.items[--open.count];
        graph->nodes.items[node].on_cycle = false;
        for (const struct wait_edge *edge = first_edge(graph, node, direction); edge;
             edge = edge_at(graph, edge->next[direction]))
            if (joins_equals(graph, edge) && !--arrivals.items[edge->end[direction]])
                TRY(u32_vector_push(&open, edge->end[direction]));
    }
    return NULL;
}

struct error *wait_graph_solve(struct wait_graph *graph)
{
    TRY(spread_hope(graph));
    vector_for_each (node, &graph->nodes)
        node->on_cycle = true;
    TRY(peel(graph, TO_AWAITED));
    return peel(graph, TO_WAITERS);
}

static int compare_nodes(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct error *wait_graph_reach(struct wait_graph *graph, const struct u32_vector *starts,
                               enum direction direction, uint32_t limit, bool onwards,
                               struct u32_vector *found)
{
    AUTO(u32_vector) struct u32_vector open = {0};
    uint32_t visit = ++graph->visits;
    found->count = 0;
    vector_for_each (start, starts)
        TRY(u32_vector_push(&open, *start));
    while (open.count) {
        uint32_t node = open.items[--open.count];
        for (const struct wait_edge *edge = first_edge(graph, node, direction); edge;
             edge = edge_at(graph, edge->next[direction])) {
            uint32_t next = edge->end[direction];
            if (graph->nodes.items[next].visit == visit)
                continue;
            graph->nodes.items[next].visit = visit;
            if (next < limit)
                TRY(u32_vector_push(found, next));
            if (next >= limit || onwards)
                TRY(u32_vector_push(&open, next));
        }
    }
    u32_vector_sort(found, compare_nodes);
    return NULL;
}
