/* Saves in runs of hours, looked at five times a second. */
#include "../base/check.h"

#include "base/numbers.h"
#include "record/checkpoints.h"

#define STEP (200 * MILLISECOND)
#define HOUR (3600 * SECOND)

/* Saves from `from` to `to`, in a job whose waits all last `wait_ns`. */
static unsigned saves(struct checkpoints *checkpoints, uint64_t from, uint64_t to, uint64_t wait_ns)
{
    unsigned count = 0;
    for (uint64_t now = from + STEP; now <= to; now += STEP) {
        assert_true(now - checkpoints->last_ns <= MAX(2 * SECOND, now / 20));
        count += checkpoints_take(checkpoints, now, (now - from) % wait_ns);
    }
    return count;
}

TEST(a_hang_late_in_a_run_shows_within_two_seconds)
{
    struct checkpoints checkpoints = {0};
    assert_in_range(saves(&checkpoints, 0, 10 * HOUR, 1), 100, 300);
    saves(&checkpoints, 10 * HOUR, 10 * HOUR + 2 * SECOND, HOUR);
    assert_true(checkpoints.last_ns >= 10 * HOUR + SECOND);
}

TEST(a_job_that_always_waits_long_saves_once_a_minute)
{
    struct checkpoints checkpoints = {0};
    saves(&checkpoints, 0, 10 * HOUR, 1);
    assert_in_range(saves(&checkpoints, 10 * HOUR, 11 * HOUR, 5 * SECOND), 60, 60 + 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hang_late_in_a_run_shows_within_two_seconds),
        cmocka_unit_test(a_job_that_always_waits_long_saves_once_a_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
