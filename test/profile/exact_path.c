/* The critical path and the ideal network, in traces where both can be worked out by hand. */
#include <math.h>

#include "../trace/made_up_trace.h"

#define MAIN "app!main@a.c:5"
#define EVEN MAIN ";app!even@a.c:20"
#define EXTRA MAIN ";app!extra@a.c:30;libm.so.6!exp"
#define OTHER MAIN ";app!other@a.c:40"
#define AT(line) "app!main@a.c:" #line

static void work(const char *path, double from, double to)
{
    for (int i = 0; from + 0.01 * i + 0.005 < to; i++)
        traced_sample(RANK_USER, path, from + 0.01 * i + 0.005, 0.01);
}

static double cell(const struct table *table, const char *function, const char *key)
{
    return number_at(table, row_with(table, "function", function), key);
}

static double length_of(const struct table *table)
{
    double sum = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        sum += number_at(table, row, "path_s");
    return sum;
}

static double metric(const char *name, const struct selection *selection, const char *key)
{
    const struct table *table = ask(&efficiency_view, selection, NULL);
    return number_at(table, row_with(table, "metric", name), key);
}

/*
 *     rank 0   even  extra extra  send  other  (ends at 5)
 *     rank 1   even  ..... .....  recv  even   even   (ends at 6)
 */
static void save_handover(enum trace_ending ending)
{
    start_traced_rank(0, 2, 5, "host");
    work(EVEN, 0, 1);
    work(EXTRA, 1, 3);
    traced_send(AT(7), 1, 0, 8, 3, 4);
    work(OTHER, 4, 5);
    current_trace()->ending = ending;
    save_traced_rank("run");
    start_traced_rank(1, 2, 6, "host");
    work(EVEN, 0, 1);
    traced_receive(AT(8), 0, 0, 8, 1, 4);
    work(EVEN, 4, 6);
    save_traced_rank("run");
}

TEST(the_path_leads_through_the_rank_that_was_waited_for)
{
    save_handover(TRACE_COMPLETE);
    const struct table *table = ask(&critical_path_view, NULL, NULL);
    assert_int_equal(table->rows.count, 3);
    assert_near(cell(table, "even", "path_s"), 3);
    assert_near(cell(table, "even", "mean_s"), 2);
    assert_near(cell(table, "extra", "path_s"), 2);
    assert_near(cell(table, "extra", "share"), 1.0 / 3);
    assert_near(cell(table, "extra", "imbalance_s"), 1);
    assert_near(cell(table, "extra", "line"), 30);
    assert_string_equal(text_at(table, row_with(table, "function", "extra"), "ranks"), "0");
    const size_t call = row_with(table, "call", "MPI_Recv");
    assert_near(number_at(table, call, "path_s"), 1);
    assert_near(number_at(table, call, "mean_s"), 0.5);
    assert_near(number_at(table, call, "line"), 8);
    assert_non_null(strstr(table->headline, "6.00 s long, 17% of it in MPI"));
}

TEST(rows_add_up_to_the_selection)
{
    save_handover(TRACE_COMPLETE);
    struct selection selection = {.timed = true, .window = {0.5, 2.5}};
    const struct table *table = ask(&critical_path_view, &selection, NULL);
    assert_near(length_of(table), 2);
    assert_near(cell(table, "extra", "path_s"), 1.5);

    selection = (struct selection){.ranks = {&(struct span){1, 1}, 1, 1}};
    table = ask(&critical_path_view, &selection, NULL);
    assert_near(length_of(table), 6);
    assert_near(cell(table, "[not selected]", "path_s"), 3);
    assert_true(isnan(cell(table, "[not selected]", "mean_s")));
}

TEST(the_path_of_a_killed_run_ends_with_its_trace)
{
    save_handover(TRACE_CUT);
    assert_near(length_of(ask(&critical_path_view, NULL, NULL)), 5);
    assert_true(warned_of("this path ends at 5.00 s"));
}

