/* The tables of MPI's functions and call sites. */
#include <locale.h>

#include "base/scope.h"
#include "made_up.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/printable.h"
#include "output/text.h"

#define WRAPPER "app!wrap@/u/comm.c:10"
#define VIA(line)                                                                                  \
    "app!main@/u/main.c:1;app!step@/u/step.c:" #line ";" WRAPPER ";libmpi.so.40!MPI_Wait"

static void start(uint32_t number, uint32_t ranks, const char *host)
{
    start_rank(number, ranks, 10)->info.host = strdup(host);
    start_thread(1, 1, 0, 10);
    spend(RANK_USER, 10);
}

static const struct table *sites_to(unsigned depth)
{
    return ask_with(&mpi_sites_view, NULL, (struct question){.depth = depth});
}

TEST(functions_sum_sites_threads_and_ranks)
{
    start(0, 3, "a");
    calls("MPI_Send", "app!f@/u/a.c:1", 10, 1)->bytes_sent = 100;
    calls("MPI_Send", "app!f@/u/a.c:2", 2, 2)->bytes_sent = 20;
    start_thread(1, 2, 0, 10);
    spend(RANK_USER, 10);
    calls("MPI_Send", "app!f@/u/a.c:1", 4, 1)->bytes_sent = 3;
    save_rank("x");
    start(1, 3, "a");
    calls("MPI_Recv", "app!f@/u/a.c:3", 16, 8)->bytes_received = 123;
    save_rank("x");
    start(2, 3, "b");
    calls("MPI_Send", "app!f@/u/a.c:1", 4, 2);
    save_rank("x");

    const struct table *table = ask(&mpi_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "function"), "MPI_Recv");
    static const struct {
        const char *key;
        double value;
    } send[] = {{"time_s", 6},           {"share", 0.15},     {"share_error", 0},
                {"mean_s", 2},           {"min_s", 0},        {"max_s", 4},
                {"max_rank", 0},         {"calls", 20},       {"min_call_s", 0.1},
                {"max_call_s", 1},       {"bytes_sent", 123}, {"bytes_received", 0},
                {"time_per_call_s", 0.3}};
    for (size_t i = 0; i < COUNT_OF(send); i++)
        assert_near(number_at(table, 1, send[i].key), send[i].value);

    struct selection second = {.threads = {&(struct span){1, 1}, 1, 1}};
    assert_near(number_at(ask(&mpi_view, &second, NULL), 0, "calls"), 4);
    table = ask_with(&mpi_view, NULL, (struct question){.by_node = true});
    assert_int_equal(table->rows.count, 3);
    assert_near(number_at(table, row_with(table, "host", "b"), "share"), 0.2);
    assert_near(number_at(table, 1, "mean_s"), 2);
}

TEST(sums_stay_exact_beyond_a_doubles_digits)
{
    start(0, 1, "a");
    calls("MPI_Send", WRAPPER, 1, 1)->bytes_sent = (UINT64_C(1) << 60) + 1;
    save_rank("x");
    const struct table *table = ask(&mpi_view, NULL, NULL);
    AUTO_FREE char *text = NULL;
    size_t size;
    struct json_report json = {.out = open_memstream(&text, &size)};
    assert_ok(csv_print_rows(json.out, table, NULL));
    assert_ok(json_report_add(&json, table, NULL));
    fclose(json.out);
    assert_non_null(strstr(text, ",1152921504606846977,"));
    assert_non_null(strstr(text, "\"bytes_sent\": 1152921504606846977,"));
}

TEST(sites_are_told_apart)
{
    start(0, 1, "a");
    calls("MPI_Wait", "app!f@/u/a.c:7", 1, 2);
    calls("MPI_Wait", "app!f@/u/a.c:07", 1, 2.5);
    calls("MPI_Wait", "app!f@/u/a.c:9+Wait@/usr/include/mpicxx.h:3", 1, 1.5);
    calls("MPI_Wait", "libsolver.so!solve", 1, 1);
    calls("MPI_Wait", "?", 1, 0.5);
    save_rank("x");
    const struct table *table = sites_to(0);
    char marked[2][32];
    for (size_t i = 0; i < COUNT_OF(marked); i++)
        snprintf(marked[i], sizeof marked[i], "f (a.c:7 @%s)",
                 text_at(table, i, "address") + strlen("0x"));
    const char *shown[] = {marked[0], marked[1], "f (a.c:9)", "solve", "[other sites]"};
    assert_int_equal(table->rows.count, COUNT_OF(shown));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        assert_string_equal(text_at(table, i, "called from"), shown[i]);
    assert_string_not_equal(text_at(table, 0, "address"), text_at(table, 1, "address"));
    assert_string_equal(text_at(table, 3, "module"), "libsolver.so");
    assert_true(isnan(number_at(table, 3, "line")));
}

