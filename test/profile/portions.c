/* From counters' samples to the events of functions and lines. */
#include <math.h>

#include "made_up.h"

#define MAIN "app!main@/u/m.c:1;"
#define A MAIN "app!a@/u/m.c:10"
#define B MAIN "app!b@/u/m.c:20"
#define C MAIN "app!c@/u/m.c:30"

static double of_function(const struct table *table, const char *name, const char *key)
{
    return number_at(table, row_with(table, "function", name), key);
}

static void start_busy_thread(uint64_t tid, const char *path, uint64_t samples)
{
    start_thread(1, tid, 0, 4);
    spend(RANK_USER, 4);
    sample(RANK_USER, path, samples);
}

static void start_ipc_rank(uint32_t number, uint32_t ranks)
{
    start_rank(number, ranks, 4);
    event("cycles", "cycles", "0:1");
    event("instructions", "instructions", "1:1");
}

TEST(a_total_is_shared_by_its_own_samples)
{
    start_rank(0, 1, 4);
    event("misses", "", "0:1");
    start_busy_thread(1, A, 400);
    count(0, 1000, 4, 2);
    hit(0, B, 4, 100);
    hit(0, B ";libc.so.6!memcpy", 9, 50);
    hit(0, "", 1, 150);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "a", "misses"), 0);
    assert_near(of_function(table, "main", "misses"), 0);
    assert_near(of_function(table, "b", "misses"), 800);
    assert_near(of_function(table, "b", "self_s"), 0);
    assert_near(of_function(table, "b", "events_error.misses"), 400);
    assert_near(of_function(table, "b", "events_samples.misses"), 4);
    assert_near(of_function(table, "b", "events_counted.misses"), 0.5);
    assert_near(of_function(table, "memcpy", "misses"), 900);
    assert_near(of_function(table, "[not sampled]", "misses"), 300);
    assert_true(warned_of("misses: over 10% of the count is in [not sampled]"));

    table = ask(&lines_view, NULL, NULL);
    assert_near(of_function(table, "b", "line"), 20);
    assert_near(of_function(table, "b", "misses"), 1700);
    assert_near(of_function(table, "b", "events_error.misses"), 500);
}

TEST(zero_needs_samples_elsewhere_or_a_total_of_zero)
{
    start_rank(0, 2, 4);
    event("unsampled", "", "0:1");
    event("never", "", "1:1");
    event("sampled", "", "2:1");
    start_busy_thread(1, A, 400);
    sample(RANK_USER, C, 400);
    spend(RANK_KERNEL, 1);
    count(0, 50, 5, 5);
    count(1, 0, 5, 5);
    count(2, 50, 5, 5);
    hit(2, A, 5, 10);
    save_rank("x");
    start_rank(1, 2, 4);
    start_busy_thread(1, B, 400);
    sample(RANK_USER, A, 400);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_true(isnan(of_function(table, "a", "unsampled")));
    assert_near(of_function(table, "[not sampled]", "unsampled"), 50);
    assert_near(of_function(table, "a", "never"), 0);
    assert_near(of_function(table, "a", "events_partial.sampled"), true);
    assert_near(of_function(table, "c", "sampled"), 0);
    assert_near(of_function(table, "c", "events_partial.sampled"), false);
    assert_true(isnan(of_function(table, "b", "sampled")));
    assert_true(isnan(of_function(table, "[kernel]", "sampled")));
}

TEST(negative_weights_leave_no_negative_count_and_no_ratio_of_noise)
{
    start_rank(0, 1, 4);
    event("flops", "flops", "0:2 1:-1");
    start_busy_thread(1, A, 1000);
    sample(RANK_USER, B, 1000);
    sample(RANK_USER, C, 2000);
    count(0, 1510000000, 4, 4);
    hit(0, A, 1000, 1000000);
    hit(0, B, 10, 1000000);
    hit(0, C, 500, 1000000);
    count(1, 1520000000, 4, 4);
    hit(1, A, 500, 1000000);
    hit(1, B, 30, 1000000);
    hit(1, C, 990, 1000000);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "a", "flops"), 1.5e9);
    assert_near(of_function(table, "a", "events_error.flops") / 1e6, sqrt(4 * 1000 + 500));
    assert_near(of_function(table, "a", "gflops"), 1.5); /* in its one CPU second */
    assert_near(of_function(table, "b", "flops"), 0);
    assert_near(of_function(table, "c", "flops"), 1e7);
    assert_true(isnan(of_function(table, "b", "gflops")));
    assert_true(isnan(of_function(table, "c", "gflops")));
}

TEST(a_thin_ratio_is_withheld)
{
    start_ipc_rank(0, 1);
    start_busy_thread(1, A, 400);
    count(0, 118000, 4, 4);
    hit(0, A, 100, 100);
    hit(0, B, 80, 100);
    hit(0, C, 1000, 100);
    count(1, 60000, 4, 4);
    hit(1, A, 100, 300);
    hit(1, B, 80, 300);
    hit(1, C, 20, 300);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "a", "ipc"), 3);
    assert_near(of_function(table, "a", "derived_error.ipc"), 3 * sqrt(2.0 / 100));
    assert_true(isnan(of_function(table, "b", "ipc"))); /* 15.8% */
    assert_true(isnan(of_function(table, "c", "ipc")));
    assert_true(isnan(of_function(table, "main", "ipc")));
}

TEST(a_ratio_takes_the_threads_that_have_both_sides)
{
    start_ipc_rank(0, 1);
    start_busy_thread(1, A, 400);
    count(0, 1000, 4, 4);
    hit(0, A, 1000, 1);
    count(1, 2000, 4, 4);
    hit(1, A, 1000, 2);
    start_busy_thread(2, A, 400);
    count(0, 5000, 4, 4);
    hit(0, A, 1000, 5);
    count(1, 0, 4, 0);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "a", "cycles"), 6000);
    assert_near(of_function(table, "a", "ipc"), 2);
}

TEST(a_ratio_is_withheld_if_one_side_lost_many_samples)
{
    start_ipc_rank(0, 1);
    start_busy_thread(1, A, 400);
    count(0, 2000, 4, 4);
    hit(0, A, 1000, 1);
    hit(0, "", 1000, 1);
    count(1, 2000, 4, 4);
    hit(1, A, 1000, 2);
    save_rank("x");
    assert_true(isnan(of_function(ask(&functions_view, NULL, NULL), "a", "ipc")));
}

TEST(what_never_occurred_has_a_rate_of_zero)
{
    start_rank(0, 1, 4);
    event("flops", "flops", "0:1");
    start_busy_thread(1, A, 400);
    count(0, 0, 4, 4);
    save_rank("x");
    assert_near(of_function(ask(&functions_view, NULL, NULL), "a", "gflops"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(a_total_is_shared_by_its_own_samples),
        MADE_UP_TEST(zero_needs_samples_elsewhere_or_a_total_of_zero),
        MADE_UP_TEST(negative_weights_leave_no_negative_count_and_no_ratio_of_noise),
        MADE_UP_TEST(a_thin_ratio_is_withheld),
        MADE_UP_TEST(a_ratio_takes_the_threads_that_have_both_sides),
        MADE_UP_TEST(a_ratio_is_withheld_if_one_side_lost_many_samples),
        MADE_UP_TEST(what_never_occurred_has_a_rate_of_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
