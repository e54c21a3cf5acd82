/* Finding a launch, and saying what is wrong with it. */
#include "base/scope.h"
#include "made_up.h"

static struct rank *start_busy_rank(uint32_t number, uint32_t ranks)
{
    struct rank *rank = start_rank(number, ranks, 1);
    start_thread(1, 1, 0, 1);
    spend(RANK_USER, 1);
    sample(RANK_USER, "app!main", 100);
    return rank;
}

static void assert_finds(const char *profile, const char *name)
{
    AUTO(launch) struct launch launch = {0};
    assert_ok(launch_find(profile, &launch));
    assert_string_equal(launch.name, name);
}

TEST(the_newest_is_by_recorded_start)
{
    static const char *const names[] = {"b", "c", "a"}, *const labels[] = {"n/e/w", "old", "old"};
    for (uint64_t i = 0; i < 3; i++) {
        struct rank *rank = start_busy_rank(0, 1);
        rank->info.started_unix_ns -= i * SECOND;
        rank->info.label = strdup(labels[i]);
        save_rank(names[i]);
    }
    assert_finds("prof.out", "b");
    assert_finds("prof.out/a/", "a");
    assert_finds("a", "a");
    assert_finds("old", "c");
    assert_finds("prof.out/old", "c");
    assert_finds("./prof.out/n/e/w", "b");

    AUTO(launch) struct launch launch = {0};
    assert_refused(launch_find("older", &launch), "no folder or label 'older'");
    assert_refused(launch_find(".", &launch), "did you mean ./prof.out");
    /* An older launch must not pass for the damaged one. */
    assert_int_equal(truncate("prof.out/b/rank-00000.prof", 100), 0);
    assert_refused(launch_find("prof.out", &launch), "b/rank-00000.prof: cut short");
}

TEST(a_sound_launch_has_no_warning)
{
    start_busy_rank(0, 1)->info.cpu_ns = SECOND;
    save_rank("x");
    ask(&functions_view, NULL, NULL);
    assert_false(answer_quality()->partial);
    assert_int_equal(answer_quality()->warnings.count, 0);
}

TEST(each_fault_is_named_once_with_its_ranks)
{
    for (uint32_t number = 0; number < 6; number++) {
        if (number == 1)
            continue;
        struct rank_info *info = &start_busy_rank(number, 8)->info;
        assert_ok(text_list_add(&info->notes, "the disk filled up"));
        info->ending = number == 3 ? RANK_UNFINISHED : number > 3 ? RANK_SIGNALLED : RANK_EXITED;
        info->status = number > 3 ? 9 : 0;
        info->lost_samples = 5;
        info->cpu_ns = 3 * SECOND / 2;
        save_rank("x");
    }
    assert_int_equal(truncate("prof.out/x/rank-00000.prof", 100), 0);
    const struct table *table = ask(&functions_view, NULL, NULL);
    assert_near(number_at(table, 0, "self_s"), 4);
    assert_near(number_at(table, 0, "min_s"), 1);
    assert_true(answer_quality()->partial);
    assert_int_equal(answer_quality()->ranks_present, 4);
    assert_int_equal(answer_quality()->ranks_expected, 8);
    assert_true(warned_of("rank 0: unreadable"));
    assert_true(warned_of("ranks 1,6-7: missing"));
    assert_true(warned_of("rank 3: unfinished"));
    assert_true(warned_of("ranks 4-5: ended by signal 9"));
    assert_true(warned_of("ranks 2-5: the disk filled up"));
    assert_true(warned_of("20 samples were lost"));
    assert_true(warned_of("2.00 s of CPU time ran in threads or processes too short-lived"));
    assert_int_equal(answer_quality()->warnings.count, 7);
}

TEST(lists_and_windows_are_parsed_strictly)
{
    static const char *const bad_lists[] = {"", "a", "1,", "-1", "3-1", "1-", "1 2", "4294967296"};
    static const char *const bad_windows[] = {"", "5", "a:b", "-1:2", "1:2:3", "nan:", "1,5:2"};
    AUTO(spans) struct spans spans = {0};
    struct window window;
    assert_ok(spans_parse(&spans, "0,4-7"));
    for (uint32_t number = 0; number < 10; number++)
        assert_int_equal(spans_admit(&spans, number), number == 0 || (number >= 4 && number <= 7));
    for (size_t i = 0; i < COUNT_OF(bad_lists); i++)
        assert_refused(spans_parse(&spans, bad_lists[i]), "not a list");
    assert_ok(window_parse(&window, ":2.5"));
    assert_near(window.from, 0);
    assert_near(window.to, 2.5);
    for (size_t i = 0; i < COUNT_OF(bad_windows); i++)
        assert_refused(window_parse(&window, bad_windows[i]), "not FROM:TO");
    assert_refused(window_parse(&window, "2:1"), "does not end after");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(the_newest_is_by_recorded_start),
        MADE_UP_TEST(a_sound_launch_has_no_warning),
        MADE_UP_TEST(each_fault_is_named_once_with_its_ranks),
        cmocka_unit_test(lists_and_windows_are_parsed_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
