/* What a trace's files become: threads, names and times. */
#include "made_up_trace.h"

#define MAIN "app!main@a.c:5"

static const char *function_of(uint32_t path)
{
    return code_path_function(&trace_profile()->code, path)->name;
}

TEST(an_untraced_launch_has_its_timelines_samples)
{
    for (uint32_t number = 0; number < 2; number++) {
        start_rank(number, 2, 1000)->info.started_unix_ns += number * SECOND;
        start_thread(7, 7, 0.5, 1000);
        spend(RANK_USER, 999.5);
        moment(RANK_USER, MAIN ";app!late", 2, 600);
        moment(RANK_BLOCKED, "", 1, 0.25);
        save_rank("run");
    }
    const struct trace *trace = load_trace(NULL);
    assert_string_equal(trace->shortfall, "the launch was not traced");
    assert_int_equal(trace->to, 1001 * SECOND);
    const struct trace_rank *rank = trace_find_rank(trace, 1);
    const struct trace_thread *thread = &rank->threads.items[0];
    assert_false(rank->is_traced);
    assert_int_equal(thread->began, 1500 * MILLISECOND);
    assert_int_equal(thread->events.samples.items[0].time, 2 * SECOND);
    assert_int_equal(thread->events.samples.items[0].node, PATH_BLOCKED);
    uint64_t late_us = 0;
    vector_for_each (sample, &thread->events.samples)
        if (!strcmp(function_of(sample->node), "late"))
            late_us += sample->value_us;
    assert_int_equal(late_us, 600000000);
    assert_false(trace_warned_of("trace"));
}

TEST(ranks_share_sites_whatever_their_files_call_them)
{
    start_traced_rank(0, 2, 1, "host");
    traced_call("MPI_Init", MAIN, 0.1, 0.2);
    traced_call("MPI_Wtime", "app!main@a.c:6", 0.3, 0.4);
    save_traced_rank("run");
    start_traced_rank(1, 2, 1, "host");
    traced_call("MPI_Wtime", "app!main@a.c:6", 0.25, 0.5);
    save_traced_rank("run");

    const struct trace *trace = load_trace(NULL);
    assert_null(trace->shortfall);
    assert_int_equal(trace->sites.count, 2);
    const struct traced_call *call = trace_call(&trace->ranks.items[1], (struct call_index){0, 0});
    const struct trace_site *site = &trace->sites.items[call->site];
    assert_string_equal(site->name, "MPI_Wtime");
    assert_int_equal(code_place(&trace_profile()->code, site->path)->line, 6);
    assert_int_equal(call->entered, 250 * MILLISECOND);
    assert_int_equal(call->left, 500 * MILLISECOND);
    assert_true(trace->clock_error_s == 0);
}

TEST(samples_have_the_paths_that_reports_show)
{
    start_traced_rank(0, 1, 1, "host");
    const uint32_t region = traced_construct(CONSTRUCT_REGION, MAIN, RANK_NO_CONSTRUCT);
    traced_sample(RANK_USER, MAIN ";libmpi.so.40!PMPI_Recv;libmpi.so.40!progress", 0.1, 0.01);
    on_thread(1);
    traced_sample(RANK_USER, "libc.so.6!start_thread;libgomp.so.1!spin", 0.1, 0.01);
    traced_region(region, MAIN, 0, 2, 0.2, 0.6);
    traced_wait(region, 0.4, 0.6);
    traced_sample(RANK_USER, MAIN ";libgomp.so.1!spin", 0.5, 0.01);
    save_traced_rank("run");

    const struct trace_thread *threads = load_trace(NULL)->ranks.items[0].threads.items;
    assert_string_equal(function_of(threads[0].events.samples.items[0].node), "MPI_Recv");
    assert_int_equal(threads[1].events.samples.items[0].node, PATH_IDLE);
    assert_string_equal(function_of(threads[1].events.samples.items[1].node),
                        function_of(PATH_BARRIER));
    assert_string_equal(function_of(threads[1].events.regions.items[0].node), "main");
}

TEST(threads_have_the_numbers_of_reports_and_new_ones_follow)
{
    struct rank_trace *file = start_traced_rank(0, 1, 1, "host");
    on_thread(1);
    on_thread(2);
    traced_send(MAIN, 0, 0, 8, 0.3, 0.4);
    on_thread(0);
    traced_receive(MAIN, 0, 0, 8, 0.35, 0.5);
    /* The file's last thread is the main one, and its first is not in the rank file. */
    file->threads.items[2].tid = file->threads.items[0].tid;
    file->threads.items[0].tid = 999;
    save_traced_rank("run");

    struct selection selection = {.threads = {&(struct span){0, 0}, 1, 1}};
    const struct trace_rank *rank = &load_trace(&selection)->ranks.items[0];
    assert_int_equal(rank->threads.count, 4);
    assert_int_equal(rank->operations.items[0].started.thread, 0);
    assert_int_equal(rank->operations.items[1].ended.thread, 3);
    assert_int_equal(rank->threads.items[0].role, ROLE_MAIN);
    assert_int_equal(rank->threads.items[3].role, ROLE_WORKER);
    assert_int_equal(rank->threads.items[3].began, 350 * MILLISECOND);
    assert_true(rank->threads.items[0].is_selected && !rank->threads.items[3].is_selected);
    assert_int_equal(rank->meetings.items[0], rank->meetings.items[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(an_untraced_launch_has_its_timelines_samples),
        MADE_UP_TRACE_TEST(ranks_share_sites_whatever_their_files_call_them),
        MADE_UP_TRACE_TEST(samples_have_the_paths_that_reports_show),
        MADE_UP_TRACE_TEST(threads_have_the_numbers_of_reports_and_new_ones_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
