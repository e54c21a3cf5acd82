/* How the probe's time enters a rank's parts, and what is said when there is none. */
#include "made_up.h"
#include "profile/mpi_quality.h"

#define MAIN "app!main@/u/main.c:5"
#define MPI MAIN ";libmpi.so.40!"

/* 10 s: 2 in MPI_Recv and 2 outside by the stacks, 2 in the kernel and 4 without a CPU. */
static struct rank *start_crowded(uint32_t number, uint32_t ranks)
{
    struct rank *rank = start_rank(number, ranks, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, 4);
    spend(RANK_KERNEL, 2);
    spend(RANK_RUNQUEUE, 4);
    sample(RANK_USER, MAIN, 200);
    sample(RANK_USER, MPI "PMPI_Recv", 200);
    return rank;
}

static void assert_parts(double mpi, double compute, double kernel, double runqueue)
{
    const struct view *views[] = {&ranks_view, &threads_view, &nodes_view};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const struct table *table = ask(views[i], NULL, NULL);
        assert_near(number_at(table, 0, "mpi_s"), mpi);
        assert_near(number_at(table, 0, "compute_s"), compute);
        assert_near(number_at(table, 0, "kernel_s"), kernel);
        assert_near(number_at(table, 0, "runqueue_s"), runqueue);
        assert_near(number_at(table, 0, "thread_s"), mpi + compute + kernel + runqueue);
    }
}

TEST(time_without_a_stack_moves_into_the_calls)
{
    start_crowded(0, 1);
    calls("MPI_Recv", MAIN, 1, 5);
    save_rank("x");
    /* Half of the wait for a CPU goes first. The last second comes from 2 s of it and 2 of kernel.
     */
    assert_parts(5, 2, 1.5, 1.5);
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "mpi_runqueue_s"), 2.5);
    const struct table *table = ask(&summary_view, NULL, NULL);
    assert_near(number_at(table, row_with(table, "kind", "runqueue"), "cost_s"), 4);
    assert_near(number_at(table, row_with(table, "kind", "mpi"), "cost_s"), 5);
    assert_near(number_at(table, row_with(table, "kind", "mpi"), "share_error"), 0);
    assert_string_equal(text_at(table, row_with(table, "kind", "mpi_site"), "finding"),
                        "50% of the time is in MPI_Recv from main (main.c:5)");
}

TEST(samples_beyond_the_probes_time_are_compute)
{
    start_crowded(0, 1);
    calls("MPI_Recv", MAIN, 1, 1.5);
    save_rank("x");
    assert_parts(1.5, 2.5, 2, 4);
}

TEST(no_part_falls_below_zero)
{
    start_crowded(0, 1);
    calls("MPI_Recv", MAIN, 1, 11);
    save_rank("x");
    assert_parts(10, 0, 0, 0);
}

TEST(a_paused_rank_keeps_what_its_stacks_show)
{
    start_crowded(0, 1)->mpi.paused = 1;
    calls("MPI_Recv", MAIN, 1, 0.5);
    save_rank("x");
    assert_parts(2, 2, 2, 4);
    assert_near(number_at(ask(&mpi_view, NULL, NULL), 0, "time_s"), 0.5);
    assert_true(warned_of("rank 0: MPI_Pcontrol"));
}

TEST(functions_that_were_not_counted_are_sampled_if_they_matter)
{
    struct rank *rank = start_rank(0, 1, 10);
    rank->mpi.unmeasured_calls = 7;
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, 10);
    sample(RANK_USER, MAIN, 495);
    sample(RANK_USER, MPI "PMPI_Wtime", 5);
    sample(RANK_USER, MPI "PMPI_Bcast", 200);
    sample(RANK_USER, MPI "PMPI_Recv", 300);
    calls("MPI_Recv", MAIN, 1, 3);
    save_rank("x");
    assert_parts(5, 5, 0, 0);
    const struct table *table = ask(&mpi_view, NULL, NULL);
    assert_int_equal(table->rows.count, 2);
    assert_near(number_at(table, 1, "time_s"), 2);
    assert_true(number_at(table, 1, "sampled") > 0 && isnan(number_at(table, 1, "calls")));
    assert_true(warned_of("calls of MPI_Bcast") && warned_of("bytes of 7 MPI calls"));
}

TEST(each_rank_that_was_not_counted_has_its_reason)
{
    static const char *const words[] = {
        [RANK_PROBE_ABSENT] = "rank 0: MPI calls were not counted: an earlier release",
        [RANK_PROBE_OFF] = "--no-mpi",
        [RANK_PROBE_FAILED] = "rank 2: MPI calls were not counted: detail",
        [RANK_PROBE_NOT_LOADED] = "LD_PRELOAD",
        [RANK_PROBE_IDLE] = "shared library",
        [RANK_PROBE_UNKNOWN_ABI] = "detail is of an unknown kind",
    };
    for (uint32_t probe = 0; probe < COUNT_OF(words); probe++) {
        struct rank *rank = start_crowded(probe, COUNT_OF(words));
        rank->mpi.probe = probe;
        rank->mpi.detail = strdup("detail");
        save_rank("x");
    }
    const struct table *table = ask(&mpi_view, NULL, NULL);
    assert_near(number_at(table, 0, "time_s"), 12);
    assert_true(isnan(number_at(table, 0, "calls")) && isnan(number_at(table, 0, "bytes_sent")));
    assert_near(mpi_quality_counted(answer_quality()), 0);
    assert_int_equal(ask(&mpi_sizes_view, NULL, NULL)->rows.count, 0);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        REQUIRE(warned_of(words[i]), "%s", words[i]);
}

