/* Whatever refers to a frame or a node must mean the same code afterwards. */
#include "record/renumber.h"

#include "../base/check.h"
#include "base/numbers.h"
#include "base/scope.h"

#define FRAMES 40
#define NODES 500

static uint64_t frame_hash(const struct rank *rank, uint32_t number)
{
    const struct rank_frame *frame = &rank->frames.items[number];
    return number ? scramble(scramble(frame->address) + frame->module) : 0;
}

static uint64_t path_hash(const struct rank *rank, uint32_t node)
{
    uint64_t hash = 1;
    for (; node; node = rank->nodes.items[node].parent)
        hash = scramble(hash + frame_hash(rank, rank->nodes.items[node].frame));
    return hash;
}

/* Each row also holds the hash of what it refers to. */
static void make_up(struct rank *rank)
{
    uint64_t random = 1;
    assert_ok(rank_init(rank));
    assert_ok(rank_threads_resize(&rank->threads, 1));
    struct rank_thread *thread = rank->threads.items;
    for (uint32_t i = 1; i < FRAMES; i++)
        assert_ok(rank_frames_push(&rank->frames, (struct rank_frame){i % 3, scramble(i)}));
    for (uint32_t i = 1; i < NODES; i++)
        assert_ok(rank_nodes_push(&rank->nodes,
                                  (struct rank_node){(uint32_t)random_below(&random, i),
                                                     (uint32_t)random_below(&random, FRAMES)}));
    for (uint32_t node = 0; node < NODES; node++) {
        const uint64_t hash = path_hash(rank, node);
        assert_ok(rank_weights_push(&thread->weights, (struct rank_weight){node, .value = hash}));
        assert_ok(rank_hits_push(&thread->hits, (struct rank_hit){node, .value = hash}));
        assert_ok(rank_moments_push(&thread->moments,
                                    (struct rank_moment){.value_us = hash, .node = node}));
        assert_ok(rank_openmp_tags_push(&thread->openmp.tags,
                                        (struct rank_openmp_tag){node, .value = hash}));
        assert_ok(rank_stretch_hits_push(&rank->meetings.hits,
                                         (struct rank_stretch_hit){.node = node, .value = hash}));
    }
    thread->mpi.position.node = NODES / 2;
    assert_ok(rank_sites_push(&rank->mpi.sites, (struct rank_site){.frame = 7}));
    assert_ok(rank_constructs_push(&rank->openmp.constructs,
                                   (struct rank_construct){.frame = 8, .body = 9}));
}

#define ASSERT_SAME_PATHS(list, hash)                                                              \
    assert_int_equal((list).count, NODES);                                                         \
    vector_for_each (row, &(list))                                                                 \
    assert_int_equal(path_hash(&rank, row->node), row->hash)

TEST(references_keep_their_meaning)
{
    AUTO(rank) struct rank rank = {0}, old = {0};
    make_up(&rank);
    make_up(&old);
    assert_ok(rank_renumber(&rank));
    const struct rank_thread *thread = rank.threads.items;
    ASSERT_SAME_PATHS(thread->weights, value);
    ASSERT_SAME_PATHS(thread->hits, value);
    ASSERT_SAME_PATHS(thread->moments, value_us);
    ASSERT_SAME_PATHS(thread->openmp.tags, value);
    ASSERT_SAME_PATHS(rank.meetings.hits, value);
    assert_int_equal(path_hash(&rank, thread->mpi.position.node), path_hash(&old, NODES / 2));
    assert_int_equal(frame_hash(&rank, rank.mpi.sites.items->frame), frame_hash(&old, 7));
    assert_int_equal(frame_hash(&rank, rank.openmp.constructs.items->frame), frame_hash(&old, 8));
    assert_int_equal(frame_hash(&rank, rank.openmp.constructs.items->body), frame_hash(&old, 9));
    for (uint32_t node = 0; node < NODES; node++)
        assert_int_equal(thread->openmp.tags.items[node].node, node);
}

TEST(frames_go_by_address_and_nodes_depth_first)
{
    AUTO(rank) struct rank rank = {0};
    make_up(&rank);
    assert_ok(rank_renumber(&rank));
    for (const struct rank_frame *at = rank.frames.items + 2; at < rank.frames.items + FRAMES; at++)
        assert_true(at[-1].module < at->module ||
                    (at[-1].module == at->module && at[-1].address < at->address));
    for (uint32_t node = 1; node < NODES; node++) {
        uint32_t above = node - 1;
        while (above > rank.nodes.items[node].parent)
            above = rank.nodes.items[above].parent;
        assert_int_equal(above, rank.nodes.items[node].parent);
    }
}

TEST(an_empty_rank_stays_empty)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_init(&rank));
    assert_ok(rank_renumber(&rank));
    assert_int_equal(rank.nodes.count, 1);
    assert_int_equal(rank.frames.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_keep_their_meaning),
        cmocka_unit_test(frames_go_by_address_and_nodes_depth_first),
        cmocka_unit_test(an_empty_rank_stays_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
