/* --waits from traces whose waits can be worked out by hand. */
#include "../trace/made_up_trace.h"

#define MAIN "app!main@a.c:5"
#define EVEN MAIN ";app!even@a.c:20"
#define EXTRA MAIN ";app!extra@a.c:30"
#define OTHER MAIN ";app!other@a.c:40"
#define AT(line) "app!main@a.c:" #line
#define LARGE 100000

static void work(const char *path, double from, double to)
{
    for (int i = 0; from + 0.01 * i + 0.005 < to; i++)
        traced_sample(RANK_USER, path, from + 0.01 * i + 0.005, 0.01);
}

static void barrier(const char *frame, double entered, double left)
{
    traced_collective("MPI_Barrier", frame, MEETING_BARRIER, -1, 0, entered, left);
}

static double seconds_with(const struct table *table, const char *key, const char *text)
{
    double sum = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *cell = text_at(table, row, key);
        sum += cell && !strcmp(cell, text) ? number_at(table, row, "wait_s") : 0;
    }
    return sum;
}

static struct selection between(double from, double to)
{
    return (struct selection){.timed = true, .window = {from, to}};
}

/* Rank 1 is 1 s late at the first barrier, and rank 0 is 2 s late at the second. */
static void save_turns(enum trace_ending ending, const char *filter)
{
    start_traced_rank(0, 2, 6, "host");
    work(EVEN, 0, 1);
    barrier(AT(7), 1, 2.1);
    work(EVEN, 2.1, 3.1);
    work(OTHER, 3.1, 5.1);
    barrier(AT(7), 5.1, 5.2);
    current_trace()->ending = ending;
    if (ending != TRACE_COMPLETE)
        current_trace()->until -= SECOND / 2;
    if (filter)
        current_trace()->filter = strdup(filter);
    save_traced_rank("run");
    start_traced_rank(1, 2, 6, "host");
    work(EVEN, 0, 1);
    work(EXTRA, 1, 2);
    barrier(AT(7), 2, 2.1);
    work(EVEN, 2.1, 3.1);
    barrier(AT(7), 3.1, 5.2);
    save_traced_rank("run");
}

TEST(each_instance_has_its_own_cause)
{
    save_turns(TRACE_COMPLETE, NULL);
    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_int_equal(table->rows.count, 2);
    assert_string_equal(text_at(table, 0, "kind"), "barrier");
    assert_string_equal(text_at(table, 0, "cause_function"), "other");
    assert_string_equal(text_at(table, 0, "cause_ranks"), "0");
    assert_near(number_at(table, 0, "wait_s"), 2);
    assert_near(number_at(table, 0, "share_error"), 0);
    assert_near(number_at(table, 0, "from_trace"), 1);
    assert_string_equal(text_at(table, 1, "cause_function"), "extra");
    assert_string_equal(text_at(table, 1, "cause_ranks"), "1");
    assert_near(number_at(table, 1, "wait_s"), 1);
    assert_non_null(strstr(table->note, "0.20 s (3%) is transfer"));

    table = ask(&summary_view, NULL, NULL);
    const size_t finding = row_with(table, "cause_function", "other");
    assert_near(number_at(table, finding, "cost_s"), 2);
    assert_near(number_at(table, finding, "from_trace"), 1);
}