TEST(counts_of_some_ranks_name_them)
{
    start_crowded(0, 3)->mpi.uncounted_calls = 9;
    calls("MPI_Recv", MAIN, 4, 3);
    save_rank("x");
    start_crowded(1, 3)->mpi.probe = RANK_PROBE_OFF;
    save_rank("x");
    const struct table *table = ask(&mpi_view, NULL, NULL);
    assert_near(number_at(table, 0, "time_s"), 3 + 2);
    assert_near(number_at(table, 0, "time_per_call_s"), 0.75);
    assert_true(warned_of("those of rank 0 only") && warned_of("9 MPI calls are left out"));
    assert_near(mpi_quality_counted(answer_quality()), 0);
}

TEST(a_program_without_mpi_hears_nothing_of_it)
{
    start_rank(0, 1, 2)->mpi.probe = RANK_PROBE_OFF;
    start_thread(1, 1, 0, 2);
    spend(RANK_USER, 2);
    sample(RANK_USER, MAIN, 200);
    save_rank("x");
    ask(&summary_view, NULL, NULL);
    assert_false(warned_of("MPI"));
    assert_true(isnan(mpi_quality_counted(answer_quality())));
}

TEST(a_rank_that_saved_nothing_may_yet_use_mpi)
{
    struct rank *rank = start_rank(0, 1, 0);
    rank->mpi.probe = RANK_PROBE_IDLE;
    rank->info.ending = RANK_UNFINISHED;
    start_thread(1, 1, 0, 0);
    save_rank("x");
    assert_non_null(strstr(ask(&mpi_view, NULL, NULL)->if_empty, "checkpoint"));
}

TEST(a_window_has_sampled_time_and_no_counts)
{
    start_rank(0, 1, 10);
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, 10);
    moment(RANK_USER, MAIN, 1, 1);
    moment(RANK_USER, MPI "PMPI_Recv", 2, 3);
    calls("MPI_Recv", MAIN, 4, 9);
    save_rank("x");
    const struct table *table =
        ask(&mpi_view, &(struct selection){.timed = true, .window = {0, 4}}, NULL);
    assert_near(number_at(table, 0, "time_s"), 3);
    assert_true(isnan(number_at(table, 0, "calls")) && warned_of("--time"));
}

TEST(a_thread_that_calls_mpi_is_no_helper)
{
    start_crowded(0, 1);
    start_thread(2, 2, 0, 10);
    spend(RANK_BLOCKED, 10);
    calls("MPI_Barrier", MAIN, 3, 6);
    save_rank("x");
    const struct table *table = ask(&threads_view, NULL, NULL);
    assert_string_equal(text_at(table, 1, "role"), "other process");
    assert_near(number_at(table, 1, "mpi_s"), 6);
    assert_near(number_at(table, 1, "blocked_s"), 4);
}

TEST(without_stacks_mpis_threads_are_known_by_their_sleep)
{
    start_rank(0, 1, 10)->info.period_ns = 0;
    static const double cpu_s[] = {10, 0.01, 0.01, 2};
    for (size_t i = 0; i < COUNT_OF(cpu_s); i++) {
        start_thread(1, 1 + i, 0, 10);
        spend(RANK_UNSAMPLED, cpu_s[i]);
        spend(RANK_BLOCKED, 10 - cpu_s[i]);
        if (i < 2)
            calls("MPI_Recv", MAIN, 1, 9);
    }
    save_rank("x");
    const struct table *table = ask(&threads_view, NULL, NULL);
    assert_near(number_at(table, row_with(table, "role", "MPI helper"), "tid"), 3);
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "mpi_share"), 18.0 / 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(time_without_a_stack_moves_into_the_calls),
        MADE_UP_TEST(samples_beyond_the_probes_time_are_compute),
        MADE_UP_TEST(no_part_falls_below_zero),
        MADE_UP_TEST(a_paused_rank_keeps_what_its_stacks_show),
        MADE_UP_TEST(functions_that_were_not_counted_are_sampled_if_they_matter),
        MADE_UP_TEST(each_rank_that_was_not_counted_has_its_reason),
        MADE_UP_TEST(counts_of_some_ranks_name_them),
        MADE_UP_TEST(a_program_without_mpi_hears_nothing_of_it),
        MADE_UP_TEST(a_rank_that_saved_nothing_may_yet_use_mpi),
        MADE_UP_TEST(a_window_has_sampled_time_and_no_counts),
        MADE_UP_TEST(a_thread_that_calls_mpi_is_no_helper),
        MADE_UP_TEST(without_stacks_mpis_threads_are_known_by_their_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
