/* Turns walks into the frames and nodes of a rank. */
#ifndef RANKPROF_RECORD_CALL_TREE_H
#define RANKPROF_RECORD_CALL_TREE_H

#include "format/rank.h"
#include "unwind/walk.h"

/* Beyond this, a new call path keeps its innermost frame only. */
#define CALL_TREE_MAX_NODES 200000
/* Beyond so many of those, a new one is all unknown. */
#define CALL_TREE_MAX_LEAVES 50000

/* Keyed by a hash of the whole path, so that a known one takes one look-up and not one per frame.
 * The chance of any collision in a full tree is 1e-9. */
DEFINE_MAP(nodes_by_path, uint64_t, uint32_t);

/* Start with an initialised rank, which is borrowed, and zeroes. */
struct call_tree {
    struct rank *rank;
    struct nodes_by_path nodes;
    bool overflowed;
};

void call_tree_deinit(struct call_tree *tree);

/* The sites must be those of modules. Their tags become frame numbers. */
MUST_USE struct error *call_tree_add(struct call_tree *tree, const struct walk *walk,
                                     uint32_t *node);

/* The same in one of the rank's contexts of named regions. */
MUST_USE struct error *call_tree_add_in(struct call_tree *tree, const struct walk *walk,
                                        uint32_t context, uint32_t *node);

MUST_USE struct error *call_tree_frame(struct call_tree *tree, struct site site, uint32_t *frame);

#endif
