/* OpenMP's paths, parts and regions. */
#include "made_up_openmp.h"

#define MAIN "app!main@/u/main.c:5"
#define GOMP ";libgomp.so.1!"
#define PROBE ";/opt/x/librankprof-probe.so!"
#define RELAX MAIN ";app!relax@/u/relax.c:12"
#define BODY(line) "app!relax [OpenMP region]@/u/relax.c:" #line
#define IN_MAIN RELAX PROBE "openmp_parallel" GOMP "GOMP_parallel"
#define IN_WORKER RELAX GOMP "thread_start" PROBE "openmp_body"
#define IDLE "libc.so.6!start_thread" GOMP "thread_start;libc.so.6!syscall"

static double of_function(const struct table *table, const char *function, const char *key)
{
    return number_at(table, row_with(table, "function", function), key);
}

/* In 10 s, the main thread works for 1 s in a region and its worker for 4 s. Then it is serial for
 * 4 s, and in MPI for 2 s. Of the time that they wait, `asleep` is so; the kernel has no samples.
 */
static void lopsided(uint32_t number, double asleep)
{
    start_rank(number, 2, 10);
    uint32_t region = region_at(BODY(10), 2);
    start_member(1, 10);
    opened(region, 100, 4, 2);
    timed(region, 1, 3, 0);
    calls("MPI_Recv", MAIN, 1, 2);
    tagged(region, OPENMP_WORK, IN_MAIN PROBE "openmp_body;" BODY(11), 1);
    tagged(region, OPENMP_WAIT, IN_MAIN GOMP "wait", 3 * (1 - asleep));
    untagged(MAIN ";app!output@/u/io.c:3", 4);
    untagged(MAIN ";libmpi.so.40!PMPI_Recv", 2);
    spend(RANK_BLOCKED, 2 * asleep);
    spend(RANK_KERNEL, asleep);
    start_member(2, 10);
    timed(region, 4, 0, 0);
    tagged(region, OPENMP_WORK, IN_WORKER ";" BODY(11), 4);
    untagged(IDLE, 6 * (1 - asleep));
    spend(RANK_BLOCKED, 5 * asleep);
    spend(RANK_RUNQUEUE, asleep);
    save_rank("x");
}

TEST(spinning_and_sleeping_give_the_same_parts)
{
    lopsided(0, 0);
    lopsided(1, 1);
    const struct table *table = ask(&ranks_view, NULL, NULL);
    for (size_t rank = 0; rank < 2; rank++) {
        assert_near(number_at(table, rank, "compute_s"), 9);
        assert_near(number_at(table, rank, "mpi_s"), 2);
        assert_near(number_at(table, rank, "openmp_s"), 9);
        assert_near(number_at(table, rank, "openmp_work_s"), 5);
        assert_near(number_at(table, rank, "openmp_barrier_s"), 3);
        assert_near(number_at(table, rank, "openmp_idle_serial_s"), 4);
        assert_near(number_at(table, rank, "openmp_idle_mpi_s"), 2);
        assert_near(number_at(table, rank, "openmp_runqueue_s"), (double)rank);
    }
    assert_near(number_at(ask(&nodes_view, NULL, NULL), 0, "openmp_barrier_s"), 6);

    struct span second = {1, 1};
    table = ask(&threads_view, &(struct selection){.threads = {&second, 1, 1}}, NULL);
    assert_near(number_at(table, 0, "openmp_idle_mpi_s"), 2);
    assert_near(number_at(table, 0, "openmp_barrier_s"), 0);
}

TEST(a_team_meets_in_one_path)
{
    lopsided(0, 0);
    const struct table *table = ask(&tree_view, NULL, NULL);
    assert_int_equal(table->rows.count, 7);
    assert_near(of_function(table, "relax", "total_s"), 8);
    assert_near(of_function(table, "relax [OpenMP region]", "total_s"), 5);
    assert_near(of_function(table, "relax [OpenMP region]", "depth"), 2);
    assert_near(of_function(table, "[OpenMP barrier]", "total_s"), 3);
    assert_near(of_function(table, "[idle OpenMP workers]", "total_s"), 6);
}

