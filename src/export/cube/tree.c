#include "export/cube/tree.h"

#define SEVERAL UINT32_MAX

struct error *cube_tree_init(struct cube_tree *tree, const struct code *code)
{
    uint32_t root = UINT32_MAX;
    *tree = (struct cube_tree){.code = code};
    TRY(u32_vector_resize(&tree->path_nodes, code->paths.count));
    TRY(u32_vector_resize(&tree->sole_nodes, code->functions.count));
    return cube_tree_descend(tree, &root, PATH_ROOT);
}

void cube_tree_deinit(struct cube_tree *tree)
{
    cube_nodes_deinit(&tree->nodes);
    u32_vector_deinit(&tree->path_nodes);
    u32_vector_deinit(&tree->sole_nodes);
}

struct error *cube_tree_descend(struct cube_tree *tree, uint32_t *node, uint32_t function)
{
    struct cube_nodes_entry *entry;
    TRY(cube_nodes_insert(&tree->nodes, (struct cube_node_key){*node, function}, &entry));
    *node = (uint32_t)(entry - tree->nodes.items);
    return NULL;
}

struct error *cube_tree_add_path(struct cube_tree *tree, uint32_t path)
{
    const struct code *code = tree->code;
    if (path == PATH_ROOT || tree->path_nodes.items[path])
        return NULL;
    TRY(cube_tree_add_path(tree, code_caller(code, path)));
    uint32_t node = tree->path_nodes.items[code_caller(code, path)];
    uint32_t function = code_place(code, path)->function;
    uint32_t *sole = &tree->sole_nodes.items[function];
    TRY(cube_tree_descend(tree, &node, function));
    tree->path_nodes.items[path] = node;
    if (!code_traits(code, path)->cut)
        *sole = *sole && *sole != node ? SEVERAL : node;
    return NULL;
}

struct error *cube_tree_find_home(struct cube_tree *tree, uint32_t frame, uint32_t *node)
{
    uint32_t caller = code_caller(tree->code, frame);
    uint32_t function = code_place(tree->code, frame)->function;
    uint32_t sole = tree->sole_nodes.items[function];
    *node = caller == PATH_ROOT && sole != SEVERAL ? sole : 0;
    if (*node || frame == PATH_ROOT)
        return NULL;
    TRY(caller == PATH_ROOT ? cube_tree_descend(tree, node, CUBE_ANY_CALLER)
                            : cube_tree_find_home(tree, caller, node));
    return cube_tree_descend(tree, node, function);
}

void cube_tree_number(struct cube_tree *tree)
{
    const struct cube_nodes *nodes = &tree->nodes;
    struct cube_nodes_entry *all = nodes->items;
    /* For now an id is the number of nodes below its parent that come after its own. */
    for (size_t i = nodes->count; i-- > 1;) {
        all[i].value.id = all[all[i].key.parent].value.size;
        all[all[i].key.parent].value.size += ++all[i].value.size;
    }
    all->value.size++;
    for (size_t i = 1; i < nodes->count; i++) {
        const struct cube_node *parent = &all[all[i].key.parent].value;
        all[i].value.id = parent->id + parent->size - all[i].value.id - all[i].value.size;
    }
}
