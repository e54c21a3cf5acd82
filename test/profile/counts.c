/* From counters' readings to the totals of threads, ranks, hosts and the job. */
#include <math.h>

#include "base/scope.h"
#include "made_up.h"

enum {
    CYCLES,
    INSTRUCTIONS,
    FLOPS
};

static double of_event(const struct table *table, const char *name, const char *key)
{
    return number_at(table, row_with(table, "event", name), key);
}

static struct rank *start_counting_rank(uint32_t number, uint32_t ranks, double wall)
{
    struct rank *rank = start_rank(number, ranks, wall);
    event("cycles", "cycles", "0:1");
    event("instructions", "instructions", "1:1");
    event("flops", "flops", "2:1");
    return rank;
}

/* Busy, and counted, all the time. */
static void busy_thread(uint64_t tid, double seconds, double cycles, double instructions,
                        double flops)
{
    start_thread(1, tid, 0, seconds);
    spend(RANK_USER, seconds);
    sample(RANK_USER, "app!main", 100);
    count(CYCLES, (uint64_t)cycles, seconds, seconds);
    count(INSTRUCTIONS, (uint64_t)instructions, seconds, seconds);
    count(FLOPS, (uint64_t)flops, seconds, seconds);
}

TEST(ratios_come_from_totals_and_rates_add_up)
{
    start_counting_rank(0, 2, 2);
    busy_thread(1, 2, 1000, 3000, 3e9);
    busy_thread(2, 1, 1000, 3000, 5e9);
    save_rank("x");
    start_counting_rank(1, 2, 4);
    busy_thread(1, 4, 8000, 8000, 4e9);
    save_rank("x");

    const struct table *table = ask(&counters_view, NULL, NULL);
    assert_near(of_event(table, "cycles", "total"), 10000);
    assert_near(of_event(table, "cycles", "min"), 2000);
    assert_near(of_event(table, "cycles", "mean"), 5000);
    assert_near(of_event(table, "cycles", "max_rank"), 1);
    assert_near(of_event(table, "cycles", "scaled"), false);
    assert_near(of_event(table, "ipc", "total"), 1.4);
    assert_near(of_event(table, "ipc", "mean"), 2);
    assert_near(of_event(table, "ipc", "max_rank"), 0);
    assert_near(of_event(table, "gflops", "total"), 8.0 / 2 + 4.0 / 4);
    assert_int_equal(answer_quality()->warnings.count, 0);

    assert_near(number_at(ask(&nodes_view, NULL, NULL), 0, "gflops"), 5);
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "gflops"), 4);
    assert_near(number_at(ask(&threads_view, NULL, NULL), 1, "gflops"), 5);

    /* A rank without the thread is no gap. */
    AUTO(selection) struct selection second = {0};
    assert_ok(spans_parse(&second.threads, "1"));
    table = ask(&counters_view, &second, NULL);
    assert_near(of_event(table, "cycles", "total"), 1000);
    assert_near(of_event(table, "cycles", "partial"), false);
    assert_false(warned_of("measured"));
}

TEST(each_counter_is_scaled_by_its_own_turns)
{
    start_rank(0, 1, 4);
    event("flops", "flops", "0:4 1:-1");
    event("negative", "", "0:1 1:-1");
    start_thread(1, 1, 0, 4);
    spend(RANK_USER, 4);
    count(0, 100, 4, 1);
    count(1, 300, 4, 2);
    start_thread(1, 2, 0, 1);
    spend(RANK_USER, 1);
    count(0, 10, 1, 1);
    count(1, 5, 1, 1);
    save_rank("x");

    const struct table *table = ask(&counters_view, NULL, NULL);
    assert_near(of_event(table, "flops", "total"), 4 * 400 - 600 + 4 * 10 - 5);
    assert_near(of_event(table, "flops", "scaled"), true);
    assert_near(of_event(table, "flops", "counted"), 2.0 / 5);
    assert_near(of_event(table, "gflops", "scaled"), true);
    assert_near(of_event(table, "negative", "total"), 0);
    table = ask(&threads_view, NULL, NULL);
    assert_near(number_at(table, 0, "events_counted.flops"), 0.25);
    assert_near(number_at(table, 1, "events_counted.flops"), 1);
}

TEST(a_counter_that_never_ran_is_unknown_and_leaves_both_sides_of_a_ratio)
{
    start_counting_rank(0, 1, 3);
    busy_thread(1, 3, 1000, 2000, 0);
    count(FLOPS, 0, 3, 0);
    busy_thread(2, 1, 7000, 0, 0);
    count(INSTRUCTIONS, 0, 1, 0);
    count(FLOPS, 0, 1, 0);
    save_rank("x");

    const struct table *table = ask(&counters_view, NULL, NULL);
    assert_near(of_event(table, "cycles", "total"), 8000);
    assert_near(of_event(table, "cycles", "partial"), false);
    assert_near(of_event(table, "instructions", "partial"), true);
    assert_near(of_event(table, "ipc", "total"), 2);
    assert_near(of_event(table, "ipc", "partial"), true);
    assert_true(isnan(of_event(table, "flops", "total")));
    assert_true(isnan(of_event(table, "gflops", "total")));
    assert_string_equal(text_at(table, row_with(table, "event", "flops"), "problem"),
                        "no counter was free");
    assert_true(warned_of("instructions: not measured in 1 thread with 25.0% of the CPU time"));
    assert_true(isnan(number_at(ask(&threads_view, NULL, NULL), 1, "instructions")));
}

