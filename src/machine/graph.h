/* The ways from one instruction to another. Not for use outside this folder. */
#ifndef RANKPROF_MACHINE_GRAPH_H
#define RANKPROF_MACHINE_GRAPH_H

#include "machine/routine.h"

/* Instruction i's neighbours are `others[starts[i]]` up to `others[starts[i + 1]]`. */
struct neighbours {
    struct u32_vector starts, others;
};

/* All zeroes is an empty one. Jumps out of the listing, as to a cold part, lead nowhere. */
struct graph {
    struct neighbours next, previous;
    /* By a depth-first search from the entry, and then from each instruction that it missed. */
    struct u32_vector order;         /* the instructions as they were reached */
    struct u32_vector entered, left; /* by instruction: the length of `order` at those times */
};

MUST_USE struct error *graph_init(struct graph *graph, const struct routine *routine);
void graph_deinit(struct graph *graph);

/* Whether the search reached `inner` by way of `outer`, or they are the same. */
static inline bool graph_descends(const struct graph *graph, uint32_t inner, uint32_t outer)
{
    return graph->entered.items[outer] <= graph->entered.items[inner] &&
           graph->entered.items[inner] <= graph->left.items[outer];
}

#endif