TEST(samples_share_a_sites_time_among_its_callers)
{
    start(0, 2, "a");
    sample(RANK_USER, VIA(20), 72);
    sample(RANK_USER, VIA(30), 24);
    calls("MPI_Wait", WRAPPER, 50, 8);
    save_rank("x");
    start(1, 2, "a");
    calls("MPI_Wait", WRAPPER, 7, 1);
    save_rank("x");

    struct table *table = ask_with(&mpi_sites_view, NULL, (struct question){.depth = 1});
    assert_int_equal(table->rows.count, 3);
    assert_string_equal(text_at(table, 0, "path"), "wrap (comm.c:10) < step (step.c:20)");
    assert_near(number_at(table, 0, "time_s"), 6);
    assert_near(number_at(table, 0, "share_error"), 8 * sqrt(0.74 * 0.26 / 100) / 20);
    assert_true(isnan(number_at(table, 0, "calls")));
    assert_near(number_at(table, 1, "outer_line"), 30);
    assert_near(number_at(table, 1, "time_s"), 2);
    assert_string_equal(text_at(table, 2, "path"), "wrap (comm.c:10) < [callers not sampled]");
    assert_true(isnan(number_at(table, 2, "calls")));
    assert_true(isnan(number_at(table, 2, "bytes_sent")));
    struct selection second = {.ranks = {&(struct span){1, 1}, 1, 1}};

    AUTO_FREE char *text = NULL;
    size_t size;
    struct screen screen = {.stream = open_memstream(&text, &size), .width = 80};
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_ok(text_print_table(&screen, table));
    fclose(screen.stream);
    assert_non_null(strstr(text, "  < step (step.c:30)\n"));

    table = ask_with(&mpi_sites_view, &second, (struct question){.depth = 1});
    assert_near(number_at(table, 0, "calls"), 7);
    assert_string_equal(text_at(sites_to(9), 0, "outer_caller"), "main");
    assert_near(number_at(sites_to(0), 0, "calls"), 57);
}

TEST(what_has_one_way_to_it_keeps_its_counts)
{
    start(0, 1, "a");
    sample(RANK_USER, VIA(20), 100);
    calls("MPI_Send", "app!step@/u/step.c:40+wrap@/u/comm.c:12", 30, 3);
    calls("MPI_Bcast", "app!main@/u/main.c:2", 20, 2);
    calls("MPI_Wait", WRAPPER, 1, 1);
    save_rank("x");
    const struct table *table = sites_to(1);
    assert_string_equal(text_at(table, 0, "path"), "wrap (comm.c:12) < step (step.c:40)");
    assert_near(number_at(table, 0, "calls"), 30);
    assert_string_equal(text_at(table, 1, "path"), "main (main.c:2)");
    assert_near(number_at(table, 2, "outer_line"), 20);
    assert_near(number_at(table, 2, "calls"), 1);
}

TEST(without_counts_sites_come_from_the_stacks)
{
    start(0, 1, "a");
    sample(RANK_USER, VIA(20), 75);
    sample(RANK_USER, VIA(30), 25);
    save_rank("x");
    assert_near(number_at(sites_to(0), 0, "time_s"), 10);
    assert_near(number_at(sites_to(0), 0, "line"), 10);
    assert_near(number_at(sites_to(1), 1, "time_s"), 2.5);
}

TEST(a_sites_line_outlasts_its_name)
{
    static const struct {
        const char *whole;
        size_t width;
        const char *shown;
    } places[] = {
        {"app::Grid::exchange (grid.cpp:52 @2)", 31, "Grid::exchange (grid.cpp:52 @2)"},
        {"app::Grid::exchange (grid.cpp:52 @2)", 20, "grid.cpp:52 @2"},
        {"app::Grid::exchange @2", 17, "Grid::exchange @2"},
    };
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *place = strdup(places[i].whole);
        printable_shorten_place(place, places[i].width);
        assert_string_equal(place, places[i].shown);
    }
}

TEST(callers_lines_count_against_the_rows_shown)
{
    start(0, 1, "a");
    for (int line = 1; line <= 50; line++) {
        char path[128];
        snprintf(path, sizeof path, "app!main@/u/main.c:1;app!step@/u/step.c:%d;%s", line,
                 WRAPPER ";libmpi.so.40!MPI_Wait");
        sample(RANK_USER, path, 10);
    }
    calls("MPI_Wait", WRAPPER, 50, 8);
    save_rank("x");
    struct table *table = ask_with(&mpi_sites_view, NULL, (struct question){.depth = 2});
    assert_ok(text_keep_notable(&(struct screen){0}, table));
    assert_int_equal(table->rows.count, 40 / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(functions_sum_sites_threads_and_ranks),
        MADE_UP_TEST(sums_stay_exact_beyond_a_doubles_digits),
        MADE_UP_TEST(a_sites_line_outlasts_its_name),
        MADE_UP_TEST(sites_are_told_apart),
        MADE_UP_TEST(samples_share_a_sites_time_among_its_callers),
        MADE_UP_TEST(what_has_one_way_to_it_keeps_its_counts),
        MADE_UP_TEST(without_counts_sites_come_from_the_stacks),
        MADE_UP_TEST(callers_lines_count_against_the_rows_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
