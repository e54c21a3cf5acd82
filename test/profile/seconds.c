/* From ledgers and samples to seconds, by function and by kind. */
#include <math.h>

#include "made_up.h"

#define MAIN "app!main"
#define WORKER "libc.so.6!clone3;libc.so.6!start_thread;libgomp.so.1!thread_start"

static double of_function(const struct table *table, const char *name, const char *key)
{
    return number_at(table, row_with(table, "function", name), key);
}

/* A rank of one thread that spends `seconds` on one path. */
static struct rank *start_simple_rank(uint32_t number, uint32_t ranks, double seconds,
                                      const char *path)
{
    struct rank *rank = start_rank(number, ranks, seconds);
    start_thread(1, 1, 0, seconds);
    spend(RANK_USER, seconds);
    sample(RANK_USER, path, 100);
    return rank;
}

TEST(the_ledger_is_shared_among_samples_and_the_rest_gets_rows)
{
    start_rank(0, 1, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, 4);
    sample(RANK_USER, MAIN ";app!a", 75);
    sample(RANK_USER, MAIN ";app!b", 25);
    spend(RANK_BLOCKED, 2);
    sample(RANK_BLOCKED, MAIN ";app!b", 50);
    spend(RANK_KERNEL, 1.5);
    spend(RANK_RUNQUEUE, 2);
    spend(RANK_UNSAMPLED, 0.5);
    save_rank("x");

    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "a", "self_s"), 3);
    assert_near(of_function(table, "b", "self_s"), 3);
    assert_near(of_function(table, "b", "cpu_s"), 1);
    assert_near(of_function(table, "main", "total_s"), 6);
    assert_near(of_function(table, "[kernel]", "share"), 0.15);
    assert_near(of_function(table, "[waiting for a CPU]", "share"), 0.2);
    assert_near(of_function(table, "[not sampled]", "share"), 0.05);
    /* Only the split of the 4 s in user mode is uncertain. */
    assert_near(of_function(table, "a", "share_error"), 0.4 * sqrt(0.75 * 0.25 / 100));
    assert_near(of_function(table, "b", "share_error"), 0.4 * sqrt(0.75 * 0.25 / 100));
    assert_near(of_function(table, "[kernel]", "share_error"), 0);
    assert_int_equal(answer_quality()->samples, 100);

    table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "thread_s"), 10);
    assert_near(number_at(table, 0, "compute_s"), 4.5);
    assert_near(number_at(table, 0, "blocked_s"), 2);
    assert_true(isnan(number_at(table, 0, "io_s")));
}

TEST(kernel_time_without_samples_is_explained)
{
    start_simple_rank(0, 1, 3, MAIN);
    spend(RANK_KERNEL, 1);
    save_rank("x");
    ask(&lines_view, NULL, NULL);
    assert_true(warned_of("kernel time (25%) has no lines"));

    start_simple_rank(0, 1, 3, MAIN)->info.started_unix_ns += SECOND;
    spend(RANK_KERNEL, 1);
    sample(RANK_KERNEL, MAIN, 30);
    save_rank("y");
    ask(&lines_view, NULL, NULL);
    assert_false(warned_of("perf_event_paranoid"));
}

TEST(a_rank_without_a_row_counts_zero_and_addresses_are_looked_up_once)
{
    static const char *const paths[] = {MAIN ";app!a", MAIN ";app!a", MAIN ";app!b"};
    for (uint32_t rank = 0; rank < 3; rank++) {
        start_simple_rank(rank, 3, 2 + 2 * rank, paths[rank]);
        spend(RANK_KERNEL, 3 - rank);
        save_rank("x");
    }
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_int_equal(look_ups(), 3);
    assert_near(of_function(table, "a", "min_s"), 0);
    assert_near(of_function(table, "a", "mean_s"), 2);
    assert_near(of_function(table, "a", "max_s"), 4);
    assert_near(of_function(table, "a", "max_rank"), 1);
    assert_near(of_function(table, "[kernel]", "min_s"), 1);
    assert_near(of_function(table, "[kernel]", "max_rank"), 0);

    struct selection two = {.ranks = {&(struct span){0, 1}, 1, 1}};
    table = ask(&functions_view, &two, NULL);
    assert_near(of_function(table, "a", "min_s"), 2);
    assert_near(of_function(table, "a", "share"), 6.0 / 11);
}

