#include "record/call_tree.h"

#include <assert.h>

#include "record/module.h"

#define PREFETCHED_FRAMES 6
#define SPREAD 0x9e3779b97f4a7c15 /* sets modules far apart */

static_assert(WALK_MAX_FRAMES + 1 <= RANK_MAX_DEPTH, "a cut stack gains the unknown frame");

void call_tree_deinit(struct call_tree *tree)
{
    nodes_by_path_deinit(&tree->nodes);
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

/* Generated code has no names, and no end to its addresses. */
static struct site stored_site(struct site site)
{
    if (site.code && !site.code->elf && module_of(site)->path[0] != '/')
        site.address = 0;
    return site;
}

struct error *call_tree_frame(struct call_tree *tree, struct site site, uint32_t *frame)
{
    *frame = RANK_UNKNOWN_FRAME;
    if (!site.code)
        return NULL;
    site = stored_site(site);
    struct module *module = module_of(site);
    uint32_t *tag = site_tag(site);
    if (!tag)
        return error_no_memory();
    if (!*tag) {
        if (!module->stored)
            TRY(store_module(tree->rank, module));
        TRY(rank_frames_push(&tree->rank->frames,
                             (struct rank_frame){module->index, site.address}));
        *tag = (uint32_t)tree->rank->frames.count - 1;
    }
    *frame = *tag;
    return NULL;
}

/* `frames` is innermost first. Leaves `*node` at the root if the path is new and may not be added.
 */
static struct error *add_path(struct call_tree *tree, const struct walk_frame *frames, size_t count,
                              bool complete, uint32_t context, bool may_add, uint32_t *node)
{
    const struct site unknown = {0};
    const size_t length = count + !complete;
    uint64_t hashes[WALK_MAX_FRAMES + 1]; /* of the path from the root to each frame */
    uint64_t hash = scramble(context) + 1;
    for (size_t i = length; i-- > 0;) {
        struct site site = i < count ? stored_site(frames[i].site) : unknown;
        hashes[i] = hash = scramble(hash + (uintptr_t)site.code * SPREAD + site.address + 1);
        if (i < PREFETCHED_FRAMES)
            map_index_prefetch(&tree->nodes.index, &hash, sizeof hash);
    }

    size_t missing = 0;
    struct nodes_by_path_entry *entry = NULL;
    while (missing < length && !(entry = nodes_by_path_find(&tree->nodes, hashes[missing])))
        missing++;
    *node = entry && (may_add || !missing) ? entry->value : RANK_ROOT_NODE;
    while (may_add && missing--) {
        struct rank_node added = {.parent = *node};
        TRY(call_tree_frame(tree, missing < count ? frames[missing].site : unknown, &added.frame));
        if (context != RANK_OUTSIDE_REGIONS) {
            struct u32_vector *contexts = &tree->rank->regions.node_contexts;
            TRY(u32_vector_resize(contexts, tree->rank->nodes.count));
            TRY(u32_vector_push(contexts, context));
        }
        TRY(rank_nodes_push(&tree->rank->nodes, added));
        TRY(nodes_by_path_insert(&tree->nodes, hashes[missing], &entry));
        entry->value = *node = (uint32_t)tree->rank->nodes.count - 1;
    }
    return NULL;
}

struct error *call_tree_add(struct call_tree *tree, const struct walk *walk, uint32_t *node)
{
    return call_tree_add_in(tree, walk, RANK_OUTSIDE_REGIONS, node);
}

struct error *call_tree_add_in(struct call_tree *tree, const struct walk *walk, uint32_t context,
                               uint32_t *node)
{
    bool has_room = tree->rank->nodes.count < CALL_TREE_MAX_NODES;
    TRY(add_path(tree, walk->frames, walk->count, walk->complete, context, has_room, node));
    if (*node != RANK_ROOT_NODE)
        return NULL;
    tree->overflowed = true;
    has_room = tree->rank->nodes.count < CALL_TREE_MAX_NODES + CALL_TREE_MAX_LEAVES;
    TRY(add_path(tree, walk->frames, MIN(walk->count, 1), false, context, has_room, node));
    return *node != RANK_ROOT_NODE ? NULL
                                   : add_path(tree, walk->frames, 0, false, context, true, node);
}
