#include "record/call_tree.h"

#include <assert.h>

#include "record/module.h"

static_assert(WALK_MAX_FRAMES + 1 <= RANK_MAX_DEPTH, "a cut stack gains the unknown frame");

void call_tree_deinit(struct call_tree *tree)
{
    frame_index_deinit(&tree->frames);
    child_index_deinit(&tree->children);
}

static struct error *store_module(struct rank *rank, struct module *module)
{
    TRY(rank_modules_resize(&rank->modules, rank->modules.count + 1));
    module->stored = true;
    module->index = (uint32_t)rank->modules.count - 1;
    struct rank_module *stored = &rank->modules.items[module->index];
    TRY(text_set(&stored->path, "%s", module->path));
    return text_set(&stored->id, "%s", module->id);
}

static struct error *frame_of(struct call_tree *tree, struct site site, uint32_t *frame)
{
    *frame = RANK_UNKNOWN_FRAME;
    if (!site.code)
        return NULL;
    struct module *module = module_of(site);
    /* Generated code has no names, and no end to its addresses. */
    uint64_t address = module->path[0] == '/' || module->id[0] ? site.address : 0;
    struct frame_index_entry *entry;
    TRY(frame_index_insert(&tree->frames, (struct frame_key){(uintptr_t)site.code, address},
                           &entry));
    if (!entry->value) {
        if (!module->stored)
            TRY(store_module(tree->rank, module));
        TRY(rank_frames_push(&tree->rank->frames, (struct rank_frame){module->index, address}));
        entry->value = (uint32_t)tree->rank->frames.count - 1;
    }
    *frame = entry->value;
    return NULL;
}

/* Moves `*node` to its child. Where there is none and none may be added, to the root. */
static struct error *descend(struct call_tree *tree, struct site site, bool may_add, uint32_t *node)
{
    struct child_key key = {.parent = *node};
    TRY(frame_of(tree, site, &key.frame));
    struct child_index_entry *child = child_index_find(&tree->children, key);
    if (!child && may_add) {
        TRY(rank_nodes_push(&tree->rank->nodes, (struct rank_node){key.parent, key.frame}));
        TRY(child_index_insert(&tree->children, key, &child));
        child->value = (uint32_t)tree->rank->nodes.count - 1;
    }
    *node = child ? child->value : RANK_ROOT_NODE;
    return NULL;
}

struct error *call_tree_add(struct call_tree *tree, const struct walk *walk, uint32_t *node)
{
    const struct site unknown = {0};
    const size_t count = walk->count + !walk->complete;
    const bool has_room = tree->rank->nodes.count < CALL_TREE_MAX_NODES;
    *node = RANK_ROOT_NODE;
    for (size_t depth = 0; depth < count; depth++) {
        size_t index = count - 1 - depth;
        struct site site = index < walk->count ? walk->frames[index].site : unknown;
        struct call_tree_step *step = &tree->previous[depth];
        if (depth < tree->previous_count && step->site.code == site.code &&
            step->site.address == site.address) {
            *node = step->node;
            continue;
        }
        tree->previous_count = depth;
        TRY(descend(tree, site, has_room, node));
        if (*node == RANK_ROOT_NODE) {
            tree->overflowed = true;
            TRY(descend(tree, unknown, true, node));
            return walk->count ? descend(tree, walk->frames[0].site, true, node) : NULL;
        }
        *step = (struct call_tree_step){site, *node};
        tree->previous_count++;
    }
    return NULL;
}