TEST(regions_add_up_over_ranks)
{
    lopsided(0, 0);
    lopsided(1, 1);
    const struct table *table = ask(&openmp_view, NULL, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(of_function(table, "relax", "line"), 10);
    assert_near(number_at(table, 0, "calls"), 200);
    assert_near(number_at(table, 0, "time_s"), 16);
    assert_near(number_at(table, 0, "wait_s"), 6);
    assert_near(number_at(table, 0, "imbalance"), 1 - 2.5 / 4);
    assert_near(number_at(table, 0, "time_per_call_s"), 0.04);
    assert_near(number_at(table, 0, "mean_threads"), 2);

    struct span second = {1, 1};
    table = ask(&openmp_view, &(struct selection){.threads = {&second, 1, 1}}, NULL);
    assert_near(number_at(table, 0, "time_s"), 8);
    assert_true(isnan(number_at(table, 0, "elapsed_s")));
    assert_true(isnan(number_at(table, 0, "imbalance")));
}

TEST(the_runtime_is_no_work_but_its_clock_and_its_tasks_are)
{
    start_rank(0, 1, 7);
    uint32_t region = region_at(BODY(10), 1);
    start_member(1, 7);
    opened(region, 1, 7, 1);
    timed(region, 7, 0, 0);
    tagged(region, OPENMP_WORK, IN_MAIN ";" BODY(11) GOMP "GOMP_loop_dynamic_next", 1);
    tagged(region, OPENMP_WORK, IN_MAIN ";" BODY(12) GOMP "omp_get_wtime" GOMP "now", 2);
    tagged(region, OPENMP_WORK, IN_MAIN GOMP "barrier" PROBE "openmp_task;" BODY(13), 4);
    save_rank("x");
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "openmp_overhead_s"), 1);
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "compute_s"), 6);
    assert_near(number_at(ask(&openmp_view, NULL, NULL), 0, "work_s"), 6);
}

TEST(without_the_probe_stacks_give_what_they_can)
{
    start_rank(0, 1, 4)->openmp.probe = RANK_OPENMP_OFF;
    start_thread(1, 1, 0, 4);
    untagged(RELAX GOMP "GOMP_parallel;" BODY(11), 1);
    untagged(RELAX GOMP "GOMP_parallel" GOMP "wait", 3);
    start_thread(1, 2, 0, 4);
    untagged("libc.so.6!start_thread" GOMP "thread_start;" BODY(11), 4);
    save_rank("x");
    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "openmp_s"), 3);
    assert_true(isnan(number_at(table, 0, "openmp_barrier_s")));
    table = ask(&openmp_view, NULL, NULL);
    assert_near(of_function(table, "relax", "time_s"), 5);
    assert_near(number_at(table, 0, "sampled"), 1);
    assert_true(isnan(number_at(table, 0, "calls")) && isnan(number_at(table, 0, "wait_s")));
    assert_true(warned_of("--no-openmp"));
}

TEST(the_probe_s_start_is_neither_mpi_nor_openmp)
{
    start_rank(0, 1, 1);
    start_thread(1, 1, 0, 1);
    untagged("ld-linux.so.2!_dl_init" PROBE "on_load" PROBE "redirect_new_modules", 1);
    save_rank("x");
    const struct table *table = ask(&ranks_view, NULL, NULL);
    assert_near(number_at(table, 0, "compute_s"), 1);
    assert_near(number_at(table, 0, "openmp_barrier_s"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(spinning_and_sleeping_give_the_same_parts),
        MADE_UP_TEST(a_team_meets_in_one_path),
        MADE_UP_TEST(regions_add_up_over_ranks),
        MADE_UP_TEST(the_runtime_is_no_work_but_its_clock_and_its_tasks_are),
        MADE_UP_TEST(without_the_probe_stacks_give_what_they_can),
        MADE_UP_TEST(the_probe_s_start_is_neither_mpi_nor_openmp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
