#include "machine/graph.h"

#include "base/scope.h"

void graph_deinit(struct graph *graph)
{
    struct u32_vector *all[] = {&graph->next.starts,
                                &graph->next.others,
                                &graph->previous.starts,
                                &graph->previous.others,
                                &graph->order,
                                &graph->entered,
                                &graph->left};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        u32_vector_deinit(all[i]);
}

static struct error *list_edges(const struct routine *routine, struct table_jumps *edges)
{
    for (uint32_t i = 0, to; i < routine->operations.count; i++) {
        const struct operation *operation = &routine->operations.items[i];
        enum passage flow = operation->flow;
        if ((flow == FLOW_NEXT || flow == FLOW_CALL || flow == FLOW_BRANCH) &&
            i + 1 < routine->operations.count)
            TRY(table_jumps_push(edges, (struct table_jump){i, i + 1}));
        if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) &&
            listing_starts_at(routine->listing, operation->target, &to))
            TRY(table_jumps_push(edges, (struct table_jump){i, to}));
    }
    vector_for_each (jump, &routine->listing->jumps)
        TRY(table_jumps_push(edges, *jump));
    return NULL;
}

static struct error *index_edges(const struct table_jumps *edges, size_t count, bool backwards,
                                 struct neighbours *neighbours)
{
    TRY(u32_vector_resize(&neighbours->starts, count + 2));
    TRY(u32_vector_resize(&neighbours->others, edges->count));
    uint32_t *starts = neighbours->starts.items;
    vector_for_each (edge, edges)
        starts[(backwards ? edge->to : edge->from) + 2]++;
    for (size_t i = 2; i < count + 2; i++)
        starts[i] += starts[i - 1];
    vector_for_each (edge, edges)
        neighbours->others.items[starts[(backwards ? edge->to : edge->from) + 1]++] =
            backwards ? edge->from : edge->to;
    return NULL;
}

struct visit {
    uint32_t instruction, edge;
};

DEFINE_VECTOR(visits, struct visit);

static struct error *enter(struct graph *graph, struct visits *stack, uint32_t instruction)
{
    if (graph->entered.items[instruction])
        return NULL;
    TRY(u32_vector_push(&graph->order, instruction));
    graph->entered.items[instruction] = (uint32_t)graph->order.count;
    return visits_push(stack, (struct visit){instruction, graph->next.starts.items[instruction]});
}

static struct error *search(struct graph *graph, size_t count)
{
    AUTO(visits) struct visits stack = {0};
    TRY(u32_vector_resize(&graph->entered, count));
    TRY(u32_vector_resize(&graph->left, count));
    for (uint32_t root = 0; root < count; root++) {
        TRY(enter(graph, &stack, root));
        while (stack.count) {
            struct visit *top = &stack.items[stack.count - 1];
            if (top->edge < graph->next.starts.items[top->instruction + 1]) {
                TRY(enter(graph, &stack, graph->next.others.items[top->edge++]));
            } else {
                graph->left.items[top->instruction] = (uint32_t)graph->order.count;
                stack.count--;
            }
        }
    }
    return NULL;
}

struct error *graph_init(struct graph *graph, const struct routine *routine)
{
    AUTO(table_jumps) struct table_jumps edges = {0};
    size_t count = routine->operations.count;
    TRY(list_edges(routine, &edges));
    TRY(index_edges(&edges, count, false, &graph->next));
    TRY(index_edges(&edges, count, true, &graph->previous));
    return search(graph, count);
}
