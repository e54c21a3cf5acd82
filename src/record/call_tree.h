/* Turns walks into the frames and nodes of a rank. */
#ifndef RANKPROF_RECORD_CALL_TREE_H
#define RANKPROF_RECORD_CALL_TREE_H

#include "format/rank.h"
#include "unwind/walk.h"

/* Beyond this, a new call path keeps its innermost frame only. */
#define CALL_TREE_MAX_NODES 200000

struct frame_key {
    uint64_t code; /* the address of its struct code, or 0 for the unknown frame */
    uint64_t address;
};
DEFINE_MAP(frame_index, struct frame_key, uint32_t);

struct child_key {
    uint32_t parent, frame;
};
DEFINE_MAP(child_index, struct child_key, uint32_t);

/* Start with an initialised rank, which is borrowed, and zeroes. */
struct call_tree {
    struct rank *rank;
    struct frame_index frames;
    struct child_index children;
    bool overflowed;

    /* The path before, root first: most of it is usually the next one's too. */
    struct call_tree_step {
        struct site site;
        uint32_t node;
    } previous[WALK_MAX_FRAMES + 1];
    size_t previous_count;
};

void call_tree_deinit(struct call_tree *tree);

/* The sites must be those of modules. */
MUST_USE struct error *call_tree_add(struct call_tree *tree, const struct walk *walk,
                                     uint32_t *node);

#endif