TEST(a_selection_cuts_the_waits_but_not_their_causes)
{
    save_turns(TRACE_COMPLETE, NULL);
    struct selection selection = between(1.75, 3);
    const struct table *table = ask(&waits_view, &selection, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(seconds_with(table, "cause_function", "extra"), 0.25);

    selection = (struct selection){.ranks = {&(struct span){1, 1}, 1, 1}};
    table = ask(&waits_view, &selection, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(seconds_with(table, "cause_function", "other"), 2);
}

TEST(a_short_trace_serves_only_the_time_that_it_has)
{
    save_turns(TRACE_LIMITED, NULL);
    assert_int_equal(ask(&waits_view, NULL, NULL)->rows.count, 0);
    assert_true(warned_of("the trace is not used for waits"));
    assert_true(warned_of("--time :5.50"));
    const struct selection early = between(0, 5.5);
    assert_near(seconds_with(ask(&waits_view, &early, NULL), "kind", "barrier"), 3);
    assert_false(warned_of("not used"));
}

TEST(a_filtered_trace_is_not_used)
{
    save_turns(TRACE_COMPLETE, "MPI_Barrier");
    const struct selection early = between(0, 3);
    assert_int_equal(ask(&waits_view, &early, NULL)->rows.count, 0);
    assert_true(warned_of("not used for waits: --trace-filter"));
}

TEST(a_trace_can_be_ignored)
{
    save_turns(TRACE_COMPLETE, NULL);
    const struct table *table = ask_with(&waits_view, NULL, (struct question){.no_trace = true});
    assert_int_equal(table->rows.count, 0);
    assert_false(warned_of("trace"));
}

/* Rank 1 waits 1 s for rank 2 and then works 1 s longer than rank 0, which waits for both. */
TEST(a_wait_is_shared_between_work_and_an_earlier_wait)
{
    start_traced_rank(0, 3, 4, "host");
    work(EVEN, 0, 1);
    traced_receive(AT(8), 1, 0, 8, 1, 3.001);
    save_traced_rank("run");
    start_traced_rank(1, 3, 4, "host");
    work(EVEN, 0, 1);
    traced_receive(AT(9), 2, 0, 8, 1, 2);
    work(OTHER, 2, 3);
    traced_send(AT(10), 0, 0, 8, 3, 3.001);
    save_traced_rank("run");
    start_traced_rank(2, 3, 4, "host");
    work(EVEN, 0, 1);
    work(EXTRA, 1, 2);
    traced_send(AT(10), 1, 0, 8, 2, 2.001);
    save_traced_rank("run");

    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_int_equal(table->rows.count, 3);
    for (size_t row = 0; row < 3; row++) {
        const bool is_root = !strcmp(text_at(table, row, "cause_function"), "extra");
        assert_near(number_at(table, row, "wait_s"), 1);
        assert_string_equal(text_at(table, row, "cause_ranks"), is_root ? "2" : "1");
        assert_near(number_at(table, row, "chained_s"),
                    is_root && number_at(table, row, "line") == 8);
    }
    assert_near(seconds_with(table, "cause_function", "extra"), 2);
}

TEST(a_slow_call_is_a_cause)
{
    start_traced_rank(0, 2, 2, "host");
    barrier(AT(7), 0.5, 1.6);
    save_traced_rank("run");
    start_traced_rank(1, 2, 2, "host");
    traced_call("MPI_File_write", AT(6), 0.5, 1.5);
    barrier(AT(7), 1.5, 1.6);
    save_traced_rank("run");
    assert_near(seconds_with(ask(&waits_view, NULL, NULL), "cause_call", "MPI_File_write"), 1);
}

TEST(a_call_waits_for_the_latest_of_its_operations)
{
    start_traced_rank(0, 3, 4, "host");
    const uint32_t one =
        post_message(traced_call("MPI_Irecv", AT(6), 0.1, 0.1), MEETING_RECEIVE, 1, 0, 8);
    const uint32_t other =
        post_message(traced_call("MPI_Irecv", AT(6), 0.2, 0.2), MEETING_RECEIVE, 2, 0, 8);
    const struct call_index all = traced_call("MPI_Waitall", AT(7), 1, 3.5);
    complete(one, all);
    complete(other, all);
    save_traced_rank("run");
    for (uint32_t rank = 1; rank < 3; rank++) {
        start_traced_rank(rank, 3, 4, "host");
        traced_send(AT(8), 0, 0, 8, 4 - rank, 4.1 - rank);
        save_traced_rank("run");
    }
    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(seconds_with(table, "call", "MPI_Waitall"), 2);
    assert_string_equal(text_at(table, 0, "cause_ranks"), "1");
    assert_string_equal(text_at(table, 0, "verdict"), "unclear");
}

TEST(each_kind_waits_until_its_other_side_comes)
{
    start_traced_rank(0, 2, 10, "host");
    traced_send(AT(6), 1, 0, 8, 0.1, 0.11); /* leaves before its receiver comes */
    traced_send(AT(7), 1, 1, LARGE, 0.5, 1.1);
    traced_collective("MPI_Bcast", AT(8), MEETING_SPREAD_LEAF, 1, 8, 1.6, 2.01);
    traced_collective("MPI_Reduce", AT(9), MEETING_COLLECT_ROOT, 0, 8, 2.7, 3.01);
    traced_collective("MPI_Allreduce", AT(10), MEETING_N_BY_N, -1, 8, 3.8, 4.5);
    traced_call("MPI_Probe", AT(11), 4.9, 5.01);
    traced_receive(AT(12), 1, 0, 8, 5.02, 5.03);
    traced_call("MPI_Iprobe", AT(13), 5.95, 6.01);
    current_trace()->threads.items->calls.items[7].repeats = 1000;
    traced_receive(AT(14), 1, 0, 8, 6.02, 6.03);
    save_traced_rank("run");
    start_traced_rank(1, 2, 10, "host");
    traced_receive(AT(15), 0, 0, 8, 0.3, 0.31);
    traced_receive(AT(16), 0, 1, LARGE, 1, 1.1);
    traced_collective("MPI_Bcast", AT(8), MEETING_SPREAD_ROOT, 1, 8, 2, 2.01);
    traced_collective("MPI_Reduce", AT(9), MEETING_COLLECT_LEAF, 0, 8, 3, 3.01);
    traced_collective("MPI_Allreduce", AT(10), MEETING_N_BY_N, -1, 8, 4, 4.5);
    traced_send(AT(17), 0, 0, 8, 5, 5.01);
    traced_send(AT(17), 0, 0, 8, 6, 6.01);
    save_traced_rank("run");

    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_near(seconds_with(table, "kind", "late_receiver"), 0.5);
    assert_near(seconds_with(table, "kind", "late_broadcast"), 0.4);
    assert_near(seconds_with(table, "kind", "early_reduce"), 0.3);
    assert_near(seconds_with(table, "kind", "n_by_n"), 0.2);
    assert_near(seconds_with(table, "call", "MPI_Probe"), 0.1);
    assert_near(seconds_with(table, "call", "MPI_Iprobe"), 0.05);
    assert_near(seconds_with(table, "ranks", "1"), 0);
}

static void poll_tightly(const char *function, double from, double to)
{
    for (int i = 0; from + 0.1 * i + 0.05 < to; i++) {
        const struct call_index call =
            traced_call(function, AT(7), from + 0.1 * i, from + 0.1 * i + 0.099);
        current_trace()->threads.items->calls.items[call.call].repeats = 1000;
    }
}

/* While rank 0 polls, rank 1 is in code that both run. */
TEST(an_interrupted_polling_loop_is_one_wait)
{
    start_traced_rank(0, 2, 5, "host");
    const uint32_t receive =
        post_message(traced_call("MPI_Irecv", AT(6), 0, 0), MEETING_RECEIVE, 1, 0, 8);
    work(EVEN, 0, 1);
    poll_tightly("MPI_Test", 1, 2);
    complete(receive, traced_call("MPI_Test", AT(7), 2, 2.001));
    work(EVEN, 2, 3);
    poll_tightly("MPI_Iprobe", 3, 4);
    traced_call("MPI_Iprobe", AT(7), 4, 4.001);
    traced_receive(AT(8), 1, 0, 8, 4.001, 4.002);
    save_traced_rank("run");
    start_traced_rank(1, 2, 4.5, "host");
    for (int start = 0; start < 4; start += 2) {
        work(EXTRA, start, start + 1);
        work(EVEN, start + 1, start + 2);
        traced_send(AT(9), 0, 0, 8, start + 2, start + 2);
    }
    save_traced_rank("run");
    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_near(seconds_with(table, "call", "MPI_Test"), 1);
    assert_true(seconds_with(table, "call", "MPI_Iprobe") > 0.998);
    assert_true(seconds_with(table, "cause_function", "extra") > 1.99);
}

/* As when some of the requests are done already. The rank loses its CPU once. */
TEST(tests_that_are_events_each_are_one_wait_too)
{
    start_traced_rank(0, 2, 0.01, "host");
    const uint32_t receive =
        post_message(traced_call("MPI_Irecv", AT(6), 0, 0), MEETING_RECEIVE, 1, 0, 8);
    for (int i = 0; i < 5000; i++)
        traced_call("MPI_Test", AT(7), 1e-3 + 2e-7 * i, 1e-3 + 2e-7 * i + 5e-8);
    complete(receive, traced_call("MPI_Test", AT(7), 2.5e-3, 2.6e-3));
    save_traced_rank("run");
    start_traced_rank(1, 2, 0.01, "host");
    traced_send(AT(9), 0, 0, 8, 2.4e-3, 2.5e-3);
    save_traced_rank("run");
    assert_true(seconds_with(ask(&waits_view, NULL, NULL), "call", "MPI_Test") > 1.39e-3);
}

TEST(tests_between_spells_of_work_do_not_wait)
{
    start_traced_rank(0, 2, 3, "host");
    const uint32_t receive =
        post_message(traced_call("MPI_Irecv", AT(6), 0, 0), MEETING_RECEIVE, 1, 0, 8);
    poll_tightly("MPI_Test", 0.5, 0.6);
    work(EVEN, 0.6, 2);
    complete(receive, traced_call("MPI_Wait", AT(8), 2, 2.001));
    save_traced_rank("run");
    start_traced_rank(1, 2, 3, "host");
    traced_send(AT(9), 0, 0, 8, 1, 1.001);
    save_traced_rank("run");
    assert_int_equal(ask(&waits_view, NULL, NULL)->rows.count, 0);
}

TEST(a_probe_waits_however_late_its_message_is_taken)
{
    start_traced_rank(0, 3, 4, "host");
    traced_call("MPI_Probe", AT(6), 0.5, 1.001);
    traced_call("MPI_Probe", AT(6), 1.5, 2.001);
    const uint32_t one =
        post_message(traced_call("MPI_Irecv", AT(7), 2.1, 2.1), MEETING_RECEIVE, 1, 0, 8);
    const uint32_t other =
        post_message(traced_call("MPI_Irecv", AT(7), 2.2, 2.2), MEETING_RECEIVE, 2, 0, 8);
    const struct call_index all = traced_call("MPI_Waitall", AT(8), 3, 3.1);
    complete(one, all);
    complete(other, all);
    save_traced_rank("run");
    for (uint32_t rank = 1; rank < 3; rank++) {
        start_traced_rank(rank, 3, 4, "host");
        traced_send(AT(9), 0, 0, 8, rank, rank + 0.001);
        save_traced_rank("run");
    }
    assert_near(seconds_with(ask(&waits_view, NULL, NULL), "call", "MPI_Probe"), 1);
}

TEST(a_collective_that_moves_only_in_its_waits_is_waited_for)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        start_traced_rank(rank, 2, 3, "host");
        const uint32_t sum =
            post_collective(traced_call("MPI_Iallreduce", AT(6), 0.1, 0.1), MEETING_N_BY_N, -1, 8);
        complete(sum, traced_call("MPI_Wait", AT(7), 1 + rank, 2.1));
        save_traced_rank("run");
    }
    assert_near(seconds_with(ask(&waits_view, NULL, NULL), "kind", "n_by_n"), 1);
}

