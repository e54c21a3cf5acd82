/* Lines, trees, callers and names. Every sample here stands for one second. */
#include <math.h>

#include "made_up.h"

#define MAIN "app!main@/src/m.c:10"

struct spot {
    const char *path;
    uint64_t seconds;
};

static void record(const struct spot *spots)
{
    start_rank(0, 1, 100);
    start_thread(1, 1, 0, 100);
    for (; spots->path; spots++) {
        spend(RANK_USER, (double)spots->seconds);
        sample(RANK_USER, spots->path, spots->seconds);
    }
    save_rank("x");
}

#define RECORD(...) record((const struct spot[]){__VA_ARGS__, {0}})

struct branch {
    double depth;
    const char *function;
    double total_s, self_s;
};

static void assert_tree(const struct table *table, const struct branch *expected)
{
    size_t row = 0;
    for (; expected[row].function; row++) {
        assert_string_equal(text_at(table, row, "function"), expected[row].function);
        assert_near(number_at(table, row, "depth"), expected[row].depth);
        assert_near(number_at(table, row, "total_s"), expected[row].total_s);
        assert_near(number_at(table, row, "self_s"), expected[row].self_s);
    }
    assert_int_equal(table->rows.count, row);
}

#define ASSERT_TREE(table, ...)                                                                    \
    assert_tree(table, (const struct branch[]){__VA_ARGS__, {.function = NULL}})

TEST(library_time_goes_to_the_innermost_line_of_the_user)
{
    RECORD({MAIN ";app!f@/src/f.c:5", 1}, {MAIN ";app!f@/src/f.c:5;libc.so.6!memcpy@/g/m.S:9", 2},
           {MAIN ";app!f@/src/f.c:5+size@/usr/include/vector:7", 4},
           {MAIN ";app!f@/src/f.c:5;/usr/lib/libblas.so!dgemm@/b/d.f:3", 8},
           {MAIN ";app!f@/src/f.c:5;app!MPI_Send@/m/s.c:1;app!push@/m/p.c:2", 16},
           {MAIN ";app!sort@/usr/include/algo:1+less@/src/f.c:20", 7},
           {MAIN ";app!f@/src/f.c:0", 6}, {"?;libm.so.6!exp", 5});
    const struct table *table = ask(&lines_view, NULL, NULL);
    assert_int_equal(table->rows.count, 4);
    assert_near(number_at(table, 0, "line"), 5);
    assert_near(number_at(table, 0, "self_s"), 1);
    assert_near(number_at(table, 0, "library_s"), 30);
    assert_near(number_at(table, 0, "time_s"), 31);
    assert_string_equal(text_at(table, 1, "function"), "less");
    assert_near(number_at(table, 1, "self_s"), 7);
    assert_string_equal(text_at(table, 2, "file"), "/src/f.c");
    assert_true(isnan(number_at(table, 2, "line")));
    assert_null(text_at(table, 3, "file"));
    assert_string_equal(text_at(table, 3, "function"), "exp");
    assert_near(quality_complete_stacks(answer_quality()), 44.0 / 49);

    struct selection headers = {.user_code = {&(char *){"/usr/include/v"}, 1, 1}};
    table = ask(&lines_view, &headers, NULL);
    assert_near(number_at(table, row_with(table, "file", "/usr/include/vector"), "self_s"), 4);
}

TEST(a_line_of_several_instances_is_one_row)
{
    RECORD({"app!f<int>@/src/f.h:5", 1}, {"app!f<double>@/src/f.h:5", 4},
           {"app!f<char>@/src/f.h:5", 2});
    const struct table *table = ask(&lines_view, NULL, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_near(number_at(table, 0, "time_s"), 7);
    assert_string_equal(text_at(table, 0, "function"), "f<double>");
}

TEST(without_lines_there_are_functions_and_advice)
{
    RECORD({"app!main;app!f", 3}, {"app!main;libc.so.6!memcpy@/g/m.S:9", 1});
    const struct table *table = ask(&lines_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "function"), "f");
    assert_null(text_at(table, 1, "file"));
    assert_true(warned_of("compile with -g"));
}

