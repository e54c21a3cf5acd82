/* The POP hierarchy, on runs whose efficiencies can be worked out by hand. */
#include "analysis/efficiency.h"

#include "made_up.h"

#define MAIN "app!main@main.c:5"
#define WORKER "libc.so.6!start_thread;libgomp.so.1!worker"

static double value_of(const struct table *table, const char *metric)
{
    return number_at(table, row_with(table, "metric", metric), "value");
}

static void start_main(uint32_t number, uint32_t ranks, double init, double work, double mpi,
                       double finalize)
{
    double wall = init + work + mpi + finalize;
    start_rank(number, ranks, wall);
    start_thread(1, 1, 0, wall);
    spend(RANK_USER, wall);
    sample(RANK_USER, MAIN, 100);
    calls("MPI_Init", MAIN, 1, init);
    calls("MPI_Allreduce", MAIN, 1, mpi);
    calls("MPI_Finalize", MAIN, 1, finalize);
}

TEST(load_balance_and_communication_leave_out_the_start)
{
    start_main(0, 2, 20, 8, 2, 1);
    save_rank("x");
    start_main(1, 2, 20, 4, 6, 1);
    save_rank("x");
    const struct table *table = ask(&efficiency_view, NULL, NULL);
    assert_near(value_of(table, "mpi_load_balance"), 0.75);
    assert_near(value_of(table, "mpi_communication"), 0.8);
    assert_near(value_of(table, "openmp"), 1);
    assert_near(value_of(table, "parallel"), 0.6);
    assert_near(number_at(table, row_with(table, "metric", "parallel"), "ideal_wall_s"), 21 + 6);
    /* Nothing tells waiting from transfer here. */
    assert_true(isnan(value_of(table, "mpi_transfer")));
    assert_true(isnan(value_of(table, "mpi_serialisation")));
}

TEST(a_rank_that_waits_in_finalize_had_less_work)
{
    start_main(0, 2, 1, 10, 0, 1);
    save_rank("x");
    start_main(1, 2, 1, 5, 0, 6);
    save_rank("x");
    assert_near(value_of(ask(&efficiency_view, NULL, NULL), "mpi_load_balance"), 0.75);
    const struct table *table = ask(&summary_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "kind"), "uneven_end");
    assert_near(number_at(table, 0, "cost_s"), 5);
}

TEST(a_rank_that_exits_early_loses_its_part_of_the_allocation)
{
    start_main(0, 2, 0, 10, 0, 0);
    save_rank("x");
    start_main(1, 2, 0, 2, 0, 0);
    save_rank("x");
    const struct table *table = ask(&summary_view, NULL, NULL);
    assert_near(number_at(table, row_with(table, "kind", "uneven_end"), "share"), 8.0 / 20);
}

TEST(a_short_even_run_is_balanced)
{
    for (uint32_t number = 0; number < 2; number++) {
        start_main(number, 2, 1, 0.99, 0.01, 0.5);
        save_rank("x");
    }
    assert_near(value_of(ask(&efficiency_view, NULL, NULL), "parallel"), 0.99);
    const struct table *table = ask(&summary_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "kind"), "balanced");
    assert_near(number_at(table, row_with(table, "kind", "mpi_startup"), "cost_s"), 3);

    struct span one = {1, 1};
    table = ask(&summary_view, &(struct selection){.ranks = {&one, 1, 1}}, NULL);
    assert_string_not_equal(text_at(table, 0, "kind"), "balanced");
}

TEST(a_worker_is_idle_before_it_starts)
{
    start_main(0, 1, 0, 8, 2, 0);
    start_thread(1, 2, 4, 10);
    spend(RANK_USER, 6);
    sample(RANK_USER, WORKER ";app!region", 200);
    sample(RANK_USER, WORKER ";libgomp.so.1!spin", 100);
    /* This one only stands by. */
    start_thread(1, 3, 0, 10);
    spend(RANK_BLOCKED, 10);
    save_rank("x");
    const struct table *table = ask(&efficiency_view, NULL, NULL);
    assert_near(value_of(table, "mpi_parallel"), 0.8);
    assert_near(value_of(table, "openmp"), 0.75);
    assert_near(value_of(table, "parallel"), 0.6);
    assert_true(isnan(value_of(table, "openmp_serial")));
}

TEST(children_multiply_to_their_parent)
{
    struct efficiency run = {.ranks = 2,
                             .run_s = 10,
                             .most_outside_s = 6,
                             .threads = 4,
                             .outside_s = 20,
                             .useful_s = 9,
                             .losses = {[LOSS_OVERHEAD] = 1,
                                        [LOSS_LOCK] = 2,
                                        [LOSS_BARRIER] = 4,
                                        [LOSS_SERIAL] = 4,
                                        [LOSS_MPI] = 10}};
    const double expected[METRIC_COUNT] = {0.225, 0.5, 5.0 / 6,  0.6,  0.75,      0.8,
                                           0.45,  0.8, 9.0 / 16, 0.75, 10.0 / 12, 0.9};
    double metrics[METRIC_COUNT];
    efficiency_conclude(&run, 2, metrics);
    for (int i = 0; i < METRIC_COUNT; i++)
        assert_near(metrics[i], expected[i]);
    /* No network makes up for the busiest rank's own work. */
    efficiency_conclude(&run, 5, metrics);
    assert_near(metrics[METRIC_MPI_TRANSFER], 0.6);
    assert_near(metrics[METRIC_MPI_SERIALISATION], 1);
}

TEST(nothing_is_known_without_samples_or_counts)
{
    start_rank(0, 1, 1)->info.period_ns = 0;
    start_thread(1, 1, 0, 1);
    spend(RANK_UNSAMPLED, 1);
    save_rank("x");
    assert_true(isnan(value_of(ask(&efficiency_view, NULL, NULL), "parallel")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(load_balance_and_communication_leave_out_the_start),
        MADE_UP_TEST(a_rank_that_waits_in_finalize_had_less_work),
        MADE_UP_TEST(a_rank_that_exits_early_loses_its_part_of_the_allocation),
        MADE_UP_TEST(a_short_even_run_is_balanced),
        MADE_UP_TEST(a_worker_is_idle_before_it_starts),
        MADE_UP_TEST(children_multiply_to_their_parent),
        MADE_UP_TEST(nothing_is_known_without_samples_or_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
