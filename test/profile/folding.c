/* How MPI's insides fold into its calls. */
#include "made_up.h"
#include "profile/mpi_names.h"

#define MAIN "app!main@/u/main.c:5"
#define MPI ";libmpi.so.40!"
#define PROBE ";/opt/x/librankprof-probe.so!"

static void start(double seconds)
{
    start_rank(0, 1, seconds);
    start_thread(1, 1, 0, seconds);
    spend(RANK_USER, seconds);
}

static double self_of(const struct table *table, const char *function)
{
    return number_at(table, row_with(table, "function", function), "self_s");
}

TEST(every_binding_has_the_c_name)
{
    static const char *const names[][2] = {
        {"PMPI_Send", "MPI_Send"},
        {"mpi_send_", "MPI_Send"},
        {"pmpi_send__", "MPI_Send"},
        {"MPI_SEND", "MPI_Send"},
        {"ompi_send_f", "MPI_Send"},
        {"mpi_send_f08ts_", "MPI_Send"},
        {"pmpir_send_f08ts_large_", "MPI_Send_c"},
        {"MPIR_Send_cdesc", "MPI_Send"},
        {"internal_Allreduce.part.0", "MPI_Allreduce"},
        {"MPI_Comm_rank@plt", "MPI_Comm_rank"},
        {"MPI_File_write_at_all_f08", "MPI_File_write_at_all"},
        {"PMPIX_Bcast_init", "MPIX_Bcast_init"},
        {"ompi_mpi_finalize", "MPI_Finalize"},
        {"ompi_request_default_wait", NULL},
        {"MPIR_Wait_state", NULL},
        {"internal_free", NULL},
        {"mpi_", NULL},
        {"MPI_A_name_that_is_far_longer_than_any_of_the_standard_and_so_is_no_call", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char name[MPI_NAME_SIZE];
        REQUIRE(mpi_name_of(names[i][0], name) == !!names[i][1], "%s", names[i][0]);
        if (names[i][1])
            assert_string_equal(name, names[i][1]);
    }
}

TEST(one_row_whichever_module_has_the_frame)
{
    start(15);
    sample(RANK_USER, MAIN PROBE "MPI_Send@/p/wrap.c:9" MPI "PMPI_Send" MPI "opal_progress", 100);
    sample(RANK_USER, MAIN PROBE "mpi_send_@/p/wrap.c:19" PROBE "note@/p/engine.c:3", 200);
    sample(RANK_USER, MAIN ";libmpi_mpifh.so.40!ompi_send_f" MPI "PMPI_Send;libc.so.6!memcpy", 400);
    sample(RANK_USER, MAIN ";libmpi_cxx.so.40!MPI::Comm::Send" MPI "MPI_Send;?", 800);
    save_rank("x");
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_int_equal(table->rows.count, 2);
    assert_near(self_of(table, "MPI_Send"), 15);
    assert_string_equal(text_at(table, 0, "module"), "libmpi.so.40");
    assert_near(quality_complete_stacks(answer_quality()), 7.0 / 15);
    assert_near(number_at(ask(&callers_view, NULL, "mpi_send_"), 0, "total_s"), 15);

    assert_null(ask(&callers_view, NULL, "main")->note);
    table = ask(&callers_view, NULL, "opal_progress");
    assert_near(number_at(table, 0, "total_s"), 1);
    assert_non_null(strstr(table->note, "--unfold-mpi"));
    assert_ok(callers_view.check(&(struct question){.profile = (struct profile *)answer_profile(),
                                                    .argument = "opal_progress"}));

    struct selection unfolded = {.unfold_mpi = true};
    table = ask(&functions_view, &unfolded, NULL);
    assert_near(self_of(table, "opal_progress"), 1);
    assert_near(self_of(table, "memcpy"), 4);
    table = ask(&lines_view, &unfolded, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(number_at(table, 0, "library_s"), 15);
}

TEST(callbacks_stay_visible_and_are_mpi_time)
{
    start(7);
    sample(RANK_USER, MAIN MPI "PMPI_Reduce" MPI "reduce_tree;app!add@/u/ops.c:2", 100);
    sample(RANK_USER, MAIN MPI "PMPI_Reduce" MPI "reduce_tree;app!lineless;libm.so.6!exp", 200);
    sample(RANK_USER, MAIN MPI "PMPI_Reduce;libhwloc.so.15!probe", 400);
    save_rank("x");
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(self_of(table, "add"), 1);
    assert_near(self_of(table, "exp"), 2);
    assert_near(self_of(table, "MPI_Reduce"), 4);
    assert_near(number_at(table, 0, "total_s"), 7);
    assert_near(number_at(ask(&ranks_view, NULL, NULL), 0, "mpi_s"), 7);
}

TEST(a_cut_stack_names_no_call)
{
    start(7);
    sample(RANK_USER, "?" MPI "opal_progress", 100);
    sample(RANK_USER, "?" MPI "romio_write" MPI "PMPI_Allreduce", 200);
    sample(RANK_USER, "?;libucp.so.0!ucp_worker_progress", 400);
    save_rank("x");
    assert_near(self_of(ask(&functions_view, NULL, NULL), MPI_NAME_UNKNOWN), 7);
}

TEST(a_static_mpi_folds_by_names_and_folders)
{
    start(3);
    sample(RANK_USER, MAIN ";app!mpi_reduce_;app!PMPI_Reduce@/m/r.c:1;app!poll@/m/p.c:2", 200);
    sample(RANK_USER, MAIN ";app!PMPI_Reduce@/m/r.c:1;app!add@/u/ops.c:2", 100);
    save_rank("x");
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_int_equal(table->rows.count, 3);
    assert_near(self_of(table, "MPI_Reduce"), 2);
    assert_near(self_of(table, "add"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(every_binding_has_the_c_name),
        MADE_UP_TEST(one_row_whichever_module_has_the_frame),
        MADE_UP_TEST(callbacks_stay_visible_and_are_mpi_time),
        MADE_UP_TEST(a_cut_stack_names_no_call),
        MADE_UP_TEST(a_static_mpi_folds_by_names_and_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