TEST(events_are_matched_by_name_and_ranks_may_lack_them)
{
    start_rank(0, 4, 1);
    start_thread(1, 1, 0, 1);
    save_rank("x");
    struct rank *rank = start_rank(1, 4, 1);
    failed_event("cycles", "cycles", "no PMU");
    event("instructions", "instructions", "0:1");
    assert_ok(text_list_add(&rank->info.notes, "not measured: cycles: no PMU"));
    start_thread(1, 1, 0, 1);
    count(0, 9000, 1, 1);
    save_rank("x");
    start_counting_rank(2, 4, 1);
    busy_thread(1, 1, 1000, 500, 0);
    save_rank("x");
    start_rank(3, 4, 1);
    failed_event("cycles", "cycles", "no PMU");
    start_thread(1, 1, 0, 1);
    save_rank("x");

    const struct table *table = ask(&counters_view, NULL, NULL);
    assert_near(of_event(table, "instructions", "total"), 9500);
    assert_near(of_event(table, "instructions", "min"), 500);
    assert_near(of_event(table, "instructions", "ranks"), 2);
    assert_near(of_event(table, "instructions", "partial"), true);
    assert_near(of_event(table, "ipc", "total"), 0.5);
    assert_true(warned_of("ranks 1,3: not measured: cycles: no PMU"));
    assert_true(warned_of("cycles, flops: measured on rank 2 only"));
    assert_true(warned_of("instructions: measured on ranks 1-2 only"));
    size_t told = 0;
    vector_for_each (warning, &answer_quality()->warnings)
        told += strstr(*warning, "no PMU") != NULL;
    assert_int_equal(told, 1);

    table = ask(&ranks_view, NULL, NULL);
    assert_true(isnan(number_at(table, 0, "instructions")));
    assert_true(isnan(number_at(table, 1, "ipc")));
    assert_near(number_at(table, 2, "flops"), 0);
    assert_near(number_at(ask(&nodes_view, NULL, NULL), 0, "events_partial.cycles"), true);
}

TEST(helpers_count_only_as_threads_and_missed_events_only_for_the_rank)
{
    struct rank *rank = start_rank(0, 1, 1);
    event("page-faults", "", "0:1");
    rank->counters.items[0].missed = 30;
    start_thread(1, 1, 0, 1);
    spend(RANK_USER, 1);
    count(0, 100, 0.5, 0.5);
    start_thread(1, 2, 0, 0.1);
    spend(RANK_USER, 0.1);
    start_thread(1, 3, 0, 1);
    spend(RANK_BLOCKED, 1);
    sample(RANK_BLOCKED, "libc.so.6!clone3;libmpi.so.40!progress", 10);
    count(0, 7, 0.001, 0.001);
    save_rank("x");

    const struct table *table = ask(&counters_view, NULL, NULL);
    assert_near(of_event(table, "page-faults", "total"), 130);
    assert_near(of_event(table, "page-faults", "partial"), false);
    assert_false(warned_of("attached"));
    table = ask(&functions_view, NULL, NULL);
    assert_near(number_at(table, row_with(table, "function", "[not sampled]"), "page-faults"), 130);
    table = ask(&threads_view, NULL, NULL);
    assert_near(number_at(table, 0, "page-faults"), 100);
    assert_true(isnan(number_at(table, 1, "page-faults")));
    assert_near(number_at(table, row_with(table, "role", "MPI helper"), "page-faults"), 7);

    AUTO(selection) struct selection first = {0};
    assert_ok(spans_parse(&first.threads, "0"));
    assert_near(of_event(ask(&counters_view, &first, NULL), "page-faults", "total"), 100);
}

TEST(late_counters_and_windows_of_time_are_explained)
{
    start_counting_rank(0, 1, 2);
    busy_thread(1, 1.5, 1000, 1000, 1000);
    spend(RANK_UNSAMPLED, 0.5);
    save_rank("x");
    ask(&ranks_view, NULL, NULL);
    assert_true(warned_of("cycles, instructions, flops: too low, since 25% of the CPU time"));
    ask(&tree_view, NULL, NULL);
    assert_false(warned_of("cycles"));

    struct selection timed = {.timed = true, .window = {0, 1}};
    assert_true(isnan(of_event(ask(&counters_view, &timed, NULL), "cycles", "total")));
    assert_true(isnan(number_at(ask(&functions_view, &timed, NULL), 0, "cycles")));
    assert_true(isnan(number_at(ask(&threads_view, &timed, NULL), 0, "ipc")));
    assert_true(warned_of("--time"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(ratios_come_from_totals_and_rates_add_up),
        MADE_UP_TEST(each_counter_is_scaled_by_its_own_turns),
        MADE_UP_TEST(a_counter_that_never_ran_is_unknown_and_leaves_both_sides_of_a_ratio),
        MADE_UP_TEST(events_are_matched_by_name_and_ranks_may_lack_them),
        MADE_UP_TEST(helpers_count_only_as_threads_and_missed_events_only_for_the_rank),
        MADE_UP_TEST(late_counters_and_windows_of_time_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
