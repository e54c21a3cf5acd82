/* How events are printed. */
#include <jansson.h>
#include <locale.h>
#include <math.h>

#include "base/scope.h"
#include "made_up.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/legend.h"
#include "output/printable.h"
#include "output/text.h"

#define LONG_NAME "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE"
#define ODD_NAME "=a,\"b\033[2J\xff"

/* Each is counted a quarter of the time. The last rank lacks the last event. */
static void save_ten_events(void)
{
    static const struct {
        const char *name, *role;
        uint64_t period;
    } events[] = {
        {"cycles", "cycles", 9000000},
        {"instructions", "instructions", 14000000},
        {"flops", "flops", 21000000},
        {"l1d-misses", "l1d-misses", 90000},
        {"l1d-accesses", "l1d-accesses", 4000000},
        {"branches", "branches", 1000000},
        {"branch-misses", "branch-misses", 3000},
        {"memory-bytes", "memory-bytes", 30000000},
        {LONG_NAME, "", 500000},
        {"page-faults", "", 1},
    };
    static const char *const paths[] = {
        "app!main@/u/main.cpp:7;app!LAMMPS_NS::PairLJCut::compute@/u/pair_lj_cut.cpp:112",
        "app!main@/u/main.cpp:8;app!LAMMPS_NS::NPairHalfBin::build@/u/npair_half_bin.cpp:98",
        "app!main@/u/main.cpp:9;libc.so.6!memcpy",
    };
    static const uint64_t samples[] = {1500, 480, 20};
    for (uint32_t rank = 0; rank < 3; rank++) {
        size_t events_here = COUNT_OF(events) - (rank == 2);
        start_rank(rank, 3, 20)->info.host = strdup("node017");
        for (size_t i = 0; i < events_here; i++) {
            char terms[AMOUNT_SIZE];
            snprintf(terms, sizeof terms, "%zu:1", i);
            event(events[i].name, events[i].role, terms);
        }
        start_thread(1, 1, 0, 20);
        spend(RANK_USER, 20);
        for (size_t path = 0; path < COUNT_OF(paths); path++) {
            sample(RANK_USER, paths[path], samples[path]);
            for (uint32_t i = 0; i < events_here; i++) {
                count(i, 2000 * events[i].period, 20, 5);
                hit(i, paths[path], samples[path], events[i].period);
            }
        }
        save_rank("x");
    }
}

/* The caller frees it. */
static char *shown(const struct view *view, size_t width, const char *sort)
{
    char *text = NULL;
    size_t size;
    struct table *table = ask(view, NULL, NULL);
    struct screen screen = {
        .stream = open_memstream(&text, &size), .width = width, .height = 24, .terminal = width};
    table->chosen = sort ? column_find(table->columns, sort) : NULL;
    assert_ok(view == &summary_view ? text_print_summary(&screen, table, answer_profile(), 0)
                                    : text_print_table(&screen, table));
    fclose(screen.stream);
    return text;
}

static void assert_has(const char *text, const char *words)
{
    REQUIRE(strstr(text, words), "no \"%s\" in\n%s", words, text);
}

/* Returns the number of lines. */
static size_t assert_fits(const char *text, size_t width)
{
    size_t lines = 0;
    for (const char *at = text; *at; at += strcspn(at, "\n") + 1, lines++)
        REQUIRE(strcspn(at, "\n") <= width, "wider than %zu:\n%s", width, text);
    return lines;
}

