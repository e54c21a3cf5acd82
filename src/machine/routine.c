/*
 * Finds loops as Havlak does. An edge to an ancestor in the depth-first search closes a loop, whose
 * body is what leads to that edge among the ancestor's descendants. Where the header dominates the
 * edge this is the natural loop. A cycle with several entries, which has none, is found as well.
 */
#include "base/scope.h"
#include "machine/graph.h"

/* An instruction is visited for each loop around it. Past this many, outer loops are left out. */
#define MOST_STEPS (UINT64_C(1) << 26)

void routine_deinit(struct routine *routine)
{
    operations_deinit(&routine->operations);
    u32_vector_deinit(&routine->loop_of);
    loops_deinit(&routine->loops);
}

/* A function that is called where the code ends does not return from its other calls either. */
static void stop_at_last_callee(struct operations *operations)
{
    size_t end = operations->count;
    while (end && operations->items[end - 1].work == WORK_PADDING)
        end--;
    if (!end || operations->items[end - 1].flow != FLOW_CALL || !operations->items[end - 1].target)
        return;
    uint64_t callee = operations->items[end - 1].target;
    vector_for_each (operation, operations)
        if (operation->flow == FLOW_CALL && operation->target == callee)
            operation->flow = FLOW_STOP;
}

struct finder {
    struct graph graph;
    struct u32_vector seen; /* by instruction: the number of loops when it was last put in `body` */
    struct u32_vector body;
    uint64_t steps;
};

static void finder_deinit(struct finder *finder)
{
    graph_deinit(&finder->graph);
    u32_vector_deinit(&finder->seen);
    u32_vector_deinit(&finder->body);
}

static struct error *add_previous(struct finder *finder, uint32_t instruction, uint32_t header,
                                  uint32_t stamp)
{
    const struct neighbours *previous = &finder->graph.previous;
    for (uint32_t edge = previous->starts.items[instruction];
         edge < previous->starts.items[instruction + 1]; edge++, finder->steps++) {
        uint32_t from = previous->others.items[edge];
        if (finder->seen.items[from] != stamp && graph_descends(&finder->graph, from, header)) {
            finder->seen.items[from] = stamp;
            TRY(u32_vector_push(&finder->body, from));
        }
    }
    return NULL;
}

/* The loops inside it are known by now. */
static struct error *find_loop_at(struct routine *routine, struct finder *finder, uint32_t header)
{
    uint32_t index = (uint32_t)routine->loops.count;
    finder->body.count = 0;
    TRY(add_previous(finder, header, header, index + 1));
    if (!finder->body.count)
        return NULL;
    for (size_t i = 0; i < finder->body.count; i++)
        TRY(add_previous(finder, finder->body.items[i], header, index + 1));

    struct loop loop = {NO_LOOP, 1, header, header, header, true, {0}};
    vector_for_each (member, &finder->body) {
        uint32_t *inner = &routine->loop_of.items[*member];
        loop.first = MIN(loop.first, *member);
        loop.last = MAX(loop.last, *member);
        loop.innermost &= *inner == NO_LOOP;
        if (*inner == NO_LOOP)
            *inner = index;
        else if (routine->loops.items[*inner].parent == NO_LOOP)
            routine->loops.items[*inner].parent = index;
    }
    loop.mix = routine_mix(routine, loop.first, loop.last, index);
    finder->steps += loop.last - loop.first;
    return loops_push(&routine->loops, loop);
}

static uint32_t mirror(const struct loops *loops, uint32_t index)
{
    return index == NO_LOOP ? NO_LOOP : (uint32_t)loops->count - 1 - index;
}

static void put_outer_loops_first(struct routine *routine)
{
    struct loops *loops = &routine->loops;
    for (uint32_t i = 0; i < loops->count / 2; i++) {
        struct loop inner = loops->items[i];
        loops->items[i] = loops->items[mirror(loops, i)];
        loops->items[mirror(loops, i)] = inner;
    }
    vector_for_each (loop, loops)
        if ((loop->parent = mirror(loops, loop->parent)) != NO_LOOP)
            loop->depth = loops->items[loop->parent].depth + 1;
    vector_for_each (index, &routine->loop_of)
        *index = mirror(loops, *index);
}

struct error *routine_init(struct routine *routine, const struct listing *listing)
{
    *routine = (struct routine){.listing = listing};
    vector_for_each (instruction, &listing->instructions) {
        TRY(operations_push(&routine->operations,
                            operation_of(listing->architecture, instruction)));
        TRY(u32_vector_push(&routine->loop_of, NO_LOOP));
    }
    stop_at_last_callee(&routine->operations);

    AUTO(finder) struct finder finder = {0};
    TRY(graph_init(&finder.graph, routine));
    TRY(u32_vector_resize(&finder.seen, routine->operations.count));
    for (size_t i = finder.graph.order.count; i-- > 0 && finder.steps < MOST_STEPS;)
        TRY(find_loop_at(routine, &finder, finder.graph.order.items[i]));
    put_outer_loops_first(routine);
    return NULL;
}
