#include "export/call_graph.h"

#include "analysis/branches.h"
#include "base/scope.h"

void call_graph_deinit(struct call_graph *graph)
{
    arcs_deinit(&graph->arcs);
    flow_table_deinit(&graph->flows);
}

static struct error *find_arc(struct call_graph *graph, const struct code *code, uint32_t from,
                              uint32_t callee, struct arcs_entry **arc)
{
    uint32_t caller =
        graph->by_line ? code->paths.items[from].key.place : code_place(code, from)->function;
    TRY(arcs_insert(&graph->arcs, (struct arc_key){caller, callee}, arc));
    return flow_table_resize(&graph->flows, graph->arcs.count * graph->columns);
}

struct error *call_graph_fill(struct call_graph *graph, const struct code *code,
                              const struct sheet *sheet, const struct strand *strand)
{
    AUTO(u32_vector) struct u32_vector steps = {0};
    AUTO(u64_vector) struct u64_vector last_visits = {0}; /* by function */
    struct arcs_entry *arc;
    graph->columns = sheet->metrics.count;
    TRY(u64_vector_resize(&last_visits, code->functions.count));
    for (size_t visit = 1; visit <= strand->amounts.count; visit++) {
        const struct amount *amount = &strand->amounts.items[visit - 1];
        size_t column = sheet_column(sheet, amount->metric);
        TRY(path_unroll(code, amount->path, &steps));
        for (size_t i = steps.count; i-- > 0;) {
            uint32_t callee = code_place(code, steps.items[i])->function;
            TRY(find_arc(graph, code, code_caller(code, steps.items[i]), callee, &arc));
            struct flow_sums *flow = call_graph_flows(graph, arc) + column;
            flow->self += i ? 0 : amount->value;
            flow->through += arc->value.last_visit == visit ? 0 : amount->value;
            flow->entering += last_visits.items[callee] == visit ? 0 : amount->value;
            last_visits.items[callee] = arc->value.last_visit = visit;
        }
    }
    vector_for_each (counted, &strand->counted) {
        TRY(find_arc(graph, code, counted->frame, counted->function, &arc));
        arc->value.calls += counted->calls;
        /* The calls that were inlined into the frame. */
        for (uint32_t at = counted->frame; code_caller(code, at) != PATH_ROOT;
             at = code_caller(code, at))
            TRY(find_arc(graph, code, code_caller(code, at), code_place(code, at)->function, &arc));
    }
    return NULL;
}