TEST(recursion_counts_once)
{
    RECORD({"app!main;app!f;app!g;app!f;app!f", 3}, {"app!main;app!f;app!g", 2});
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(number_at(table, row_with(table, "function", "f"), "total_s"), 5);
    ASSERT_TREE(ask(&callers_view, NULL, "f"), {0, "f", 5, 3}, {1, "main", 5, 3});
}

TEST(trees_merge_lines_and_put_the_heaviest_first)
{
    RECORD({MAIN ";app!a;app!ns::box<int>::leaf@/src/l.c:1", 1}, {MAIN ";app!b", 2},
           {"app!main@/src/m.c:11;app!b;app!ns::box<int>::leaf@/src/l.c:2", 4},
           {MAIN ";app!b;app!ns::box<int>::leaf@/src/l.c:1;app!deep", 8});
    const char *leaf = "ns::box<int>::leaf";
    struct table *table = (struct table *)ask(&tree_view, NULL, NULL);
    ASSERT_TREE(table, {0, "main", 15, 0}, {1, "b", 14, 2}, {2, leaf, 12, 4}, {3, "deep", 8, 8},
                {1, "a", 1, 0}, {2, leaf, 1, 1});
    assert_ok(table_sort(table, column_find(table->columns, "function")));
    assert_ok(table_keep(table, 5));
    ASSERT_TREE(table, {0, "main", 15, 0}, {1, "a", 1, 0}, {1, "b", 14, 2}, {2, leaf, 12, 4},
                {3, "deep", 8, 8});

    static const char *const spellings[] = {"leaf", "box::leaf", "box<int>::leaf", "ns::box::leaf"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        ASSERT_TREE(ask(&callers_view, NULL, spellings[i]), {0, leaf, 13, 5}, {1, "b", 12, 4},
                    {2, "main", 12, 4}, {1, "a", 1, 1}, {2, "main", 1, 1});
    ASSERT_TREE(ask(&callers_view, NULL, "l.c:2"), {0, leaf, 4, 4}, {1, "b", 4, 4},
                {2, "main", 4, 4});
    assert_int_equal(ask(&callers_view, NULL, "eaf")->rows.count, 0);
}

static const char *label_at(const struct table *table, size_t row)
{
    const struct column *column = table->columns;
    while (column->type != COLUMN_FUNCTION || column->key)
        column++;
    return table_text(table, row, column);
}

TEST(namesakes_are_told_apart)
{
    RECORD({"/opt/a/lib/libx.so!run", 5}, {"/opt/b/lib/libx.so!run", 4},
           {"/home/app!step@/src/one.c:1", 3}, {"/home/app!step@/src/two.c:1", 2});
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "module"), "a/lib/libx.so");
    assert_string_equal(text_at(table, 1, "module_path"), "/opt/b/lib/libx.so");
    assert_string_equal(text_at(table, 2, "module"), "app");
    assert_string_equal(label_at(table, 1), "run (b/lib/libx.so)");
    assert_string_equal(label_at(table, 3), "step (two.c)");
    assert_string_equal(text_at(table, 3, "function"), "step");
    ASSERT_TREE(ask(&stacks_view, NULL, NULL), {0, "run", 9, 9}, {0, "step", 5, 5});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(library_time_goes_to_the_innermost_line_of_the_user),
        MADE_UP_TEST(a_line_of_several_instances_is_one_row),
        MADE_UP_TEST(without_lines_there_are_functions_and_advice),
        MADE_UP_TEST(recursion_counts_once),
        MADE_UP_TEST(trees_merge_lines_and_put_the_heaviest_first),
        MADE_UP_TEST(namesakes_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