TEST(a_rank_without_a_cpu_is_no_fault_of_the_code)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        start_traced_rank(rank, 2, 3, "host");
        work(EVEN, 0, 1);
        barrier(AT(7), 1 + rank, 2.1);
        spend(RANK_RUNQUEUE, rank);
        save_traced_rank("run");
    }
    assert_near(seconds_with(ask(&waits_view, NULL, NULL), "verdict", "no_cpu"), 1);
}

/* Both ranks run the same: a long stretch, and 100 of 10 us. A sample in a short one adds 30 us. */
TEST(code_is_not_blamed_for_the_delay_of_its_samples)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        uint64_t random = 1;
        double time = 0;
        start_traced_rank(rank, 2, 1, "host");
        for (int round = 0; round < 200; round++) {
            traced_sample(RANK_USER, EVEN, time + 1e-3, 2e-3);
            barrier(AT(7), time + 2e-3, time + 2.001e-3);
            time += 2.001e-3;
            const uint64_t sampled[] = {random_below(&random, 100), random_below(&random, 100)};
            for (uint64_t i = 0; i < 100; i++) {
                const double end = time + (i == sampled[0] || i == sampled[1] ? 41e-6 : 11e-6);
                if (i == sampled[rank])
                    traced_sample(RANK_USER, OTHER, time + 5e-6, 1e-3);
                barrier(AT(7), time + (i == sampled[rank] ? 40e-6 : 10e-6), end);
                time = end;
            }
        }
        save_traced_rank("run");
    }
    const struct table *table = ask(&critical_path_view, NULL, NULL);
    assert_true(number_at(table, row_with(table, "function", "other"), "imbalance_s") < 0.03);
    table = ask(&waits_view, NULL, NULL);
    assert_true(seconds_with(table, "kind", "barrier") > 390 * 30e-6);
    assert_near(seconds_with(table, "verdict", "code"), 0);
}

