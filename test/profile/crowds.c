/* Launches of many ranks: reading them on several threads, and showing them in few rows. */
#include "base/scope.h"
#include "made_up.h"

enum {
    RANKS = 300,
    ADDRESSES = 7
};

/* Computes for `seconds` of its 10, in one of a few functions, and sleeps for the rest. */
static struct rank *start_copy(uint32_t number, double seconds)
{
    char path[64];
    struct rank *rank = start_rank(number, RANKS, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, seconds);
    spend(RANK_BLOCKED, 10 - seconds);
    snprintf(path, sizeof path, "app!main;app!work%u", number % ADDRESSES);
    sample(RANK_USER, path, 100);
    return rank;
}

static const char *shown(const struct table *table, size_t row, const char *heading)
{
    const struct column *column = table->columns;
    while (!column->heading || strcmp(column->heading, heading) != 0)
        column++;
    const char *text = table_text(table, row, column);
    return text ? text : "";
}

TEST(ranks_come_in_order_and_each_address_is_looked_up_once)
{
    for (uint32_t number = 0; number < RANKS; number++) {
        start_copy(number, 1 + number / 100.0);
        save_rank("x");
    }
    assert_int_equal(truncate("prof.out/x/rank-00140.prof", 100), 0);
    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_int_equal(table->rows.count, RANKS - 1);
    for (size_t row = 0; row < table->rows.count; row++) {
        double number = (double)(row + (row >= 140));
        assert_near(number_at(table, row, "rank"), number);
        assert_near(number_at(table, row, "compute_s"), 1 + number / 100);
    }
    assert_true(warned_of("rank 140: unreadable"));
    assert_int_equal(look_ups(), 1 + ADDRESSES);

    table = ask(&functions_view, NULL, NULL);
    /* Ranks 3, 10, ... 297 are 43, and their numbers average 150. */
    assert_near(number_at(table, row_with(table, "function", "work3"), "self_s"), 43 * 2.5);
}

TEST(people_get_ranges_and_the_outliers_by_name)
{
    for (uint32_t number = 0; number < RANKS; number++) {
        struct rank *rank = start_copy(number, number == 17    ? 9
                                               : number >= 200 ? 2.5
                                                               : 4 + number / 1000.0);
        rank->info.max_rss_bytes = (number == 99 ? 250 : 100) * MIB;
        save_rank("x");
    }
    const struct table *table = ask_with(&ranks_view, NULL, (struct question){.at_a_glance = true});
    static const char *const expected[][2] = {{"0-16,18-98,100-199", ""},
                                              {"99", "more memory"},
                                              {"17", "more compute"},
                                              {"200-299", "more blocked"}};
    assert_int_equal(table->rows.count, COUNT_OF(expected));
    for (size_t row = 0; row < COUNT_OF(expected); row++) {
        assert_string_equal(shown(table, row, "ranks"), expected[row][0]);
        assert_string_equal(shown(table, row, "stands out by"), expected[row][1]);
    }
}

TEST(a_scattered_list_of_ranks_says_how_many)
{
    AUTO(spans) struct spans odd = {0};
    AUTO_FREE char *text = NULL;
    for (uint32_t rank = 1; rank < 1000; rank += 2)
        assert_ok(spans_add(&odd, rank));
    assert_ok(spans_name_ranks(&odd, &text));
    assert_string_equal(text, "500 ranks (1,3,5,7,...)");
}

TEST(a_large_jobs_rank_keeps_few_hits_that_stand_for_all)
{
    enum {
        JOB = 32768,
        LIGHT = 3000,
        HEAVY = 1000,
        TRIES = 100
    };
    double light = 0;
    for (uint64_t rank = 0; rank < TRIES; rank++) {
        AUTO(rank_meetings) struct rank_meetings all = {0};
        assert_ok(rank_stretch_hits_push(&all.hits, (struct rank_stretch_hit){0, 1, 0, 9, HEAVY}));
        for (int i = 0; i < LIGHT; i++)
            assert_ok(rank_stretch_hits_push(&all.hits, (struct rank_stretch_hit){0, 2, 0, 1, 1}));
        assert_ok(rank_meetings_fit(&all, rank, JOB));
        assert_in_range(all.hits.count, 1, 3 * LAUNCH_MOST_HITS / JOB / 2);
        assert_int_equal(all.hits.items[0].value, HEAVY);
        vector_for_each (hit, &all.hits)
            light += hit->node == 2 ? (double)hit->value / TRIES : 0;
    }
    /* Some 15,000 draws, so 4% is five standard errors. */
    assert_in_range((uint64_t)light, 0.96 * LIGHT, 1.04 * LIGHT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(ranks_come_in_order_and_each_address_is_looked_up_once),
        MADE_UP_TEST(people_get_ranges_and_the_outliers_by_name),
        cmocka_unit_test(a_scattered_list_of_ranks_says_how_many),
        cmocka_unit_test(a_large_jobs_rank_keeps_few_hits_that_stand_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