/* Three threads arrive at 1, 3 and 2 s, and after that barrier at 5, 4 and 6 s. */
TEST(in_a_region_it_follows_the_last_thread_to_each_barrier)
{
    const double first[] = {1, 3, 2}, second[] = {5, 4, 6};
    const char *const before[] = {EVEN, EXTRA, EVEN}, *const after[] = {EVEN, EVEN, OTHER};
    start_traced_rank(0, 1, 7, "host");
    const uint32_t region = traced_construct(CONSTRUCT_REGION, AT(6), RANK_NO_CONSTRUCT);
    const uint32_t barrier = traced_construct(CONSTRUCT_BARRIER, AT(9), region);
    for (uint32_t thread = 0; thread < 3; thread++) {
        on_thread(thread);
        if (!thread)
            work(MAIN, 0, 0.5);
        traced_region(region, MAIN, 0, 3, 0.5, 6);
        work(before[thread], 0.5, first[thread]);
        traced_wait(barrier, first[thread], 3);
        work(after[thread], 3, second[thread]);
        traced_wait(region, second[thread], 6);
        if (!thread)
            work(MAIN, 6, 7);
    }
    save_traced_rank("run");
    const struct table *table = ask(&critical_path_view, NULL, NULL);
    assert_int_equal(table->rows.count, 3);
    assert_near(cell(table, "main", "path_s"), 1.5);
    assert_near(cell(table, "main", "mean_s"), 0.5);
    assert_near(cell(table, "extra", "path_s"), 2.5);
    assert_near(cell(table, "other", "path_s"), 3);
    assert_string_equal(text_at(table, row_with(table, "function", "other"), "threads"), "2");
}

/* A token passes three ranks. Each works 1 s with it, and each message takes 1 s. A rank's mean
 * transfer is less than the 2 s that lie on the token's way. */
TEST(an_ideal_network_saves_all_the_transfers_along_a_pipeline)
{
    for (uint32_t rank = 0; rank < 3; rank++) {
        start_traced_rank(rank, 3, 2 * rank + 1, "host");
        if (rank)
            traced_receive(AT(8), (int32_t)rank - 1, 0, 8, 0, 2 * rank);
        work(EVEN, 2 * rank, 2 * rank + 1);
        if (rank < 2)
            traced_send(AT(7), (int32_t)rank + 1, 0, 8, 2 * rank + 1, 2 * rank + 1);
        save_traced_rank("run");
    }
    assert_near(metric("mpi_transfer", NULL, "ideal_wall_s"), 3);
    assert_near(metric("mpi_transfer", NULL, "value"), 0.6);
    assert_near(metric("mpi_transfer", NULL, "from_trace"), 1);
    assert_near(metric("mpi_serialisation", NULL, "value"), 1.0 / 3);
    assert_non_null(strstr(ask(&efficiency_view, NULL, NULL)->note, "Replayed"));
}

/* Rank 0 spends 2 s in sending, but rank 2 has 2.5 s of work before the barrier anyway. */
TEST(another_rank_can_become_critical)
{
    for (uint32_t rank = 0; rank < 3; rank++) {
        start_traced_rank(rank, 3, 6, "host");
        work(EVEN, 0, rank == 2 ? 2.5 : 1);
        if (rank == 0)
            traced_send(AT(7), 1, 0, 1000000, 1, 3);
        if (rank == 1)
            traced_receive(AT(8), 0, 0, 1000000, 1, 3);
        traced_collective("MPI_Barrier", AT(9), MEETING_BARRIER, -1, 0, rank == 2 ? 2.5 : 3, 4);
        work(EVEN, 4, rank == 2 ? 4 : 5);
        traced_collective("MPI_Barrier", AT(9), MEETING_BARRIER, -1, 0, rank == 2 ? 4 : 5, 5);
        work(EVEN, 5, 6);
        save_traced_rank("run");
    }
    assert_near(metric("mpi_transfer", NULL, "ideal_wall_s"), 4.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(the_path_leads_through_the_rank_that_was_waited_for),
        MADE_UP_TRACE_TEST(rows_add_up_to_the_selection),
        MADE_UP_TRACE_TEST(the_path_of_a_killed_run_ends_with_its_trace),
        MADE_UP_TRACE_TEST(in_a_region_it_follows_the_last_thread_to_each_barrier),
        MADE_UP_TRACE_TEST(an_ideal_network_saves_all_the_transfers_along_a_pipeline),
        MADE_UP_TRACE_TEST(another_rank_can_become_critical),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