/* Rank 1's worker is 1 s late in a region. Its main thread waits for it, and rank 0 for that. Then
 * the worker idles for the rest of the run, of which its main thread is 1 s in `other`. */
TEST(chains_pass_between_mpi_and_openmp)
{
    start_traced_rank(0, 2, 3, "host");
    work(EVEN, 0, 1);
    barrier(AT(7), 1, 2.001);
    save_traced_rank("run");
    start_traced_rank(1, 2, 3, "host");
    const uint32_t region = traced_construct(CONSTRUCT_REGION, AT(6), RANK_NO_CONSTRUCT);
    traced_region(region, MAIN, 0, 2, 0, 2);
    work(EVEN, 0, 1);
    traced_wait(region, 1, 1.9999);
    barrier(AT(7), 2, 2.001);
    work(OTHER, 2, 3);
    on_thread(1);
    traced_region(region, MAIN, 0, 2, 0, 2);
    work(EVEN, 0, 1);
    work(EXTRA, 1, 2);
    save_traced_rank("run");

    const struct table *table = ask(&waits_view, NULL, NULL);
    const size_t mpi = row_with(table, "kind", "barrier");
    assert_string_equal(text_at(table, mpi, "cause_function"), "extra");
    assert_string_equal(text_at(table, mpi, "cause_ranks"), "1");
    assert_string_equal(text_at(table, mpi, "cause_threads"), "1");
    assert_near(number_at(table, mpi, "chained_s"), 0.9999);
    assert_near(seconds_with(table, "kind", "openmp_barrier"), 0.9999);
    assert_near(seconds_with(table, "kind", "openmp_idle"), 1);
    assert_string_equal(text_at(table, row_with(table, "kind", "openmp_idle"), "cause_function"),
                        "other");
}

