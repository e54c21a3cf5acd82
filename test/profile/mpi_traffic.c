/* The histogram of sizes, and the matrix. */
#include "made_up.h"

static struct rank_thread_mpi *start(uint32_t number, uint32_t ranks, const char *host)
{
    struct rank *rank = start_rank(number, ranks, 1);
    rank->info.host = strdup(host);
    rank->mpi =
        (struct rank_mpi){.probe = RANK_PROBE_COUNTED, .world_rank = number, .world_size = ranks};
    return &start_thread(1, 1, 0, 1)->mpi;
}

static void add(struct rank_traffic_list *list, uint32_t kind, int32_t key, uint64_t messages,
                uint64_t bytes)
{
    assert_ok(rank_traffic_list_push(list, (struct rank_traffic){kind, key, messages, bytes}));
}

TEST(sizes_rise_and_keep_their_kinds_apart)
{
    struct rank_thread_mpi *mpi = start(0, 2, "a");
    add(&mpi->sizes, TRAFFIC_MESSAGE, 11, 2, 3000);
    add(&mpi->sizes, TRAFFIC_COLLECTIVE, 0, 5, 0);
    add(&mpi->sizes, TRAFFIC_FILE, SIZE_CLASS_COUNT - 1, 1, UINT64_C(1) << 44);
    save_rank("x");
    add(&start(1, 2, "b")->sizes, TRAFFIC_MESSAGE, 11, 1, 1024);
    save_rank("x");
    const struct table *table = ask(&mpi_sizes_view, NULL, NULL);
    assert_int_equal(table->rows.count, 3);
    assert_near(number_at(table, 0, "max_bytes"), 0);
    assert_near(number_at(table, 0, "collective_calls"), 5);
    assert_near(number_at(table, 0, "messages"), 0);
    assert_string_equal(text_at(table, 1, "size"), "1 to <2 KiB");
    assert_near(number_at(table, 1, "min_bytes"), 1024);
    assert_near(number_at(table, 1, "max_bytes"), 2047);
    assert_near(number_at(table, 1, "messages"), 3);
    assert_near(number_at(table, 1, "bytes"), 4024);
    assert_true(isnan(number_at(table, 2, "max_bytes")));
    table = ask_with(&mpi_sizes_view, NULL, (struct question){.by_node = true});
    assert_near(number_at(table, row_with(table, "host", "b"), "bytes"), 1024);
}

TEST(pairs_are_within_or_between_nodes_or_not_known)
{
    struct rank_thread_mpi *mpi = start(0, 4, "a");
    add(&mpi->peers, FLOW_SENT, 1, 1, 800);
    add(&mpi->peers, FLOW_SENT, 2, 2, 400);
    add(&mpi->peers, FLOW_PUT, 2, 3, 30);
    add(&mpi->peers, FLOW_SENT, 3, 4, 200);
    add(&mpi->peers, FLOW_SENT, PEER_OTHER, 8, 100);
    save_rank("x");
    add(&start(1, 4, "a")->peers, FLOW_SENT, 2, 16, 50);
    save_rank("x");
    start(2, 4, "b");
    save_rank("x");

    struct selection first = {.ranks = {&(struct span){0, 0}, 1, 1}};
    const struct table *table = ask(&mpi_matrix_view, &first, NULL);
    assert_int_equal(table->rows.count, 4);
    assert_near(number_at(table, 0, "same_node"), 1);
    assert_near(number_at(table, 1, "same_node"), 0);
    assert_near(number_at(table, 1, "bytes"), 400);
    assert_near(number_at(table, 1, "put_bytes"), 30);
    assert_near(number_at(table, 2, "to"), 3);
    assert_true(isnan(number_at(table, 2, "same_node")) && isnan(number_at(table, 3, "to")));

    table = ask_with(&mpi_matrix_view, NULL, (struct question){.by_node = true});
    assert_int_equal(table->rows.count, 3);
    assert_near(number_at(table, row_with(table, "to", "b"), "messages"), 18);
    static const double totals[] = {800, 450, 300};
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        assert_near(number_at(table->sections, i, "bytes"), totals[i]);
}

TEST(a_large_matrix_keeps_its_heaviest_pairs_and_all_its_totals)
{
    enum {
        RANKS = 40
    };
    for (uint32_t from = 0; from < RANKS; from++) {
        struct rank_thread_mpi *mpi = start(from, RANKS, "a");
        for (int32_t to = 0; to < RANKS; to++)
            add(&mpi->peers, FLOW_SENT, to, 1, 1000 * (uint64_t)to + from);
        save_rank("x");
    }
    const struct table *table =
        ask_with(&mpi_matrix_view, NULL, (struct question){.most_rows = 50});
    assert_true(table->rows.count >= 50 && table->rows.count < 200);
    assert_int_equal(table->rows.count + table->rows_cut, RANKS * RANKS);
    assert_near(number_at(table, 0, "bytes"), 39039);
    assert_near(number_at(table, 49, "bytes"), 38030);
    assert_near(number_at(table->sections, 0, "messages"), RANKS * RANKS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(sizes_rise_and_keep_their_kinds_apart),
        MADE_UP_TEST(pairs_are_within_or_between_nodes_or_not_known),
        MADE_UP_TEST(a_large_matrix_keeps_its_heaviest_pairs_and_all_its_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
