/* The page's data for launches that do not fit it as they are. */
#include "page/page.h"

#include "base/scope.h"
#include "made_up.h"
#include "page/axis.h"
#include "page/cells.h"

#define DAY 86400.0
#define LIMIT 5000000

static void ignore_progress(UNUSED_OK void *context, UNUSED_OK size_t done, UNUSED_OK size_t all)
{
}

static json_t *make_page(void)
{
    AUTO(launch) struct launch launch = {0};
    AUTO(page) struct page page = {0};
    assert_ok(launch_find("prof.out", &launch));
    assert_ok(page_make(&page, &(struct page_request){&launch, &(struct selection){0},
                                                      &(struct text_vector){0}, ignore_progress,
                                                      NULL, false}));
    assert_true(page.html.size < LIMIT);
    const char *end = (const char *)page.html.bytes + page.html.size;
    const char *start = memmem(page.html.bytes, page.html.size, "{\"schema\"", 9);
    json_t *data = json_loadb(start, (size_t)(end - start), JSON_DISABLE_EOF_CHECK, NULL);
    assert_non_null(data);
    return data;
}

/* By keys and indexes, as in "groups.3.first". */
static json_t *at(json_t *value, const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    for (char *rest = copy, *step; (step = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
    REQUIRE(value, "no %s", path);
    return value;
}

static double number(json_t *value, const char *path)
{
    return json_number_value(at(value, path));
}

static double item(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static double sum_of_cells(json_t *cells)
{
    const json_t *runs = at(cells, "runs");
    double sum = 0;
    for (size_t next = 0, run = 0; next < json_array_size(runs); run++) {
        size_t count = (size_t)item(runs, next + 1);
        for (next += 2; count--; next += 2)
            sum += item(runs, next + 1) * item(at(cells, "units"), run);
    }
    return sum;
}

static void divide(struct spans *blocks, uint32_t count, uint32_t each, uint32_t hosts)
{
    static const char names[1024];
    AUTO(u32_vector) struct u32_vector ranks = {0};
    AUTO(host_list) struct host_list list = {0};
    for (uint32_t rank = 0; rank < count; rank++) {
        assert_ok(u32_vector_push(&ranks, rank));
        assert_ok(host_list_push(&list, names + rank / each % hosts));
    }
    blocks->count = 0;
    assert_ok(axis_divide(blocks, &ranks, &list));
    assert_true(blocks->count <= MOST_BLOCKS);
    uint32_t next = 0;
    vector_for_each (block, blocks) {
        assert_true(block->first == next && block->last >= next);
        next = block->last + 1;
    }
    assert_int_equal(next, count);
}

TEST(blocks_are_whole_hosts_or_lie_within_one)
{
    AUTO(spans) struct spans blocks = {0};
    divide(&blocks, 128, 48, 1024);
    assert_int_equal(blocks.count, 128);
    divide(&blocks, 32768, 48, 1024);
    vector_for_each (block, &blocks)
        assert_int_equal(block->first % 48, 0);
    divide(&blocks, 1000, 48, 1024);
    vector_for_each (block, &blocks)
        assert_int_equal(block->first / 48, block->last / 48);
    divide(&blocks, 32768, 1, 512); /* dealt round the hosts */
    assert_int_equal(blocks.count, 128);
}

TEST(thinning_keeps_sums_and_large_cells_and_is_fair_to_every_stretch)
{
    enum {
        PATHS = 5000,
        MOST = 200
    };
    AUTO(cells) struct cells all = {0};
    AUTO(cells) struct cells few = {0};
    AUTO(cells) struct cells fewer = {0};
    AUTO(u32_vector) struct u32_vector same = {0};
    double total = 0, sum = 0, drawn = 0;
    for (uint32_t path = 0; path < PATHS; path++) {
        double value = path == 1234 ? 9000 : 1 + path % 7;
        assert_ok(cells_push(&all, (struct cell_sums_entry){{.path = path}, {.value = value}}));
        assert_ok(u32_vector_push(&same, path));
        total += value;
    }
    assert_ok(cells_renumber(&few, &all, &same, MOST));
    assert_int_equal(few.count, MOST);
    const double grain = (total - 9000) / (MOST - 1);
    const struct cell_sums_entry *next = few.items;
    vector_for_each (cell, &all) {
        sum += cell->value.value;
        if (next < few.items + few.count && next->key.path == cell->key.path) {
            assert_near(next->value.value, cell->key.path == 1234 ? 9000 : grain);
            drawn += next++->value.value;
        }
        assert_true(fabs(sum - drawn) < grain);
    }
    assert_near(drawn, total);

    /* Cells that were drawn are all alike, so rounding decides how they compare with a grain. */
    for (size_t most = 1; most < MOST; most++) {
        assert_ok(cells_renumber(&fewer, &few, &same, most));
        sum = 0;
        vector_for_each (cell, &fewer)
            sum += cell->value.value;
        assert_near(sum, total);
    }
}

TEST(a_straggler_shows_in_its_group_after_a_day_on_many_threads)
{
    for (uint32_t number = 0; number < 256; number++) {
        struct rank *rank = start_rank(number, 256, DAY);
        assert_ok(text_set(&rank->info.host, "node%u", number / 64));
        for (uint32_t thread = 0; thread < 8; thread++) {
            bool late = number == 77 && !thread;
            start_thread(1, 1 + thread, 0, DAY);
            spend(RANK_USER, late ? DAY : DAY / 2);
            spend(RANK_BLOCKED, late ? 0 : DAY / 2);
            sample(RANK_USER, late ? "app!main;app!slow" : "app!main;app!work", 100);
        }
        save_rank("x");
    }
    json_auto_t *data = make_page();
    assert_int_equal(json_array_size(at(data, "groups")), 128);
    assert_int_equal(json_array_size(at(data, "lanes")), 256);
    assert_near(number(data, "lanes.1.threads"), 2 * 7);
    assert_near(number(data, "edges.1"), 1000);
    json_t *group = at(data, "groups.38");
    assert_near(number(group, "first"), 76);
    assert_string_equal(json_string_value(at(group, "host")), "node1");
    assert_near(number(group, "extremes.compute.max_rank"), 77);
    assert_near(number(group, "extremes.compute.max"), 4.5 * DAY);
    assert_near(number(group, "extremes.compute.min"), 4 * DAY);

    /* The path that differs most: none on rank 76, and a day on 77. */
    const json_t *uneven = at(group, "uneven");
    size_t place = (size_t)item(at(data, "paths.place"), (size_t)item(uneven, 0));
    size_t function = (size_t)item(at(data, "paths.places.func"), place);
    assert_string_equal(
        json_string_value(at(json_array_get(at(data, "functions"), function), "name")), "slow");
    const double expected[] = {0, 76, DAY, 77};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_near(item(uneven, 1 + i), expected[i]);
}

TEST(too_many_paths_are_folded_and_the_sums_stay)
{
    enum {
        WIDTH = 40,
        LEAVES = WIDTH * WIDTH * WIDTH
    };
    struct rank *rank = start_rank(0, 1, 100);
    start_thread(1, 1, 0, 100);
    spend(RANK_USER, 100);
    sample(RANK_USER, "app!main;app!hot", LEAVES);
    uint32_t frames[WIDTH], nodes[4] = {node_at("app!main")};
    for (int i = 0; i < WIDTH; i++) {
        char frame[1024];
        snprintf(frame, sizeof frame, "app!f<%0400d%d%0400d>", 0, i, 0);
        frames[i] = frame_at(frame);
    }
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        for (int depth = 0, step = WIDTH * WIDTH; step; depth++, step /= WIDTH) {
            if (leaf % step)
                continue;
            nodes[depth + 1] = (uint32_t)rank->nodes.count;
            assert_ok(rank_nodes_push(
                &rank->nodes, (struct rank_node){nodes[depth], frames[leaf / step % WIDTH]}));
        }
        assert_ok(rank_weights_push(&last_thread()->weights,
                                    (struct rank_weight){nodes[3], RANK_USER, 1, MADE_UP_PERIOD}));
    }
    save_rank("x");
    json_auto_t *data = make_page();
    double folded = number(data, "paths.folded_paths");
    assert_true(folded > 0 && folded < LEAVES);
    assert_near(number(data, "paths.folded_s"), 50 * folded / LEAVES);
    assert_near(sum_of_cells(at(data, "cells")), 100);
    assert_near(sum_of_cells(at(data, "lanes.0.cells")), 100);
    assert_near(number(data, "tables.functions.rows.0.self_s"), 50);

    /* The names differ only in the middles that they lost. */
    json_auto_t *names = json_object();
    const json_t *functions = at(data, "functions");
    for (size_t i = 0; i < json_array_size(functions); i++)
        json_object_set_new(names, json_string_value(at(json_array_get(functions, i), "name")),
                            json_true());
    assert_int_equal(json_object_size(names), json_array_size(functions));
}

/* Each has files and lines of its own, whose names grow sixfold in a page. */
static void save_rank_with_files(uint32_t number, uint32_t ranks, uint32_t each)
{
    char name[1024], frame[sizeof name + 64];
    struct rank *rank = start_rank(number, ranks, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_KERNEL, 10);
    rank->io.probe = RANK_IO_COUNTED;
    rank->heap.probe = RANK_HEAP_OBSERVED;
    assert_ok(text_set(&rank->io.detail, "%s", ""));
    assert_ok(text_set(&rank->heap.problem, "%s", ""));
    assert_ok(text_set(&rank->heap.allocator, "libc.so.6"));
    memset(name, '<', sizeof name);
    for (uint32_t i = 0, id = number * each; i < each; i++, id++) {
        struct rank_io_file file = {0};
        snprintf(name + 700, sizeof name - 700, "%u", id);
        snprintf(frame, sizeof frame, "app!main;app!f%u@/src/%s.c:7", id, name);
        assert_ok(text_set(&file.path, "/%s", name));
        assert_ok(rank_io_files_push(&rank->io.files, file));
        /* The last of each kind is small in what its view is sorted by, and large in another. */
        const bool is_odd = id == ranks * each - 1;
        const uint64_t bytes = is_odd ? 1024 * MIB : KIB;
        const struct rank_io_calls writes = {.file = IO_FILE_FIRST_NAMED + i,
                                             .node = node_at(frame),
                                             .operation = IO_WRITE,
                                             .calls = 1,
                                             .ns = is_odd ? 1 : MILLISECOND,
                                             .bytes = bytes,
                                             .min_bytes = bytes,
                                             .max_bytes = bytes};
        struct rank_heap_site site = {.node = writes.node, .calls = 1};
        site.amounts[HEAP_ALLOCATED].bytes = bytes;
        site.amounts[HEAP_AT_PEAK].bytes = is_odd ? 0 : bytes;
        assert_ok(rank_io_list_push(&rank->io.calls, writes));
        assert_ok(rank_heap_sites_push(&rank->heap.sites, site));
    }
    save_rank("x");
}

TEST(many_files_and_lines_are_cut_and_the_largest_of_each_amount_stays)
{
    enum {
        RANKS = 20,
        EACH = 60
    };
    for (uint32_t number = 0; number < RANKS; number++)
        save_rank_with_files(number, RANKS, EACH);
    json_auto_t *data = make_page();
    static const char *const tables[][2] = {
        {"io", "bytes_written"}, {"io_sites", "bytes_written"}, {"heap", "allocated_bytes"}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        json_t *table = at(at(data, "tables"), tables[i][0]);
        assert_true(number(table, "rows_cut") > 0);
        assert_near(number(table, "rows_cut") + (double)json_array_size(at(table, "rows")),
                    RANKS * EACH);
        assert_near(number(at(table, "rows.0"), tables[i][1]), 1024.0 * MIB);
        assert_near(number(at(table, "sections.0.rows.0"), tables[i][1]),
                    (double)(1024 * MIB + (RANKS * EACH - 1) * KIB));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_whole_hosts_or_lie_within_one),
        cmocka_unit_test(thinning_keeps_sums_and_large_cells_and_is_fair_to_every_stretch),
        MADE_UP_TEST(a_straggler_shows_in_its_group_after_a_day_on_many_threads),
        MADE_UP_TEST(too_many_paths_are_folded_and_the_sums_stay),
        MADE_UP_TEST(many_files_and_lines_are_cut_and_the_largest_of_each_amount_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