TEST(mpi_and_openmp_time_come_from_the_stacks)
{
    start_rank(0, 1, 16);
    start_thread(1, 1, 0, 16);
    spend(RANK_USER, 15);
    sample(RANK_USER, MAIN ";libmpi.so.40!MPI_Send;libc.so.6!memcpy", 1);
    sample(RANK_USER, MAIN ";app!PMPI_Recv;app!poll_queue", 2);
    sample(RANK_USER, MAIN ";libgomp.so.1!barrier;libc.so.6!syscall", 4);
    sample(RANK_USER, MAIN ";libgomp.so.1!barrier;app!task;libc.so.6!memcpy", 7);
    sample(RANK_USER, MAIN ";app!mpi_setup;libmpir.so.3!multiply", 1);
    spend(RANK_BLOCKED, 1);
    sample(RANK_BLOCKED, MAIN ";libmpich.so.12!MPI_Init;libc.so.6!poll", 1);
    start_thread(1, 2, 1, 16);
    spend(RANK_USER, 5);
    sample(RANK_USER, WORKER ";app!region", 3);
    sample(RANK_USER, WORKER ";libgomp.so.1!spin", 2);
    spend(RANK_BLOCKED, 10);
    sample(RANK_BLOCKED, WORKER ";libc.so.6!syscall", 9);
    save_rank("x");

    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "mpi_s"), 1 + 2 + 1);
    assert_near(number_at(table, 0, "openmp_s"), 4 + 2 + 10);
    assert_near(number_at(table, 0, "compute_s"), 7 + 1 + 3);
    assert_near(number_at(table, 0, "blocked_s"), 0);
    table = ask(&functions_view, NULL, NULL);
    assert_near(of_function(table, "[idle OpenMP workers]", "self_s"), 12);
    assert_near(of_function(table, "[idle OpenMP workers]", "cpu_s"), 2);
    table = ask(&summary_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "kind"), "openmp");
    assert_near(number_at(table, 0, "cost_s"), 16);
}

TEST(a_name_like_mpis_is_the_users_own_beside_a_shared_mpi)
{
    start_simple_rank(0, 1, 4, MAIN ";app!MPI_Exchange_halo");
    sample(RANK_USER, MAIN ";app!MPI_Exchange_halo;libmpi.so.40!MPI_Wait", 300);
    save_rank("x");
    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "compute_s"), 1);
    assert_near(number_at(table, 0, "mpi_s"), 3);
}

TEST(helpers_appear_only_among_threads)
{
    start_rank(0, 1, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_BLOCKED, 10);
    sample(RANK_BLOCKED, "sh!main;libc.so.6!wait4", 10);
    start_thread(2, 3, 2, 10);
    spend(RANK_BLOCKED, 8);
    sample(RANK_BLOCKED, "libc.so.6!start_thread;libevent_core-2.1.so!loop;libc.so.6!poll", 10);
    start_thread(2, 2, 1, 10);
    spend(RANK_USER, 9);
    sample(RANK_USER, MAIN, 10);
    start_thread(4, 4, 3, 10);
    spend(RANK_USER, 3);
    spend(RANK_BLOCKED, 4);
    start_thread(2, 5, 4, 10);
    spend(RANK_BLOCKED, 6);
    sample(RANK_BLOCKED, "libc.so.6!start_thread;libopenblas.so.0!serve;libc.so.6!futex", 10);
    start_thread(2, 6, 5, 10);
    spend(RANK_USER, 1);
    spend(RANK_BLOCKED, 4);
    sample(RANK_USER, "libc.so.6!start_thread;libopenblas.so.0!serve", 10);
    save_rank("x");

    static const char *const roles[] = {"main",           "worker",     "other process",
                                        "helper process", "MPI helper", "idle pool"};
    static const double tids[] = {2, 6, 4, 1, 3, 5};
    const struct table *table = ask(&threads_view, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        assert_string_equal(text_at(table, i, "role"), roles[i]);
        assert_near(number_at(table, i, "tid"), tids[i]);
        assert_near(number_at(table, i, "thread"), (double)i);
    }
    table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "threads"), 3);
    assert_near(number_at(table, 0, "thread_s"), 9 + 7 + 5);

    struct selection first = {.threads = {&(struct span){0, 0}, 1, 1}};
    table = ask(&functions_view, &first, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(of_function(table, "main", "self_s"), 9);
}

