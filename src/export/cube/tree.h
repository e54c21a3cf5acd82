/* Cube's call tree, whose steps are functions and not lines. */
#ifndef RANKPROF_EXPORT_CUBE_TREE_H
#define RANKPROF_EXPORT_CUBE_TREE_H

#include "profile/code.h"

/* The function of the node that holds counted calls whose callers are not known. */
#define CUBE_ANY_CALLER UINT32_MAX

/* Node 0 is the root. A parent comes before its children. */
struct cube_node_key {
    uint32_t parent, function;
};

struct cube_node {
    uint32_t id;   /* its place in a depth-first walk */
    uint32_t size; /* of its subtree */
};

DEFINE_MAP(cube_nodes, struct cube_node_key, struct cube_node);

struct cube_tree {
    const struct code *code;
    struct cube_nodes nodes;
    struct u32_vector path_nodes; /* 0 until the path is added */
    struct u32_vector sole_nodes; /* by function: its only node on whole stacks, if it has one */
};

/* The code must grow no more. Call cube_tree_deinit after a failure too. */
MUST_USE struct error *cube_tree_init(struct cube_tree *tree, const struct code *code);
void cube_tree_deinit(struct cube_tree *tree);

MUST_USE struct error *cube_tree_add_path(struct cube_tree *tree, uint32_t path);

/* Moves `*node` to its child for that function, which may be new. */
MUST_USE struct error *cube_tree_descend(struct cube_tree *tree, uint32_t *node, uint32_t function);

/* The node of a frame whose callers were not recorded: where the samples of all threads found its
 * function, if that is one place. */
MUST_USE struct error *cube_tree_find_home(struct cube_tree *tree, uint32_t frame, uint32_t *node);

/* Sets ids and sizes, once all nodes are there. */
void cube_tree_number(struct cube_tree *tree);

#endif
