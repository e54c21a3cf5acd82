/* Users' bytes on their way to a terminal. */
#include <locale.h>

#include "../base/check.h"
#include "base/scope.h"
#include "output/printable.h"
#include "output/progress.h"

#define UNKNOWN "\xef\xbf\xbd"

TEST(bytes_become_text)
{
    AUTO_FREE char *text = NULL;
    assert_ok(printable_line("a\033[2J\tb\xe9\xc2\x9b\n計", &text));
    assert_string_equal(text, "a" UNKNOWN "[2J b" UNKNOWN UNKNOWN " 計");
    assert_ok(printable_utf8("\t\xed\xa0\x80\xf4\x90\x80\x80", &text));
    assert_string_equal(text, "\t" UNKNOWN UNKNOWN UNKNOWN UNKNOWN UNKNOWN UNKNOWN UNKNOWN);
}

TEST(cuts_count_columns)
{
    char start[] = "計算結果です", end[] = "計算結果です";
    printable_cut(start, 8, 8);
    printable_cut(end, 9, 0);
    assert_string_equal(start, "計算...");
    assert_string_equal(end, "...果です");
}

TEST(names_lose_what_tells_the_least)
{
    static const char gradient[] = "Foam::fv::gaussGrad<Foam::Vector<double> >::gradf";
    static const struct {
        const char *name;
        size_t width;
        const char *expected;
    } cases[] = {
        {gradient, 49, gradient},
        {gradient, 48, "Foam::fv::gaussGrad<Vector<double>>::gradf"},
        {gradient, 32, "gaussGrad<Vector<double>>::gradf"},
        {gradient, 26, "gaussGrad<Vector<>>::gradf"},
        {gradient, 18, "gaussGrad<>::gradf"},
        {gradient, 15, "gauss...::gradf"},
        {gradient, 8, "gradf"},
        {"(anonymous namespace)::solve", 20, "solve"},
        {"ns::stream<char>::operator<<", 20, "stream<>::operator<<"},
        {"CalcHourglassControl [OpenMP region]", 30, "CalcHourglassControl [OMP]"},
        {"mesh::relax (a_very_long_file_name.cpp:10)", 24, "mesh::relax"},
        {"abcdefghijklmnopqrstuvwxyz", 12, "abcdef...xyz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = strdup(cases[i].name);
        printable_shorten_function(name, cases[i].width);
        assert_string_equal(name, cases[i].expected);
    }
}

TEST(any_name_fits_any_width)
{
    static const char *const pieces[] = {"<", ">",  "::",   "(",    ")",   " ",        "operator",
                                         "a", "計", "\xff", "\033", "> >", "e\xcc\x81"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *name = strdup("");
        for (uint64_t left = random_below(&seed, 30); left; left--)
            assert_ok(text_set(&name, "%s%s", name, pieces[random_below(&seed, COUNT_OF(pieces))]));
        size_t width = 3 + random_below(&seed, 30);
        assert_ok(printable_line(name, &name));
        printable_shorten_function(name, width);
        assert_in_range(printable_width(name), 0, width);
        assert_int_not_equal(mbstowcs(NULL, name, 0), (size_t)-1);
    }
}

TEST(progress_is_for_terminals_and_wipes_itself)
{
    AUTO_FREE char *shown = NULL;
    size_t size;
    AUTO_FCLOSE FILE *stream = open_memstream(&shown, &size);
    for (int terminal = 0; terminal < 2; terminal++) {
        struct screen screen = {.stream = stream, .terminal = terminal};
        struct progress progress = progress_start(&screen);
        progress.due_ns = 0;
        progress_update(&progress, 1, 4);
        progress_deinit(&progress);
        fflush(stream);
        assert_int_equal(size > 0, terminal);
    }
    assert_string_equal(shown, "\rreading ranks [#####               ] 25%"
                               "\r                                        \r");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_become_text),
        cmocka_unit_test(cuts_count_columns),
        cmocka_unit_test(names_lose_what_tells_the_least),
        cmocka_unit_test(any_name_fits_any_width),
        cmocka_unit_test(progress_is_for_terminals_and_wipes_itself),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
