/* Breaks are counted as the kernel counts them: as voluntary switches. */
#include "record/turns.h"

#include <sys/eventfd.h>
#include <sys/resource.h>

#include "../base/check.h"
#include "base/scope.h"
#include "record/clock.h"

#define WORK (20 * MILLISECOND)

static _Atomic uint64_t foreign_ns;

static long breaks_in_work(bool checks)
{
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    const uint64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + WORK;
    while (clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
        if (checks)
            turns_check();
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_nvcsw - before.ru_nvcsw;
}

TEST(only_work_is_broken_up)
{
    AUTO_CLOSE int news = eventfd(0, 0);
    turns_begin(news);
    assert_true(breaks_in_work(true) >= 3);
    assert_int_equal(breaks_in_work(false), 0);
    turns_hurry_at(clock_read(CLOCK_MONOTONIC) + SECOND);
    turns_enforce();
    assert_true(breaks_in_work(false) >= 3);
    assert_false(turns_end());
    turns_enforce();
    assert_int_equal(breaks_in_work(true), 0);
    assert_int_equal(foreign_ns, 0);
}

TEST(urgent_work_gets_no_break)
{
    AUTO_CLOSE int news = eventfd(0, 0);
    turns_begin(news);
    turns_hurry_at(clock_read(CLOCK_MONOTONIC));
    turns_enforce();
    assert_int_equal(breaks_in_work(true), 0);
    turns_hurry_at(UINT64_MAX);
    assert_true(breaks_in_work(true) >= 3);
    eventfd_write(news, 1);
    assert_int_equal(breaks_in_work(true), 0);
    assert_true(turns_end());
    assert_false(turns_end());
}

TEST(the_same_signal_from_outside_is_witnessed)
{
    const uint64_t before = clock_read(CLOCK_MONOTONIC);
    kill(getpid(), TURNS_SIGNAL);
    assert_in_range(foreign_ns, before, clock_read(CLOCK_MONOTONIC));
}

int main(void)
{
    turns_init(&foreign_ns);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_work_is_broken_up),
        cmocka_unit_test(urgent_work_gets_no_break),
        cmocka_unit_test(the_same_signal_from_outside_is_witnessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