TEST(a_window_interpolates_the_ledger_on_one_clock)
{
    /* Each computes for 4 s, then sleeps for 4 s. Rank 0 starts 2 s after rank 1. */
    for (uint32_t rank = 0; rank < 2; rank++) {
        start_rank(rank, 2, 8)->info.started_unix_ns += rank ? 0 : 2 * SECOND;
        start_thread(1, 1, 0, 8);
        spend(RANK_USER, 4);
        spend(RANK_BLOCKED, 4);
        mark(4, 4, 0);
        moment(RANK_USER, MAIN ";app!early", 0.5, 1);
        moment(RANK_USER, MAIN ";app!middle", 1.5, 3);
        moment(RANK_USER, MAIN ";app!late", 3.5, 1);
        moment(RANK_BLOCKED, MAIN ";app!nap", 7, 4);
        save_rank("x");
    }
    /* That is 1 to 4 s of rank 0, and 3 to 6 s of rank 1. */
    struct selection window = {.timed = true, .window = {3, 6}};
    const struct table *table = ask(&functions_view, &window, NULL);
    assert_near(of_function(table, "middle", "self_s"), 2.25);
    assert_near(of_function(table, "late", "self_s"), 0.75 + 1);
    assert_near(of_function(table, "[blocked]", "self_s"), 2);
    assert_int_equal(table->rows.count, 4);
    table = ask(&ranks_view, &window, NULL);
    assert_near(number_at(table, 1, "wall_s"), 3);
    assert_near(number_at(table, 1, "thread_s"), 3);
}

TEST(an_entry_that_falls_back_adds_no_time)
{
    start_rank(0, 1, 3);
    start_thread(1, 1, 0, 3);
    spend(RANK_USER, 2.5);
    spend(RANK_BLOCKED, 0.5);
    mark(1, 0.25, 0.75);
    mark(2, 1.5, 0.5);
    save_rank("x");
    struct selection window = {.timed = true, .window = {1, 2}};
    const struct table *table = ask(&ranks_view, &window, NULL);
    assert_near(number_at(table, 0, "compute_s"), 1);
    assert_near(number_at(table, 0, "blocked_s"), 0);
}

TEST(what_an_unsampled_rank_cannot_know_is_unknown)
{
    start_rank(0, 1, 2)->info.period_ns = 0;
    start_thread(1, 1, 0, 2);
    spend(RANK_UNSAMPLED, 2);
    save_rank("x");
    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_true(isnan(number_at(table, 0, "mpi_s")) && isnan(number_at(table, 0, "openmp_s")));
    assert_near(number_at(table, 0, "thread_s"), 2);
    table = ask(&functions_view, NULL, NULL);
    assert_true(isnan(of_function(table, "[not sampled]", "cpu_s")));
    assert_true(isnan(quality_complete_stacks(answer_quality())));
    assert_true(warned_of("rank 0: not sampled"));
}

TEST(hosts_and_memory_sum_their_ranks)
{
    for (uint32_t number = 0; number < 3; number++) {
        struct rank *rank = start_simple_rank(number, 3, 20, MAIN);
        rank->info.host = strdup(number == 1 ? "b" : "a");
        rank->info.max_rss_bytes = 300 + number;
        assert_ok(rank_memory_push(&rank->memory, (struct rank_memory_point){5000, 100}));
        assert_ok(rank_memory_push(&rank->memory, (struct rank_memory_point){20000, 300 + number}));
        save_rank("x");
    }
    const struct table *table = ask(&nodes_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "rank_list"), "0,2");
    assert_near(number_at(table, 0, "compute_s"), 40);
    assert_near(number_at(table, 0, "wall_s"), 20);
    assert_near(number_at(table, 0, "max_rss_bytes"), 302);

    table = ask(&memory_view, NULL, NULL);
    assert_int_equal(table->rows.count, 20);
    assert_near(number_at(table, 4, "rss_bytes"), 300);
    assert_near(number_at(table, 5, "rss_bytes"), 903);
    assert_near(number_at(table, 5, "max_rank"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(the_ledger_is_shared_among_samples_and_the_rest_gets_rows),
        MADE_UP_TEST(kernel_time_without_samples_is_explained),
        MADE_UP_TEST(a_rank_without_a_row_counts_zero_and_addresses_are_looked_up_once),
        MADE_UP_TEST(mpi_and_openmp_time_come_from_the_stacks),
        MADE_UP_TEST(a_name_like_mpis_is_the_users_own_beside_a_shared_mpi),
        MADE_UP_TEST(helpers_appear_only_among_threads),
        MADE_UP_TEST(a_window_interpolates_the_ledger_on_one_clock),
        MADE_UP_TEST(an_entry_that_falls_back_adds_no_time),
        MADE_UP_TEST(what_an_unsampled_rank_cannot_know_is_unknown),
        MADE_UP_TEST(hosts_and_memory_sum_their_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
