/* The verdict on layouts that two cores cannot run. */
#include "analysis/blame.h"
#include "base/scope.h"
#include "made_up.h"
#include "output/text.h"

#define MAIN "app!main@main.c:5"
#define WALL 10

static struct rank *start_on(uint32_t number, uint32_t ranks, const char *host, const char *cpus,
                             uint64_t host_cpus, const char *launcher)
{
    struct rank *rank = start_rank(number, ranks, WALL);
    rank->info.host = strdup(host);
    rank->info.cpus = strdup(cpus);
    rank->info.launcher = strdup(launcher);
    rank->info.host_cpus = host_cpus;
    return rank;
}

/* It sleeps for the rest of the run. NULL for `cpus` leaves it its rank's. */
static struct rank_thread *run_thread(uint64_t tid, const char *cpus, double cpu, double queued)
{
    struct rank_thread *thread = start_thread(1, tid, 0, WALL);
    thread->cpus = cpus ? strdup(cpus) : NULL;
    thread->timeslices = 100;
    spend(RANK_USER, cpu);
    spend(RANK_RUNQUEUE, queued);
    spend(RANK_BLOCKED, WALL - cpu - queued);
    sample(RANK_USER, MAIN ";app!solve@solve.c:9", (uint64_t)(100 * cpu));
    return thread;
}

static const struct table *summary(void)
{
    return ask(&summary_view, NULL, NULL);
}

static bool has_kind(const struct table *table, const char *kind)
{
    for (size_t row = 0; row < table->rows.count; row++)
        if (!strcmp(text_at(table, row, "kind"), kind))
            return true;
    return false;
}

static void assert_has(const char *text, const char *words)
{
    REQUIRE(text && strstr(text, words), "no \"%s\" in\n%s", words, text);
}

static void assert_first(const struct table *table, const char *kind, double cost_s,
                         const char *finding, const char *advice)
{
    assert_string_equal(text_at(table, 0, "kind"), kind);
    assert_near(number_at(table, 0, "cost_s"), cost_s);
    assert_has(text_at(table, 0, "finding"), finding);
    assert_has(text_at(table, 0, "advice"), advice);
}

