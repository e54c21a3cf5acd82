/* A long run takes no more room than a short one, and keeps its proportions. */
#include "../base/check.h"
#include "base/scope.h"
#include "record/call_tree.h"
#include "record/module.h"
#include "record/timeline.h"

#define HOUR (3600 * SECOND)

TEST(moments_keep_sums_and_shares)
{
    AUTO(rank) struct rank rank = {.info.period_ns = 3 * MILLISECOND};
    assert_ok(rank_threads_resize(&rank.threads, 1));
    struct rank_thread *thread = rank.threads.items;
    struct timeline timeline = {.rank = &rank};

    /* Nodes 1 and 2 alternate in the first half; node 3 has the second. */
    const uint64_t count = 2000000;
    for (uint64_t i = 0; i < count; i++) {
        struct rank_moment moment = {3 * i, 3000, i < count / 2 ? 1 + (uint32_t)i % 2 : 3,
                                     RANK_USER};
        assert_ok(timeline_add_moment(&timeline, thread, moment));
    }
    assert_in_range(thread->moments.count, TIMELINE_MOMENTS / 3, TIMELINE_MOMENTS * 11 / 10);
    uint64_t by_node[4] = {0};
    vector_for_each (moment, &thread->moments) {
        by_node[moment->node] += moment->value_us;
        assert_int_equal(moment->node == 3, moment->time_ms >= 3 * count / 2);
    }
    assert_int_equal(by_node[1] + by_node[2] + by_node[3], count * 3000);
    assert_in_range(by_node[1], count * 3000 * 23 / 100, count * 3000 * 27 / 100);
    assert_in_range(by_node[3], count * 3000 * 499 / 1000, count * 3000 * 501 / 1000);
}

TEST(marks_and_memory_cover_a_day_evenly)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_threads_resize(&rank.threads, 1));
    struct rank_thread *thread = rank.threads.items;
    struct timeline timeline = {.rank = &rank};
    for (uint64_t now = 0; now < 24 * HOUR; now += 100 * MILLISECOND) {
        assert_ok(timeline_add_mark(thread, now));
        assert_ok(timeline_add_memory(&timeline, now, now == 7 * HOUR ? 900 : 100));
    }
    assert_int_equal(thread->marks.count, TIMELINE_MARKS);
    for (size_t i = 1; i < thread->marks.count; i++)
        assert_in_range(thread->marks.items[i].time_ns - thread->marks.items[i - 1].time_ns, 1,
                        24 * HOUR / TIMELINE_MARKS * 2);

    assert_in_range(rank.memory.count, TIMELINE_MEMORY_POINTS / 2, TIMELINE_MEMORY_POINTS);
    size_t peaks = 0;
    vector_for_each (point, &rank.memory) {
        if (point->rss_bytes == 900) {
            peaks++;
            assert_in_range(point->time_ms * MILLISECOND, 7 * HOUR, 7 * HOUR + HOUR / 2);
        }
    }
    assert_int_equal(peaks, 1);
}

TEST(a_full_tree_keeps_leaves_and_known_paths)
{
    static struct call_tree tree;
    static struct walk walk = {.count = 20, .complete = true};
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_init(&rank));
    tree.rank = &rank;
    struct module module = {.path = "/app"};

    /* Each number's bits choose between two call sites, at every depth. */
    uint32_t first = 0, node = 0;
    for (uint32_t path = 0; path <= 50000; path++) {
        for (size_t i = 0; i < walk.count; i++)
            walk.frames[i].site = (struct site){&module.code, path % 50000 >> (19 - i) & 1};
        assert_ok(call_tree_add(&tree, &walk, &node));
        if (!path)
            first = node;
        if (path == 49999) {
            const struct rank_node *leaf = &rank.nodes.items[node];
            assert_int_equal(rank.frames.items[leaf->frame].address, 0);
            assert_int_equal(rank.nodes.items[leaf->parent].frame, RANK_UNKNOWN_FRAME);
        }
    }
    assert_true(tree.overflowed);
    assert_int_equal(node, first);
    assert_in_range(rank.nodes.count, CALL_TREE_MAX_NODES, CALL_TREE_MAX_NODES + 30);

    for (uint64_t leaf = 2; leaf < 2 * CALL_TREE_MAX_LEAVES; leaf++) {
        walk.frames[0].site.address = leaf;
        assert_ok(call_tree_add(&tree, &walk, &node));
    }
    assert_int_equal(rank.nodes.count, CALL_TREE_MAX_NODES + CALL_TREE_MAX_LEAVES);
    assert_int_equal(rank.nodes.items[node].frame, RANK_UNKNOWN_FRAME);
    call_tree_deinit(&tree);
    code_deinit(&module.code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_keep_sums_and_shares),
        cmocka_unit_test(marks_and_memory_cover_a_day_evenly),
        cmocka_unit_test(a_full_tree_keeps_leaves_and_known_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