/* Rank 1's serial code idles its own worker, rank 0's, and rank 0's main thread. */
TEST(serial_code_is_one_finding_and_no_slow_thread)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        start_traced_rank(rank, 2, 2, "host");
        const uint32_t region = traced_construct(CONSTRUCT_REGION, AT(6), RANK_NO_CONSTRUCT);
        traced_region(region, MAIN, 0, 2, 0, 1);
        work(EVEN, 0, 1);
        work(EXTRA, 1, 1 + rank);
        barrier(AT(7), 1 + rank, 2);
        on_thread(1);
        traced_region(region, MAIN, 0, 2, 0, 1);
        work(EVEN, 0, 1);
        save_traced_rank("run");
    }
    const struct table *table = ask(&summary_view, NULL, NULL);
    const size_t finding = row_with(table, "cause_function", "extra");
    assert_near(number_at(table, finding, "cost_s"), 3);
    assert_null(strstr(text_at(table, finding, "advice"), "schedule"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(each_instance_has_its_own_cause),
        MADE_UP_TRACE_TEST(a_selection_cuts_the_waits_but_not_their_causes),
        MADE_UP_TRACE_TEST(a_short_trace_serves_only_the_time_that_it_has),
        MADE_UP_TRACE_TEST(a_filtered_trace_is_not_used),
        MADE_UP_TRACE_TEST(a_trace_can_be_ignored),
        MADE_UP_TRACE_TEST(a_wait_is_shared_between_work_and_an_earlier_wait),
        MADE_UP_TRACE_TEST(a_slow_call_is_a_cause),
        MADE_UP_TRACE_TEST(a_call_waits_for_the_latest_of_its_operations),
        MADE_UP_TRACE_TEST(each_kind_waits_until_its_other_side_comes),
        MADE_UP_TRACE_TEST(an_interrupted_polling_loop_is_one_wait),
        MADE_UP_TRACE_TEST(tests_that_are_events_each_are_one_wait_too),
        MADE_UP_TRACE_TEST(tests_between_spells_of_work_do_not_wait),
        MADE_UP_TRACE_TEST(a_probe_waits_however_late_its_message_is_taken),
        MADE_UP_TRACE_TEST(a_collective_that_moves_only_in_its_waits_is_waited_for),
        MADE_UP_TRACE_TEST(a_rank_without_a_cpu_is_no_fault_of_the_code),
        MADE_UP_TRACE_TEST(code_is_not_blamed_for_the_delay_of_its_samples),
        MADE_UP_TRACE_TEST(chains_pass_between_mpi_and_openmp),
        MADE_UP_TRACE_TEST(serial_code_is_one_finding_and_no_slow_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