TEST(piled_threads_get_their_launchers_option)
{
    static const char *const options[][2] = {{"hydra", "-bind-to core:4"},
                                             {"openmpi", "--map-by slot:PE=4"},
                                             {"pmix", "binding options"},
                                             {"slurm", "--cpus-per-task=4"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        for (uint32_t number = 0; number < 2; number++) {
            start_on(number, 2, "a", number ? "1" : "0", 64, options[i][0])->info.started_unix_ns +=
                i * 100 * SECOND;
            for (uint64_t tid = 1; tid <= 4; tid++)
                run_thread(tid, NULL, 2.5, 7.5);
            save_rank(options[i][0]);
        }
        const struct table *table = summary();
        assert_first(table, "thread_binding", 60, "30.0 s (75%) lost because 4 threads share 1 CPU",
                     options[i][1]);
        assert_false(has_kind(table, "other_process"));
        size_t general = row_with(table, "kind", "runqueue");
        assert_near(number_at(table, general, "in_verdict"), 0);
        assert_string_equal(text_at(table, general, "explained_by"), "thread_binding");
    }
}

TEST(ranks_on_one_core)
{
    for (uint32_t number = 0; number < 4; number++) {
        /* CPU 0 of another host is another CPU. */
        start_on(number, 4, number < 2 ? "a" : "b", number < 3 ? "0" : "1", 8, "openmpi");
        run_thread(1, NULL, number < 2 ? 5 : 10, number < 2 ? 5 : 0);
        save_rank("x");
    }
    const struct table *table = summary();
    assert_first(table, "rank_binding", 10, "2 ranks share CPU 0", "its own core");
    assert_string_equal(text_at(table, 0, "cause_ranks"), "0-1");
    assert_string_equal(text_at(table, 0, "cause_host"), "a");
}

TEST(openmp_binds_a_team_to_one_place)
{
    struct rank *rank = start_on(0, 1, "a", "0-3", 4, "none");
    assert_ok(text_list_add(&rank->info.environment, "OMP_PROC_BIND=master"));
    for (uint64_t tid = 1; tid <= 4; tid++)
        run_thread(tid, "0", 2.5, 7.5);
    save_rank("x");
    assert_first(summary(), "openmp_binding", 30, "4 threads share CPU 0",
                 "replace OMP_PROC_BIND=master with");
}

TEST(openmp_binds_unbound_ranks_to_the_same_places)
{
    for (uint32_t number = 0; number < 2; number++) {
        struct rank *rank = start_on(number, 2, "a", "0-3", 4, "hydra");
        assert_ok(text_list_add(&rank->info.environment, "OMP_PROC_BIND=close"));
        run_thread(1, "0", 5, 5);
        run_thread(2, "1", 5, 5);
        save_rank("x");
    }
    assert_first(summary(), "openmp_binding", 20, "share CPU 0", "-bind-to core:2");
}

TEST(no_binding_helps_a_host_with_too_few_cpus)
{
    for (uint32_t number = 0; number < 2; number++) {
        start_on(number, 2, "a.cluster", number ? "2-3" : "0-1", 4, "openmpi");
        for (uint64_t tid = 1; tid <= 4; tid++)
            run_thread(tid, NULL, 5, 5);
        save_rank("x");
    }
    assert_first(summary(), "oversubscribed", 40, "8 threads share the 4 CPUs of a",
                 "OMP_NUM_THREADS=2");
}

TEST(an_idle_thread_does_not_hide_another_process)
{
    start_on(0, 1, "a", "3", 8, "slurm")->info.cpus_busy_ns = WALL * SECOND;
    run_thread(1, NULL, 5, 5);
    run_thread(2, NULL, 0.1, 0);
    save_rank("x");
    const struct table *table = summary();
    assert_first(table, "other_process", 4.9, "another process took the CPU from rank 0 on a",
                 "--exclusive");
    assert_false(has_kind(table, "thread_binding"));
}

TEST(piled_threads_and_another_process_are_both_found)
{
    start_on(0, 1, "a", "3", 8, "openmpi")->info.cpus_busy_ns = WALL * SECOND;
    run_thread(1, NULL, 3, 7);
    run_thread(2, NULL, 3, 7);
    save_rank("x");
    const struct table *table = summary();
    assert_near(number_at(table, row_with(table, "kind", "thread_binding"), "cost_s"), 6);
    assert_near(number_at(table, row_with(table, "kind", "other_process"), "cost_s"), 8);
}

static void assert_cause_unnamed(void)
{
    const struct table *table = summary();
    assert_false(has_kind(table, "other_process"));
    assert_false(has_kind(table, "thread_binding"));
    assert_near(number_at(table, row_with(table, "kind", "runqueue"), "in_verdict"), 1);
}

TEST(waking_up_is_not_another_process)
{
    start_on(0, 1, "a", "0-7", 8, "none");
    run_thread(1, NULL, 4, 3)->timeslices = 100000;
    save_rank("x");
    assert_cause_unnamed();
}

TEST(nor_is_a_quota_that_leaves_the_cpus_idle)
{
    start_on(0, 1, "a", "0-7", 8, "none")->info.cpus_busy_ns = 5 * SECOND;
    run_thread(1, NULL, 5, 5);
    save_rank("x");
    assert_cause_unnamed();
}

TEST(nor_are_threads_that_the_scheduler_may_have_stacked)
{
    start_on(0, 1, "a", "0-7", 0, "none");
    run_thread(1, NULL, 5, 5);
    run_thread(2, NULL, 5, 5);
    save_rank("x");
    assert_cause_unnamed();
}

TEST(nor_is_the_recorder)
{
    start_on(0, 1, "a", "0", 8, "none")->info.recorder_cpu_ns = 2 * SECOND;
    run_thread(1, NULL, 8, 2);
    save_rank("x");
    assert_cause_unnamed();
}

TEST(threads_that_run_in_turn_crowd_nobody)
{
    start_on(0, 1, "a", "0", 8, "none");
    for (uint64_t tid = 1; tid <= 2; tid++) {
        start_thread(1, tid, 5 * (double)(tid - 1), 5 * (double)tid);
        spend(RANK_USER, 2.5);
        spend(RANK_RUNQUEUE, 2.5);
    }
    save_rank("x");
    assert_first(summary(), "other_process", 5, "another process", "idle node");
}

TEST(a_rank_that_is_left_out_may_be_the_other_process)
{
    start_on(0, 2, "a", "0", 8, "none");
    run_thread(1, NULL, 5, 5);
    save_rank("x");
    assert_first(summary(), "other_process", 5, "or a rank that is not in this report",
                 "idle node");
}

/* Host n2 takes `longer` times as long as the others in each of three functions. */
static void save_hosts(uint32_t hosts, uint32_t ranks_each, const double longer[3])
{
    static const char *const paths[] = {MAIN ";app!flux@f.c:1", MAIN ";app!solve@f.c:2",
                                        MAIN ";app!update@f.c:3"};
    for (uint32_t number = 0; number < hosts * ranks_each; number++) {
        char host[16];
        snprintf(host, sizeof host, "n%u", number / ranks_each + 1);
        start_on(number, hosts * ranks_each, host, "0-7", 8, "slurm");
        start_thread(1, 1, 0, WALL);
        double computing = 0;
        for (size_t i = 0; i < 3; i++) {
            double seconds = number / ranks_each == 1 ? 2 * longer[i] : 2;
            spend(RANK_USER, seconds);
            sample(RANK_USER, paths[i], (uint64_t)(100 * seconds));
            computing += seconds;
        }
        spend(RANK_BLOCKED, WALL - computing);
        save_rank("x");
    }
}

TEST(a_host_that_is_slow_in_every_function)
{
    save_hosts(4, 2, (double[]){1.5, 1.5, 1.5});
    const struct table *table = summary();
    assert_first(table, "slow_node", 6, "n2 takes 50% longer", "without that node");
    assert_has(text_at(table, 0, "finding"), "or ranks 2-3 have more of all the work");
}

TEST(more_work_in_one_function_is_no_slow_node)
{
    save_hosts(4, 2, (double[]){2.5, 1, 1});
    assert_false(has_kind(summary(), "slow_node"));
}

TEST(nor_is_one_of_two_ranks)
{
    save_hosts(2, 1, (double[]){1.5, 1.5, 1.5});
    assert_false(has_kind(summary(), "slow_node"));
}

/* A view that only judges placement, so that a test can make up the waits. */
static struct placement placed;

static struct error *place(struct analysis *analysis, const struct slice *slice)
{
    return placement_add(&placed, analysis->question.profile, slice);
}

static struct error *judge(UNUSED_OK struct analysis *analysis, UNUSED_OK struct table *table)
{
    return placement_conclude(&placed);
}

/* Rank 0 waits for code of rank 1, which lost `lost_s` to another process. */
static void blame_waits(struct blame *blame, double lost_s, const double *waits, size_t count)
{
    static const struct view view = {.state_size = 1, .add = place, .tabulate = judge};
    for (uint32_t number = 0; number < 2; number++) {
        start_on(number, 2, "a", number ? "1" : "0", 8, "none");
        run_thread(1, NULL, WALL - number * lost_s, number * lost_s);
        save_rank("x");
    }
    ask(&view, NULL, NULL);
    const struct code *code = &answer_profile()->code;
    AUTO(delay_list) struct delays delays = {0};
    for (size_t i = 0; i < count; i++) {
        struct delay delay = {.kind = i ? WAIT_LATE_SENDER : WAIT_N_BY_N,
                              .call = i ? "MPI_Recv" : "MPI_Allreduce",
                              .wait_s = waits[i],
                              .verdict = VERDICT_CODE,
                              .cause = (uint32_t)code->paths.count - 1};
        assert_ok(spans_add(&delay.ranks, 0));
        assert_ok(spans_add(&delay.cause_ranks, 1));
        assert_ok(delays_push(&delays, delay));
    }
    assert_ok(blame_assign(blame, &delays, &placed, &(struct slow_hosts){0}, code));
    placement_deinit(&placed);
}

static const struct merged *only_cause(const struct blame *blame)
{
    REQUIRE(blame->causes.count == 1, "%zu causes", blame->causes.count);
    return &blame->causes.items[0].value;
}

TEST(a_lost_cpu_overrides_blame_on_code)
{
    AUTO(blame) struct blame blame = {0};
    blame_waits(&blame, 5, (double[]){7}, 1);
    assert_near(blame.fault_s[FAULT_OTHER_PROCESS], 5 + 5);
    assert_int_equal(only_cause(&blame)->delay.verdict, VERDICT_UNCLEAR);
    assert_near(only_cause(&blame)->delay.wait_s, 2);
}

TEST(but_not_if_it_explains_little_of_the_wait)
{
    AUTO(blame) struct blame blame = {0};
    blame_waits(&blame, 1.5, (double[]){7}, 1);
    assert_near(blame.fault_s[FAULT_OTHER_PROCESS], 1.5);
    assert_int_equal(only_cause(&blame)->delay.verdict, VERDICT_CODE);
}

TEST(waits_with_one_cause_are_merged)
{
    AUTO(blame) struct blame blame = {0};
    blame_waits(&blame, 0, (double[]){3, 2}, 2);
    assert_near(only_cause(&blame)->delay.wait_s, 5);
    assert_string_equal(only_cause(&blame)->delay.call, "MPI_Allreduce");
    assert_true(only_cause(&blame)->elsewhere);
}

TEST(a_slow_host_takes_the_waits_for_its_ranks)
{
    save_hosts(2, 2, (double[]){1, 1, 1});
    summary();
    struct span on_host = {2, 3};
    struct slow_hosts slow = {.ranks = {&on_host, 1, 1}, .excess_s = 4};
    AUTO(blame) struct blame blame = {0};
    AUTO(delay_list) struct delays delays = {0};
    for (uint32_t late = 1; late <= 2; late++) {
        struct delay delay = {.kind = WAIT_N_BY_N, .wait_s = late, .verdict = VERDICT_KERNEL};
        assert_ok(spans_add(&delay.cause_ranks, late));
        assert_ok(delays_push(&delays, delay));
    }
    assert_ok(blame_assign(&blame, &delays, &placed, &slow, &answer_profile()->code));
    assert_near(blame.slow_hosts_s, 4 + 2);
    assert_near(only_cause(&blame)->delay.wait_s, 1);
}

TEST(many_findings_and_warnings_stay_one_screen)
{
    static const char *const hosts[] = {"a", "b", "c", "c", "d"};
    for (uint32_t number = 0; number < COUNT_OF(hosts); number++) {
        struct rank *rank = start_on(number, 6, hosts[number], "0", number ? 8 : 1, "hydra");
        rank->info.ending = number ? RANK_EXITED : RANK_UNFINISHED;
        run_thread(1, NULL, 5, 5);
        if (number < 2)
            run_thread(2, NULL, 5, 5);
        save_rank("x");
    }
    AUTO_FREE char *text = NULL;
    size_t size, lines = 0;
    struct screen screen = {.stream = open_memstream(&text, &size), .width = 80, .height = 24};
    assert_ok(text_print_summary(&screen, ask(&summary_view, NULL, NULL), answer_profile(), 0));
    fclose(screen.stream);
    for (const char *at = text; *at; at += strcspn(at, "\n") + 1, lines++)
        REQUIRE(strcspn(at, "\n") <= 80, "too wide:\n%s", text);
    REQUIRE(lines < 24, "too tall:\n%s", text);
    assert_has(text, "more finding");
    assert_has(text, "warning: ");
    assert_has(text, "solve");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(piled_threads_get_their_launchers_option),
        MADE_UP_TEST(ranks_on_one_core),
        MADE_UP_TEST(openmp_binds_a_team_to_one_place),
        MADE_UP_TEST(openmp_binds_unbound_ranks_to_the_same_places),
        MADE_UP_TEST(no_binding_helps_a_host_with_too_few_cpus),
        MADE_UP_TEST(an_idle_thread_does_not_hide_another_process),
        MADE_UP_TEST(piled_threads_and_another_process_are_both_found),
        MADE_UP_TEST(waking_up_is_not_another_process),
        MADE_UP_TEST(nor_is_a_quota_that_leaves_the_cpus_idle),
        MADE_UP_TEST(nor_are_threads_that_the_scheduler_may_have_stacked),
        MADE_UP_TEST(nor_is_the_recorder),
        MADE_UP_TEST(threads_that_run_in_turn_crowd_nobody),
        MADE_UP_TEST(a_rank_that_is_left_out_may_be_the_other_process),
        MADE_UP_TEST(a_host_that_is_slow_in_every_function),
        MADE_UP_TEST(more_work_in_one_function_is_no_slow_node),
        MADE_UP_TEST(nor_is_one_of_two_ranks),
        MADE_UP_TEST(a_lost_cpu_overrides_blame_on_code),
        MADE_UP_TEST(but_not_if_it_explains_little_of_the_wait),
        MADE_UP_TEST(waits_with_one_cause_are_merged),
        MADE_UP_TEST(a_slow_host_takes_the_waits_for_its_ranks),
        MADE_UP_TEST(many_findings_and_warnings_stay_one_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