TEST(figures_have_three_digits_and_their_marks)
{
    static const struct {
        struct figure figure;
        const char *text;
    } cases[] = {
        {{.value = 0, .counted = 1}, "0"},
        {{.value = 999, .counted = 1}, "999"},
        {{.value = 1234e6, .counted = 0.5}, "~1.23G"},
        {{.value = 999600, .counted = 1, .partial = 1}, "1.00M*"},
        {{.value = 1640, .error = 820, .counted = 1}, "1.64k?"},
        {{.value = 1640, .error = 400, .counted = 1}, "1.64k"},
        {{.value = NAN, .counted = 0.5}, "-"},
        {{.value = 0.8, .counted = 1, .style = FIGURE_RATIO}, "0.80"},
        {{.value = 0.001, .counted = 1, .style = FIGURE_RATIO}, "<0.01"},
        {{.value = 0.125, .counted = 1, .style = FIGURE_SHARE}, "12.5%"},
        {{.value = 0.0031, .counted = 1, .style = FIGURE_SHARE}, "0.31%"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[AMOUNT_SIZE];
        figure_format(&cases[i].figure, text);
        assert_string_equal(text, cases[i].text);
    }
}

TEST(ten_events_fit_a_terminal)
{
    static const struct view *const views[] = {&functions_view, &lines_view, &ranks_view,
                                               &threads_view,   &nodes_view, &counters_view,
                                               &summary_view};
    save_ten_events();
    for (size_t width = 80; width <= 100; width += 20) {
        for (size_t i = 0; i < COUNT_OF(views); i++) {
            AUTO_FREE char *text = shown(views[i], width, NULL);
            assert_true(assert_fits(text, width) < 24);
            assert_has(text, "IPC");
            assert_has(text, "~1.56");
            assert_has(text, "scaled");
            assert_has(text, "25%");
        }
    }
}

TEST(the_name_and_the_sort_column_stay_and_the_rest_is_named)
{
    save_ten_events();
    AUTO_FREE char *narrow = shown(&functions_view, 80, LONG_NAME);
    assert_fits(narrow, 80);
    assert_has(narrow, "PairLJCut::compute");
    assert_has(narrow, "SCALAR_DOUBLE");
    assert_has(narrow, "~9.00G");
    assert_has(narrow, "No room for ");
    assert_has(narrow, "too few samples");

    AUTO_FREE char *piped = shown(&functions_view, 0, NULL);
    assert_has(piped, LONG_NAME);
    assert_has(piped, "~12.0k*");
    assert_has(piped, "counts are sums over 3 ranks");
    assert_null(strstr(piped, "No room"));
}

TEST(a_name_from_the_file_stays_text)
{
    start_rank(0, 1, 1);
    event(ODD_NAME, "", "0:1");
    start_thread(1, 1, 0, 1);
    count(0, 12345678901234567, 1, 1);
    save_rank("x");
    static const struct view *const views[] = {&functions_view, &ranks_view, &counters_view,
                                               &summary_view};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        AUTO_FREE char *text = shown(views[i], 80, NULL);
        assert_has(text, "=a,\"b");
        assert_null(strpbrk(text, "\033\xff"));
    }

    AUTO_FREE char *text = NULL;
    size_t size;
    const struct table *table = ask(&ranks_view, NULL, NULL);
    AUTO_FCLOSE FILE *out = open_memstream(&text, &size);
    assert_ok(csv_print_header(out, table->columns, false));
    fflush(out);
    assert_has(text, "openmp_runqueue_s,\"events.=a,\"\"b\xef\xbf\xbd[2J\xef\xbf\xbd\",");

    size_t header = size;
    struct json_report report = {.out = out};
    assert_ok(json_report_add(&report, table, NULL));
    assert_ok(json_report_finish(&report, answer_profile()));
    fflush(out);
    json_t *all = json_loads(text + header, 0, NULL);
    json_t *events = json_object_get(json_array_get(json_object_get(all, "rows"), 0), "events");
    assert_true(llabs(json_integer_value(json_object_get(events, "=a,\"b\033[2J\xef\xbf\xbd")) -
                      12345678901234567) <= 1);
    json_decref(all);
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_have_three_digits_and_their_marks),
        MADE_UP_TEST(ten_events_fit_a_terminal),
        MADE_UP_TEST(the_name_and_the_sort_column_stay_and_the_rest_is_named),
        MADE_UP_TEST(a_name_from_the_file_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
